#include "read/fill.h"

#include "base/sort.h"
#include "read/chunk.h"
#include "shard/assembly.h"
#include "view/walk.h"

#include <stdatomic.h>

/* A *want* is one entry to fill. From the top, its bits are the record's number, the index of the
 * chunk in the fill, and the index of the entry in the chunk. */
#define PLACE_BITS 28
#define MAX_CHUNKS (1U << (PLACE_BITS - RFS_CHUNK_BITS))
G_STATIC_ASSERT(RFS_MAX_VIEW_RECORDS <= (uint64_t)1 << (64 - PLACE_BITS));

/* The records that are read at a time: few enough for the processor's cache, or else enough for a
 * whole request. */
#define MAX_SLICES 4096
#define MAX_REMOTE_SLICES 32768

#define MAX_BATCH_SPANS 8

/* For read_and_scatter(). */
#define SMALL_FRAME (2 * RFS_KIB)
#define BUFFER_SHARE_OF_MEMORY 32

/* The batches of one shard. */
typedef struct {
    RfsJob job;
    RfsFill *fill;
    size_t first_batch;
} ShardJob;

typedef struct {
    uint64_t first_number;
    uint32_t first_want, shard_job;
} Batch;

struct RfsFill {
    RfsContext *context;
    GArray *windows;
    RfsCancel cancel;
    _Atomic bool is_stopped;
    _Atomic int64_t wanted_at, advanced_at;
    _Atomic size_t waiters, running, unfinished; /* the last two count tasks */

    RfsJob planning; /* which sets the rest */
    RfsLane lane;
    const RfsCollection *collection;
    bool is_shuffled;
    GPtrArray *chunks; /* each unsettled want holds a reference to its chunk */
    RfsBlock *wants;
    size_t want_count;
    uint64_t bytes; /* of the chunks */
    GArray *batches, *shard_jobs;
};

static bool is_abandoned(void *data)
{
    RfsFill *fill = data;

    if (!fill->waiters && rfs_now(fill->context) - fill->wanted_at > RFS_PAUSED_AFTER)
        fill->is_stopped = true;
    return fill->is_stopped;
}

static uint64_t *wants_of(const RfsFill *fill)
{
    return (uint64_t *)fill->wants->data;
}

static RfsBlock *chunk_of(const RfsFill *fill, uint64_t want)
{
    return fill->chunks->pdata[(want >> RFS_CHUNK_BITS) % MAX_CHUNKS];
}

static RfsChunkEntry *entry_of(const RfsFill *fill, uint64_t want)
{
    return &rfs_chunk_header(chunk_of(fill, want))->entries[want % (1 << RFS_CHUNK_BITS)];
}

/* Sets the state of entries that were claimed. A fill that was stopped leaves them to a later one.
 */
static void settle(RfsFill *fill, RfsRange wants, bool is_read)
{
    RfsEntryState state = is_read            ? RFS_ENTRY_READY
                          : fill->is_stopped ? RFS_ENTRY_EMPTY
                                             : RFS_ENTRY_LEFT_OUT;

    for (const uint64_t *want = wants_of(fill) + wants.start; want < wants_of(fill) + wants.end;
         want++) {
        atomic_store_explicit(&entry_of(fill, *want)->state, state, memory_order_release);
        rfs_block_unref(chunk_of(fill, *want));
    }
}

/* Sets a slice for each want. Its position is the want's index. */
static bool locate_wants(const RfsFill *fill, RfsRange wants, RfsSlice *slices, uint64_t *size,
                         GError **error)
{
    g_auto(RfsCursor) cursor = {0};

    for (uint64_t i = wants.start; i < wants.end; i++, slices++) {
        RfsRecord record;
        if (!rfs_collection_locate(fill->collection, wants_of(fill)[i] >> PLACE_BITS, &cursor,
                                   &record, error))
            return false;
        *slices = rfs_whole_frame(&record, i, NULL);
        slices->is_of_scan = true;
        *size += record.frame_size;
    }
    return true;
}

static uint8_t *target_of(const RfsFill *fill, const RfsSlice *slice)
{
    uint64_t want = wants_of(fill)[slice->position];
    return chunk_of(fill, want)->data + entry_of(fill, want)->offset;
}

static bool read_in_place(const RfsFill *fill, RfsSlice *slices, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        slices[i].target = target_of(fill, &slices[i]);
    return rfs_read_slices(slices, count, error);
}

/* The targets of a shuffle are scattered over more memory than the processor caches. So small
 * frames are read and verified in one buffer, and each target is then touched only once. */
static bool read_and_scatter(const RfsFill *fill, RfsSlice *slices, size_t count, uint64_t size,
                             GError **error)
{
    g_autoptr(RfsBlock) buffer = rfs_block_new(fill->context->cache, size, error);
    g_autofree uint8_t **targets = g_new(uint8_t *, count);

    for (size_t i = 0, used = 0; buffer && i < count; used += slices[i++].size)
        slices[i].target = buffer->data + used;
    if (!buffer || !rfs_read_slices(slices, count, error))
        return false;
    for (size_t i = 0; i < count; i++) /* in a loop of their own, these cache misses overlap */
        targets[i] = target_of(fill, &slices[i]);
    for (size_t i = 0; i < count; i++)
        memcpy(targets[i], slices[i].target, slices[i].size);
    return true;
}

static bool read_wants(const RfsFill *fill, RfsRange wants, int64_t *bytes, GError **error)
{
    const RfsShard *shard =
        rfs_collection_shard_of(fill->collection, wants_of(fill)[wants.start] >> PLACE_BITS);
    bool is_remote = rfs_source_outermost(shard->source)->object;
    size_t most = MIN(wants.end - wants.start, is_remote ? MAX_REMOTE_SLICES : MAX_SLICES);
    g_autoptr(RfsBlock) room = rfs_block_new(fill->context->cache, most * sizeof(RfsSlice), error);
    uint64_t largest_buffer = fill->context->options.memory / BUFFER_SHARE_OF_MEMORY;

    if (!room)
        return false;
    for (size_t count; wants.start < wants.end; wants.start += count) {
        RfsSlice *slices = (RfsSlice *)room->data;
        uint64_t size = 0;

        count = MIN(wants.end - wants.start, most);
        if (!rfs_keep_going(error) ||
            !locate_wants(fill, (RfsRange){wants.start, wants.start + count}, slices, &size, error))
            return false;

        bool scatters = fill->is_shuffled && size <= MIN(count * SMALL_FRAME, largest_buffer);
        if (scatters ? !read_and_scatter(fill, slices, count, size, error)
                     : !read_in_place(fill, slices, count, error))
            return false;
        rfs_cache_note_turnover(fill->context->cache, size);
        *bytes += (int64_t)size;
    }
    return true;
}

static void end_task(RfsFill *fill)
{
    fill->advanced_at = rfs_now(fill->context);
    if (--fill->unfinished == 0 && !fill->is_stopped)
        for (unsigned i = 0; i < fill->windows->len; i++)
            rfs_count(fill->context, RFS_COUNTER_GROUPS_LOADED,
                      g_array_index(fill->windows, RfsWindow, i).starts_group);
}

/* A waiter that runs it keeps its own way to be cancelled, and then the task is run again. */
static bool read_batch(void *data, size_t index, GError **error)
{
    RfsFill *fill = ((ShardJob *)data)->fill;
    const Batch *batch =
        &g_array_index(fill->batches, Batch, ((ShardJob *)data)->first_batch + index);
    RfsRange wants = {batch[0].first_want, batch[1].first_want};
    g_autoptr(GError) failure = NULL;
    int64_t bytes = 0;

    if (!rfs_cancel_get())
        rfs_cancel_set(&fill->cancel);
    fill->running++;
    bool is_read = !fill->is_stopped && read_wants(fill, wants, &bytes, &failure);
    fill->running--;
    if (!fill->is_stopped && g_error_matches(failure, RFS_ERROR, RFS_ERROR_CANCELLED))
        return rfs_fail_with(error, &failure);

    rfs_count(fill->context, RFS_COUNTER_PREFETCH_BYTES, is_read ? bytes : 0);
    rfs_count(fill->context, RFS_COUNTER_PREFETCH_WASTE, is_read ? bytes : 0);
    settle(fill, wants, is_read);
    end_task(fill);
    return true;
}

/* Claims the window's empty entries, chunk by chunk, until they have taken its share of memory. */
static void claim(RfsFill *fill, const RfsWindow *window)
{
    g_auto(RfsWalk) walk = rfs_walk(window->view, window->positions.end);
    uint64_t position = window->positions.start, bytes = 0, number;

    if (window->kind != RFS_WINDOW_PREFETCH && !rfs_stride_skips(window->stride))
        rfs_chunks_prepare(window->view, window->positions, window->most_bytes);
    while (position < walk.end && bytes <= window->most_bytes && fill->chunks->len < MAX_CHUNKS) {
        g_autoptr(RfsBlock) chunk =
            rfs_keep_going(NULL) ? rfs_chunk_get(window->view, position, NULL) : NULL;
        if (!chunk)
            return;

        RfsChunkHeader *header = rfs_chunk_header(chunk);
        uint64_t place = fill->chunks->len << RFS_CHUNK_BITS;
        g_ptr_array_add(fill->chunks, chunk);
        for (; position < MIN(walk.end, header->positions.end);
             position = rfs_stride_next(window->stride, position + 1)) {
            uint64_t entry = position - header->positions.start;
            if (position >= window->skipped.start && position < window->skipped.end)
                continue;
            if (!rfs_walk_number(&walk, position, &number, NULL))
                return;
            if (atomic_compare_exchange_strong(&header->entries[entry].state,
                                               &(uint32_t){RFS_ENTRY_EMPTY}, RFS_ENTRY_CLAIMED)) {
                wants_of(fill)[fill->want_count++] = number << PLACE_BITS | place | entry;
                rfs_block_ref(chunk);
            }
        }
        bytes += chunk->size;
        fill->bytes += chunk->size;
        fill->advanced_at = rfs_now(fill->context);
    }
}

/* The span in which two batches meet may be inflated for both. So a large fill has longer batches,
 * as long as that leaves each worker a few. */
static uint64_t batch_cost(const RfsFill *fill, const RfsShard *shard)
{
    uint64_t spans = fill->bytes / (2 * shard->lane.limit) / shard->cost.seek;
    return MAX(shard->cost.batch, MIN(spans, MAX_BATCH_SPANS) * shard->cost.seek);
}

/* Whether a batch that began with `record` would unpack again what `last` needs. */
static bool shares_run_up(const RfsRecord *last, const RfsRecord *record)
{
    RfsRecord before, after;
    uint64_t step;

    if (!record->shard->longest_run_up || !rfs_record_origin(last, &before, &step, NULL) ||
        !rfs_record_origin(record, &after, &step, NULL))
        return false;
    return after.offset - before.offset <= rfs_shard_run_up(after.shard, after.offset);
}

/* A batch ends once it has cost as much as its shard's storage likes. Scattered records are shared
 * out among the workers sooner, since their reads wait one after another. */
static bool cut_into_batches(RfsFill *fill)
{
    uint64_t fair_count = fill->want_count / (2 * fill->context->options.workers);
    g_auto(RfsCursor) cursor = {0};
    RfsRecord last = {0}, record;
    Batch batch = {0};

    for (uint64_t i = 0, cost = 0; i < fill->want_count; i++, last = record) {
        uint64_t number = wants_of(fill)[i] >> PLACE_BITS;
        if (!rfs_collection_locate(fill->collection, number, &cursor, &record, NULL))
            return false;

        RfsShard *shard = record.shard;
        bool is_new_shard = !i || shard != last.shard;
        if (!is_new_shard && record.number == last.number)
            continue;
        uint64_t seek = is_new_shard ? shard->cost.seek : rfs_seek_cost(&last, &record);
        if (is_new_shard) {
            ShardJob job = {{read_batch, .priority = RFS_SPECULATIVE, .lane = &shard->lane},
                            fill,
                            fill->batches->len};
            g_array_append_val(fill->shard_jobs, job);
        }

        bool is_full = cost + seek >= batch_cost(fill, shard) ||
                       (seek == shard->cost.seek && i - batch.first_want > fair_count);
        if (is_new_shard || (is_full && !shares_run_up(&last, &record))) {
            batch = (Batch){number, (uint32_t)i, fill->shard_jobs->len - 1};
            g_array_append_val(fill->batches, batch);
            g_array_index(fill->shard_jobs, ShardJob, batch.shard_job).job.count++;
            cost = seek = 0;
        }
        cost += seek + record.frame_size;
    }
    return true;
}

static uint64_t most_wants(const RfsWindow *window)
{
    uint64_t length = window->positions.end - window->positions.start;
    return MIN(length, rfs_divide_up(length, window->stride.period) * window->stride.run);
}

static bool plan(void *data, size_t index, GError **error)
{
    RfsFill *fill = data;
    const RfsWindow *windows = (RfsWindow *)fill->windows->data;
    uint64_t most = 0;

    rfs_cancel_set(&fill->cancel);
    fill->running++;
    for (unsigned i = 0; i < fill->windows->len; i++)
        most += most_wants(&windows[i]);
    fill->wants = rfs_block_new(fill->context->cache, 2 * most * sizeof(uint64_t), NULL);
    for (unsigned i = 0; fill->wants && i < fill->windows->len; i++)
        claim(fill, &windows[i]);
    if (fill->want_count)
        rfs_radix_sort(wants_of(fill), wants_of(fill) + most, fill->want_count, PLACE_BITS);
    if (!cut_into_batches(fill)) {
        settle(fill, (RfsRange){0, fill->want_count}, false);
        g_array_set_size(fill->batches, 0);
        g_array_set_size(fill->shard_jobs, 0);
    }
    fill->unfinished += fill->batches->len;
    g_array_append_vals(fill->batches, &(Batch){UINT64_MAX, (uint32_t)fill->want_count}, 1);
    for (unsigned i = 0; i < fill->shard_jobs->len; i++) {
        ShardJob *job = &g_array_index(fill->shard_jobs, ShardJob, i);
        job->job.data = job;
        rfs_job_start(fill->context->threads, &job->job);
    }
    fill->running--;
    end_task(fill);
    return true;
}

RfsFill *rfs_fill_start(RfsContext *context, GArray *windows)
{
    RfsFill *fill = g_atomic_rc_box_new(RfsFill);

    *fill = (RfsFill){
        context,
        windows,
        {is_abandoned, fill, .is_speculative = true},
        .unfinished = 1,
        .planning = {plan, fill, 1, RFS_SPECULATIVE, &fill->lane},
        .lane = {1},
        .collection = g_array_index(windows, RfsWindow, 0).view->collection,
        .is_shuffled = !g_array_index(windows, RfsWindow, 0).view->is_ascending,
        .chunks = g_ptr_array_new(),
        .batches = g_array_new(false, false, sizeof(Batch)),
        .shard_jobs = g_array_new(false, false, sizeof(ShardJob)),
    };
    fill->wanted_at = fill->advanced_at = rfs_now(fill->context);
    for (unsigned i = 0; i < windows->len; i++)
        rfs_view_ref(g_array_index(windows, RfsWindow, i).view);
    rfs_job_start(context->threads, &fill->planning);
    return fill;
}

RfsFill *rfs_fill_ref(RfsFill *fill)
{
    return g_atomic_rc_box_acquire(fill);
}

/* The tasks that are left must still run, to give up their entries. */
static void clear_fill(void *data)
{
    RfsFill *fill = data;

    rfs_fill_stop(fill);
    rfs_job_drop(&fill->planning);
    for (unsigned i = 0; i < fill->shard_jobs->len; i++)
        if (!rfs_job_finish(&g_array_index(fill->shard_jobs, ShardJob, i).job, NULL))
            g_assert_not_reached();
    for (unsigned i = 0; i < fill->windows->len; i++)
        rfs_view_unref(g_array_index(fill->windows, RfsWindow, i).view);
    g_array_unref(fill->windows);
    g_array_unref(fill->batches);
    g_array_unref(fill->shard_jobs);
    g_ptr_array_unref(fill->chunks);
    g_clear_pointer(&fill->wants, rfs_block_unref);
}

void rfs_fill_unref(RfsFill *fill)
{
    g_atomic_rc_box_release_full(fill, clear_fill);
}

void rfs_fill_keep_alive(RfsFill *fill, int64_t now)
{
    fill->wanted_at = MAX(fill->wanted_at, now);
}

void rfs_fill_stop(RfsFill *fill)
{
    fill->is_stopped = true;
}

bool rfs_fill_is_over(RfsFill *fill)
{
    return !fill->unfinished || (is_abandoned(fill) && !fill->running);
}

int64_t rfs_fill_advanced_at(const RfsFill *fill)
{
    return fill->advanced_at;
}

bool rfs_fill_covers(const RfsFill *fill, const RfsView *view, uint64_t position)
{
    for (unsigned i = 0; i < fill->windows->len; i++) {
        const RfsWindow *window = &g_array_index(fill->windows, RfsWindow, i);
        if (window->view == view && position >= window->positions.start &&
            position < window->positions.end)
            return true;
    }
    return false;
}

static int compare_with_batch(const void *number, const void *element)
{
    const Batch *batch = element;

    return *(const uint64_t *)number < batch[0].first_number
               ? -1
               : *(const uint64_t *)number >= batch[1].first_number;
}

static bool await_batch(RfsFill *fill, uint64_t number, GError **error)
{
    const Batch *batches = (Batch *)fill->batches->data;
    const Batch *batch =
        bsearch(&number, batches, fill->batches->len - 1, sizeof *batch, compare_with_batch);

    if (!batch)
        return true;
    ShardJob *job = &g_array_index(fill->shard_jobs, ShardJob, batch->shard_job);
    return rfs_job_wait_for(&job->job, (size_t)(batch - batches) - job->first_batch, error);
}

bool rfs_fill_await(RfsFill *fill, uint64_t number, GError **error)
{
    fill->waiters++;
    bool ok = rfs_job_wait_for(&fill->planning, 0, error) && await_batch(fill, number, error);
    rfs_fill_keep_alive(fill, rfs_now(fill->context));
    fill->waiters--;
    return ok;
}
