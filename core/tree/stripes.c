#include "tree/stripes.h"

#include <stdatomic.h>

#define MARGIN (RFS_PAGE_SIZE + 128) /* see start_in() */

typedef struct {
    bool has_failed;
    RfsBytes
        bytes; /* which follow in the block; fewer than a whole stripe only at the file's end */
    _Atomic size_t served; /* how many of them; the kernel's reads come out of order */
} Stripe;

typedef struct {
    const RfsFile *file;
    uint64_t client, index;
    bool is_for_user_memory;
} Request;

uint64_t rfs_stripe_size(const RfsContext *context)
{
    return context->options.memory < 64 * RFS_MIB ? 256 * RFS_KIB : RFS_MIB;
}

/* The kernel copies whole pages about twice as fast as ones that straddle two of ours. But a large
 * buffer from malloc() starts 16 bytes into a page, and AMD processors copy several times slower to
 * a place that is just past the source's place in its page. So replies to user memory start further
 * in. */
static uint8_t *start_in(RfsBlock *block, bool is_for_user_memory)
{
    uint8_t *room = block->data + sizeof(Stripe);
    return room + -(uintptr_t)room % RFS_PAGE_SIZE + (is_for_user_memory ? 64 : 0);
}

/* A failure is cached too, so that it is met only once more: by the read that reports it. */
static RfsBlock *render(void *data, GError **error)
{
    const Request *request = data;
    size_t size = rfs_stripe_size(request->file->view->collection->context);
    g_autoptr(RfsBlock) block =
        rfs_block_new(rfs_view_cache(request->file->view), size + MARGIN, error);
    g_autoptr(GError) failure = NULL;

    if (!block)
        return NULL;

    uint8_t *start = start_in(block, request->is_for_user_memory);
    if (!rfs_file_read(request->file, request->client, request->index * size, start, &size,
                       &failure) &&
        failure->code == RFS_ERROR_CANCELLED)
        return NULL;
    *(Stripe *)block->data = (Stripe){failure != NULL, rfs_bytes(start, size)};
    return g_steal_pointer(&block);
}

static const RfsBlockKind stripes = {render, .is_read_ahead = true};

static RfsBlock *get_stripe(Request request, bool may_render)
{
    RfsCache *cache = rfs_view_cache(request.file->view);
    RfsCacheKey key = rfs_file_key(request.file, &stripes, request.index);

    return may_render ? rfs_cache_get(cache, key, &request, NULL) : rfs_cache_find(cache, key);
}

bool rfs_output_add(RfsOutput *output, const RfsFile *file, uint64_t client, RfsRange range,
                    GError **error)
{
    size_t size = range.end - range.start;
    RfsBlock *block = rfs_block_new(rfs_view_cache(file->view), size + MARGIN, error);

    if (!block)
        return false;

    struct iovec *part = &output->parts[output->count];
    output->blocks[output->count++] = block;
    *part = (struct iovec){start_in(block, output->is_for_user_memory), size};
    return rfs_file_read(file, client, range.start, part->iov_base, &part->iov_len, error);
}

/* Returns whether all of the stripe has now been served. */
static bool count_served(Stripe *stripe, size_t size)
{
    return atomic_fetch_add(&stripe->served, size) + size >= stripe->bytes.size;
}

bool rfs_output_fill(RfsOutput *output, const RfsFile *file, uint64_t client, RfsRange range,
                     uint64_t first_stripe, GError **error)
{
    uint64_t size = rfs_stripe_size(file->view->collection->context);

    while (range.start < range.end) {
        uint64_t index = range.start / size, end = MIN(range.end, (index + 1) * size);
        g_autoptr(RfsBlock) block = get_stripe(
            (Request){file, client, index, output->is_for_user_memory}, index >= first_stripe);
        Stripe *stripe = block ? (Stripe *)block->data : NULL;

        if (stripe && (stripe->has_failed || count_served(stripe, end - range.start)))
            rfs_block_retire(block);
        if (output->count + 1 == RFS_MAX_OUTPUT_PARTS || (!stripe && first_stripe == UINT64_MAX))
            return rfs_output_add(output, file, client, range, error);
        if (stripe && !stripe->has_failed) {
            output->parts[output->count] = (struct iovec){
                (void *)(stripe->bytes.data + range.start % size), end - range.start};
            output->blocks[output->count++] = g_steal_pointer(&block);
        } else if (!rfs_output_add(output, file, client, (RfsRange){range.start, end}, error)) {
            return false;
        }
        range.start = end;
    }
    return true;
}

static bool note_file(void *wanted, uint64_t number, const char *name, bool is_folder)
{
    *(uint64_t *)wanted = is_folder || !g_ascii_isdigit(*name) ? RFS_NO_ENTRY : number;
    return false;
}

/* A file that is not numbered is about the whole view, and no part of a series. */
static bool has_file(RfsFolder *folder, uint64_t number)
{
    uint64_t first = RFS_NO_ENTRY;

    return rfs_folder_list(folder, &(RfsListing){number, note_file, &first}, NULL) &&
           first == number;
}

bool rfs_stripe_task_run(void *data, size_t index, GError **error)
{
    RfsStripeTask *task = data;
    RfsFolder *folder = task->stream->folder;
    RfsFile file = task->file;
    uint64_t stripe_size = rfs_stripe_size(file.view->collection->context), size;

    for (index = task->index + task->distance;; index -= rfs_divide_up(size, stripe_size)) {
        if (task->sequence <= task->stream->sequence || !rfs_file_size(&file, &size, NULL))
            return true;
        if (index * stripe_size < size)
            break;
        if (!task->may_leave_file || !has_file(folder, file.entry + 1) ||
            !rfs_folder_open(folder, file.entry + 1, &file, NULL))
            return true;
    }

    g_autoptr(RfsBlock) stripe =
        get_stripe((Request){&file, task->client, index, task->is_for_user_memory}, true);
    if (stripe)
        task->key = rfs_file_key(&file, &stripes, index);
    return true;
}

void rfs_stripe_task_release(const RfsStripeTask *task, RfsCache *cache)
{
    /* If the task came too late, the reader has rendered the stripe itself. */
    RfsCacheKey key = task->key.kind
                          ? task->key
                          : rfs_file_key(&task->file, &stripes, task->index + task->distance);
    g_autoptr(RfsBlock) stripe = rfs_cache_find(cache, key);

    if (stripe)
        rfs_block_release(stripe);
}
