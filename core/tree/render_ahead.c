#include "tree/render_ahead.h"

#include "tree/stripes.h"
#include "tree/tree.h"

#define MAX_STREAMS 16
#define SHARE_OF_MEMORY 16
#define LEFT_AFTER G_TIME_SPAN_SECOND

/* A smaller read at the start of a file is likely all of that file. */
#define LARGE_READ (128 * RFS_KIB)

/* The kernel's reads of one file arrive this far out of order. */
#define DISORDER (2 * RFS_MIB)
#define STRIPES_BEHIND 2

struct RfsRenderAhead {
    RfsContext *context;
    RfsLane lane;

    GMutex lock; /* guards the streams, but for their atomic fields */
    RfsOutputStream streams[MAX_STREAMS];
};

static bool is_abandoned(void *data)
{
    const RfsOutputStream *stream = data;
    return !stream->reads && rfs_now(stream->context) - stream->heard_at > LEFT_AFTER;
}

RfsRenderAhead *rfs_render_ahead_new(RfsContext *context)
{
    RfsRenderAhead *ahead = g_new0(RfsRenderAhead, 1);

    ahead->context = context;
    ahead->lane.limit = (unsigned)context->options.workers;
    for (size_t i = 0; i < MAX_STREAMS; i++)
        ahead->streams[i].context = context;
    g_mutex_init(&ahead->lock);
    return ahead;
}

static bool try_drop(RfsRenderAhead *ahead, RfsStripeTask *task)
{
    if (task->stream && rfs_job_try_drop(&task->job)) {
        rfs_stripe_task_release(task, ahead->context->cache);
        task->stream = NULL;
    }
    return !task->stream;
}

/* Fails if a task or a read is still at work, which may be stuck in stalled storage. */
static bool try_end(RfsRenderAhead *ahead, RfsOutputStream *stream)
{
    bool is_idle = !stream->reads;

    stream->heard_at = is_idle ? 0 : stream->heard_at;
    for (size_t i = 0; is_idle && i < MIN(stream->next_task, G_N_ELEMENTS(stream->tasks)); i++)
        is_idle = try_drop(ahead, &stream->tasks[i]);
    if (is_idle) {
        g_clear_pointer(&stream->folder, rfs_folder_unref);
        stream->owner = stream->first_task = stream->next_task = 0;
    }
    return is_idle;
}

/* Ends the streams of one owner's files, or all if that is 0. */
static void end_streams(RfsRenderAhead *ahead, uint64_t owner)
{
    for (RfsOutputStream *stream = ahead->streams; stream < ahead->streams + MAX_STREAMS;
         stream++) {
        g_mutex_lock(&ahead->lock);
        while ((!owner || stream->owner == owner) && !try_end(ahead, stream)) {
            g_mutex_unlock(&ahead->lock);
            g_usleep(G_TIME_SPAN_MILLISECOND);
            g_mutex_lock(&ahead->lock);
        }
        g_mutex_unlock(&ahead->lock);
    }
}

void rfs_render_ahead_free(RfsRenderAhead *ahead)
{
    end_streams(ahead, 0);
    g_mutex_clear(&ahead->lock);
    g_free(ahead);
}

void rfs_render_ahead_forget(const RfsFile *file)
{
    end_streams(file->tree->render_ahead, file->owner);
}

/* The stream that a read goes on with, or else a new one. NULL if all are taken. */
static RfsOutputStream *find_stream(RfsRenderAhead *ahead, const RfsFile *file, RfsFolder *folder,
                                    RfsRange range, int64_t now)
{
    RfsOutputStream *oldest = ahead->streams;
    uint64_t disorder = MIN(DISORDER, 4 * (range.end - range.start));

    for (RfsOutputStream *stream = ahead->streams; stream < ahead->streams + MAX_STREAMS;
         stream++) {
        if (stream->owner == file->owner &&
            (stream->entry == file->entry
                 ? range.start + disorder >= stream->end && range.start <= stream->end + disorder
                 : folder && folder->layout->file_cost && stream->entry + 1 == file->entry &&
                       range.start == 0))
            return stream;
        if (stream->owner && now - stream->heard_at > LEFT_AFTER)
            try_end(ahead, stream);
        oldest = stream->heard_at < oldest->heard_at ? stream : oldest;
    }
    if (!try_end(ahead, oldest))
        return NULL;
    oldest->folder = folder ? rfs_folder_ref(folder) : NULL;
    oldest->owner = file->owner;
    oldest->entry = file->entry;
    oldest->end = range.start;
    oldest->bytes = oldest->ahead = oldest->crosses_files = 0;
    oldest->cancel = (RfsCancel){is_abandoned, oldest, .is_speculative = true};
    return oldest;
}

/* How many stripes to keep ahead of a stream. Few enough stay in the processor's cache. With as
 * many streams as cores, all cores are busy already. */
static uint64_t depth_of(const RfsRenderAhead *ahead, const RfsOutputStream *stream,
                         const RfsFile *file)
{
    const RfsContext *context = ahead->context;
    uint64_t size = rfs_stripe_size(context), busy = 0;
    uint64_t for_each_core = MAX(file->encoding->unit_size / size + 1, 2);

    for (const RfsOutputStream *other = ahead->streams; other < ahead->streams + MAX_STREAMS;
         other++)
        busy += other->bytes >= size && other->owner &&
                (other->reads || stream->heard_at - other->heard_at < LEFT_AFTER / 100);
    if (!context->options.prefetch || !busy || busy >= MIN(context->cores, MAX_STREAMS))
        return 0;

    uint64_t most = MIN(context->options.memory / SHARE_OF_MEMORY / size, RFS_MAX_STRIPES_AHEAD);
    return MIN(MIN(for_each_core * context->cores, most) / busy, stream->bytes / size);
}

/* A reader that skips leaves stripes unfinished, and those would crowd out all else. */
static void drop_passed_tasks(RfsRenderAhead *ahead, RfsOutputStream *stream)
{
    for (; stream->first_task < stream->next_task; stream->first_task++) {
        RfsStripeTask *task = &stream->tasks[stream->first_task % G_N_ELEMENTS(stream->tasks)];
        if (task->sequence + STRIPES_BEHIND >= stream->sequence || !try_drop(ahead, task))
            return;
    }
}

static uint64_t current_stripe(const RfsOutputStream *stream)
{
    return (MAX(stream->end, 1) - 1) / rfs_stripe_size(stream->context);
}

/* Moves the stream on to a read of the file `entry`. Returns how many stripes that enters. */
static uint64_t move_to(RfsOutputStream *stream, uint64_t entry, RfsRange range)
{
    bool is_next_file = stream->entry != entry;

    if (is_next_file) {
        if (!stream->crosses_files) /* so far, its tasks stopped at the end of the file */
            stream->ahead = 0;
        stream->crosses_files = true;
        stream->entry = entry;
        stream->end = stream->first_stripe = 0;
    }

    uint64_t before = current_stripe(stream);
    stream->bytes += range.end - range.start;
    stream->end = MAX(stream->end, range.end);
    return is_next_file + current_stripe(stream) - before;
}

/* Starts copies of `task` until `depth` stripes ahead have one, or the ring of tasks is full. */
static void start_tasks(RfsRenderAhead *ahead, RfsOutputStream *stream, RfsStripeTask task,
                        uint64_t depth)
{
    task.index = current_stripe(stream);
    task.may_leave_file = stream->crosses_files;
    for (; stream->ahead < depth; stream->ahead++) {
        RfsStripeTask *slot = &stream->tasks[stream->next_task++ % G_N_ELEMENTS(stream->tasks)];

        if (!try_drop(ahead, slot))
            return;
        *slot = task;
        slot->job =
            (RfsJob){rfs_stripe_task_run, slot, 1, RFS_SPECULATIVE, &ahead->lane, &stream->cancel};
        slot->distance = stream->ahead + 1;
        slot->sequence = stream->sequence + slot->distance;
        rfs_job_start(ahead->context->threads, &slot->job);
    }
}

/* Follows a read. Returns the first stripe that is rendered ahead for it. */
static uint64_t advance(RfsRenderAhead *ahead, RfsOutputStream *stream, RfsStripeTask task,
                        RfsRange range)
{
    uint64_t depth = depth_of(ahead, stream, &task.file);
    uint64_t entered = move_to(stream, task.file.entry, range);

    if (!stream->ahead)
        stream->first_stripe = depth ? current_stripe(stream) + 1 : UINT64_MAX;
    stream->sequence += entered;
    stream->ahead -= MIN(stream->ahead, entered);
    drop_passed_tasks(ahead, stream);
    start_tasks(ahead, stream, task, depth);
    return stream->first_stripe;
}

static RfsOutputStream *join_stream(RfsStripeTask task, RfsFolder *folder, RfsRange range,
                                    uint64_t *first_stripe)
{
    RfsRenderAhead *ahead = task.file.tree->render_ahead;
    int64_t now = rfs_now(ahead->context);
    RFS_LOCK(&ahead->lock);

    task.stream = find_stream(ahead, &task.file, folder, range, now);
    if (!task.stream)
        return NULL;
    task.stream->reads++;
    task.stream->heard_at = now;
    *first_stripe = advance(ahead, task.stream, task, range);
    return task.stream;
}

bool rfs_file_output(const RfsFile *file, RfsFolder *folder, uint64_t client, uint64_t offset,
                     size_t size, RfsOutput *output, GError **error)
{
    RfsStripeTask task = {
        .file = *file, .client = client, .is_for_user_memory = output->is_for_user_memory};
    RfsRange range = {offset, offset + size};
    RfsOutputStream *stream = NULL;
    uint64_t file_size, first_stripe = UINT64_MAX;

    if (!rfs_encoding_has_records(file->encoding) || (!offset && size < LARGE_READ))
        return rfs_output_add(output, file, client, range, error);
    if (!rfs_file_size(file, &file_size, error))
        return false;
    if ((range.end = MIN(range.end, file_size)) <= offset)
        return true;
    if (client)
        stream = join_stream(task, folder, range, &first_stripe);

    bool is_read = rfs_output_fill(output, file, client, range, first_stripe, error);
    if (stream) {
        stream->heard_at = rfs_now(stream->context);
        stream->reads--;
    }
    return is_read;
}

void rfs_output_clear(RfsOutput *output)
{
    while (output->count)
        rfs_block_unref(output->blocks[--output->count]);
}
