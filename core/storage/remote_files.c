/* Files behind a URL. Each request costs a round trip, so gaps are wider and requests run side by
 * side. The bytes go straight to their extents, so no gap takes memory. */
#include "base/limits.h"
#include "remote/ranges.h"
#include "storage/descriptor_pool.h"
#include "storage/downloads.h"
#include "storage/extents.h"

typedef struct {
    const RfsExtent *extents;
    size_t count;
    size_t first_open; /* none before it reaches as far as the last portion did */
} Request;

static void scatter(void *data, uint64_t offset, RfsBytes portion)
{
    Request *request = data;
    const RfsExtent *extents = request->extents;
    uint64_t end = offset + portion.size;

    if (offset == extents->offset) /* which may be a retry */
        request->first_open = 0;
    for (size_t i = request->first_open; i < request->count && extents[i].offset < end; i++) {
        uint64_t from = MAX(offset, extents[i].offset), to = MIN(end, rfs_extent_end(&extents[i]));
        if (from < to)
            memcpy(extents[i].target + (from - extents[i].offset), portion.data + (from - offset),
                   to - from);
        request->first_open += i == request->first_open && rfs_extent_end(&extents[i]) <= end;
    }
}

typedef struct {
    RfsSource *source;
    GArray *requests;
} Reading;

static bool carry_out(void *data, size_t index, GError **error)
{
    const Reading *reading = data;
    RfsSource *source = reading->source;
    Request *request = &g_array_index(reading->requests, Request, index);
    RfsRange range = {request->extents->offset, rfs_furthest_end(request->extents, request->count)};

    if (range.start == range.end)
        return true;

    g_autoptr(RfsDescriptor) turn = rfs_descriptor_borrow(source, error);
    if (!turn || !rfs_object_read(source->object, range, scatter, request, error))
        return false;
    rfs_count(source->context, RFS_COUNTER_SOURCE_READS, 1);
    rfs_count(source->context, RFS_COUNTER_SOURCE_BYTES, (int64_t)(range.end - range.start));
    return true;
}

/* Without a sieve, those that touch still go together. */
static size_t count_together(const RfsSource *source, const RfsExtent *extents, size_t count)
{
    size_t run = MAX(rfs_count_sievable(source, UINT64_MAX, extents, count), 1);

    while (run < count && extents[run].offset == rfs_extent_end(&extents[run - 1]) &&
           rfs_extent_end(&extents[run]) - extents->offset <= source->storage->request)
        run++;
    return run;
}

static bool read_extents(RfsSource *source, RfsExtent *extents, size_t count, GError **error)
{
    if (rfs_read_kept_download(source, extents, count))
        return true;

    g_autoptr(GArray) requests = g_array_new(false, false, sizeof(Request));
    for (size_t run; count; extents += run, count -= run) {
        Request request = {extents, run = count_together(source, extents, count)};
        g_array_append_val(requests, request);
    }
    return rfs_parallel_for(source->context->threads, requests->len, RFS_REQUESTS_AT_ONCE,
                            carry_out, &(Reading){source, requests}, error);
}

RfsSource *rfs_source_new_remote(RfsSourcePool *pool, RfsObject *object)
{
    static const RfsStorage remote = {read_extents, .gap = 256 * RFS_KIB, .block = 4 * RFS_MIB,
                                      .request = 4 * RFS_MIB,
                                      .cost = {256 * RFS_KIB, 4 * RFS_MIB, 64 * RFS_MIB}};
    RfsContext *context = rfs_source_pool_context(pool);
    RfsSource *source = g_new(RfsSource, 1);

    *source = (RfsSource){
        context,
        pool,
        &remote,
        object,
        g_strdup(object->path),
        object->size,
        .mtime = CLAMP(object->mtime, 0, INT64_MAX / 1000000000) * 1000000000,
        .access = {object->is_private && !context->options.share ? 0 : RFS_EVERYBODY},
    };
    return source;
}
