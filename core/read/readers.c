#include "read/readers.h"

#include "read/chunk.h"

#define MAX_READERS 256
#define LEFT_AFTER (30 * G_TIME_SPAN_SECOND)

/* Reads that are this close belong to one reader, as those of a loader's workers do. What lies this
 * far behind a reader stays in memory for them, outside the budget. */
#define NEAR_RECORDS 512
#define NEAR_SHARE_OF_MEMORY 128
#define NEAR_STRIDES 4

/* Rendering ahead keeps the reads of one client closer together than this. */
#define FAR_SHARE_OF_MEMORY 8

/* One worker of a loader may read two batches before the others start. */
#define BATCHES_TO_SHOW_STRIDE 3

/* The means follow about this many of the latest records. */
#define REMEMBERED_RECORDS 4096

bool rfs_map_to_grouping(RfsView *view, RfsSlice *slices, size_t count, GError **error)
{
    if (!view->grouping || view->grouping == view)
        return true;

    g_autofree uint64_t *positions = g_new(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        positions[i] = slices[i].position;
    if (!rfs_view_map(view, view->grouping, positions, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        slices[i].position = positions[i];
    return true;
}

/* An end that lies behind the read belongs to a later round of a repeat. */
static bool move_to_grouping(RfsRead *read, GError **error)
{
    RfsView *view = read->view;
    uint64_t last[] = {read->file_end - 1, read->limit - 1}, count = view->grouping->count;

    if (!rfs_view_map(view, view->grouping, last, 2, error))
        return false;
    read->view = view->grouping;
    read->file_end = last[0] + 1 < read->positions.end ? count : last[0] + 1;
    read->limit = last[1] + 1 < read->positions.end || view->reads_on ? count : last[1] + 1;
    return true;
}

bool rfs_read_describe(RfsRead *read, RfsView *view, uint64_t file_end, const RfsSlice *slices,
                       size_t count, GError **error)
{
    double records = 0, bytes = 0, seek_cost = 0, runs = 0;

    *read = (RfsRead){view, .limit = view->count, .file_end = file_end,
                      .positions = {slices->position, slices[count - 1].position + 1}};
    if (view->grouping && view->grouping != view && !move_to_grouping(read, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (i && slices[i].position == slices[i - 1].position)
            continue;

        uint64_t cost = rfs_seek_cost(i ? &slices[i - 1].record : NULL, &slices[i].record);
        records++;
        bytes += slices[i].record.frame_size;
        seek_cost += (double)cost;
        runs += cost > 0;
    }
    read->frame_size = bytes / records;
    read->seek_cost = view->is_ascending ? 0 : seek_cost / records;
    read->run_size = bytes / runs;
    return true;
}

static void free_followed(void *data)
{
    RfsFollowed *followed = data;
    RfsReader *reader = &followed->reader;

    rfs_chunks_release(reader->view, (RfsRange){reader->origin, reader->origin + 1}, true);
    rfs_chunks_release(reader->view, (RfsRange){followed->released, reader->fetched}, true);
    rfs_view_unref(reader->view);
    rfs_block_unref(followed->regions);
    g_clear_pointer(&followed->fill, rfs_fill_unref);
    g_free(followed);
}

GPtrArray *rfs_readers_new(void)
{
    return g_ptr_array_new_with_free_func(free_followed);
}

static bool is_finished(const RfsReader *reader)
{
    return reader->reading.end >= reader->limit;
}

static int64_t forgotten_at(const RfsFollowed *followed)
{
    if (followed->reads.length)
        return INT64_MAX;
    return followed->reader.heard_at +
           (is_finished(&followed->reader) ? G_TIME_SPAN_SECOND : LEFT_AFTER);
}

/* If there are too many readers, the next to be forgotten goes now. */
static RfsFollowed *insert(GPtrArray *readers, RfsReader reader, RfsBlock *regions, RfsFill *fill)
{
    RfsFollowed *followed = g_new(RfsFollowed, 1);
    unsigned next = 0;

    *followed = (RfsFollowed){reader, rfs_block_ref(regions), fill ? rfs_fill_ref(fill) : NULL,
                              .released = reader.origin};
    rfs_view_ref(reader.view);
    for (unsigned i = 0; readers->len >= MAX_READERS && i < readers->len; i++)
        next = forgotten_at(readers->pdata[i]) < forgotten_at(readers->pdata[next]) ? i : next;
    if (readers->len >= MAX_READERS && forgotten_at(readers->pdata[next]) < INT64_MAX)
        g_ptr_array_remove_index_fast(readers, next);
    g_ptr_array_add(readers, followed);
    return followed;
}

static uint64_t nearness(const RfsReader *reader)
{
    uint64_t bytes = reader->view->collection->context->options.memory / NEAR_SHARE_OF_MEMORY;

    return MAX(NEAR_STRIDES * reader->stride.period,
               MIN(NEAR_RECORDS, bytes / rfs_reader_record_size(reader, reader->runs->frame_size)));
}

static RfsFollowed *find(const GPtrArray *readers, const RfsRead *read)
{
    uint64_t position = read->positions.start;

    for (unsigned i = 0; i < readers->len; i++) {
        const RfsReader *reader = readers->pdata[i];
        if (reader->view != read->view || position < reader->origin || position >= reader->limit)
            continue;

        uint64_t near = nearness(reader);
        if (position + near >= reader->reading.start &&
            position < MAX(reader->reading.end, reader->fetched) + near)
            return readers->pdata[i];
    }
    return NULL;
}

static RfsFollowed *split(GPtrArray *readers, RfsFollowed *followed, uint64_t position)
{
    RfsReader ahead = followed->reader;

    ahead.origin = position;
    ahead.has_forerunner = true;
    ahead.reading = (RfsRange){position, position};
    followed->reader.limit = position;
    followed->reader.fetched = MIN(followed->reader.fetched, position);
    return insert(readers, ahead, followed->regions, followed->fill);
}

static void join(RfsFollowed *followed, RfsRead *read)
{
    RfsReader *reader = &followed->reader;
    RfsRange positions = read->positions;
    uint64_t count = positions.end - positions.start;
    double weight = (double)count / (double)(count + MIN(reader->record_count, REMEMBERED_RECORDS));
    RfsRange needless = rfs_reader_needless(reader);

    if (positions.start < needless.end && positions.end > needless.start) /* they are read again */
        reader->taken = (RfsRange){0};
    /* What it has read past its windows, it has read from the shards. */
    if (!reader->is_waiting)
        reader->fetched = MAX(reader->fetched, MIN(reader->reading.end, positions.start));
    if (rfs_stride_next(reader->stride, positions.start) != positions.start ||
        rfs_stride_run_end(reader->stride, positions.start) < positions.end) {
        reader->stride = RFS_EVERY_POSITION;
        reader->fetched = positions.start;
    }
    reader->frame_size += (read->frame_size - reader->frame_size) * weight;
    reader->seek_cost += (read->seek_cost - reader->seek_cost) * weight;
    reader->run_size += (read->run_size - reader->run_size) * weight;
    reader->record_count += count;
    reader->file_end = read->file_end == reader->file_end ? read->file_end : UINT64_MAX;
    reader->reading.start = MIN(reader->reading.start, positions.start);
    reader->reading.end = MAX(reader->reading.end, MIN(positions.end, reader->limit));
    read->followed = followed;
    read->link.data = read;
    g_queue_push_tail_link(&followed->reads, &read->link);
}

/* What it has fetched for the old stride stays, but for the batches that it will now skip. */
static void set_stride(RfsReader *reader, RfsStride stride)
{
    if (stride.period == reader->stride.period)
        return;
    if (rfs_stride_skips(reader->stride))
        reader->fetched = MIN(reader->fetched, reader->reading.end);
    reader->stride = stride;

    uint64_t end = rfs_stride_run_end(stride, rfs_stride_next(stride, reader->origin));
    for (; end < reader->fetched; end += stride.period)
        rfs_chunks_release(reader->view, (RfsRange){end, rfs_stride_next(stride, end)}, false);
}

/* A program that reads every Nth batch may start a new process or a new reader for each. And N such
 * programs together skip none. So the stride is taken from all reads of the view. */
static void note_batch(GPtrArray *readers, const RfsFollowed *followed, const RfsRead *read)
{
    uint64_t size = rfs_chunked_batch_size(read->view);
    uint64_t batch = size ? read->positions.start / size : 0;
    RfsPace pace = followed->pace;

    if (!size || pace.step == 1 || (pace.count && batch == pace.last))
        return;
    for (unsigned i = 0; i < readers->len && !pace.count; i++)
        if (((RfsReader *)readers->pdata[i])->view == read->view)
            pace = ((RfsFollowed *)readers->pdata[i])->pace;
    pace.first = pace.count ? pace.first : batch;
    pace.step =
        rfs_greatest_common_divisor(pace.step, MAX(batch, pace.first) - MIN(batch, pace.first));
    pace.count += !pace.count || batch != pace.last;
    pace.last = batch;

    bool is_known = pace.step == 1 || pace.count >= BATCHES_TO_SHOW_STRIDE;
    for (unsigned i = 0; i < readers->len; i++) {
        RfsFollowed *each = readers->pdata[i];

        if (each->reader.view != read->view)
            continue;
        each->pace = pace;
        each->reader.is_stride_unknown = !is_known;
        if (is_known)
            set_stride(&each->reader, rfs_stride(pace.first * size, pace.step * size, size));
    }
}

bool rfs_readers_follow(GPtrArray *readers, RfsRead *read)
{
    RfsFollowed *followed = find(readers, read);

    if (followed &&
        read->positions.start > followed->reader.reading.end + nearness(&followed->reader))
        followed = split(readers, followed, read->positions.start);
    if (!followed)
        return false;
    note_batch(readers, followed, read);
    join(followed, read);
    return true;
}

bool rfs_read_is_advance_notice(const RfsRead *read, const GPtrArray *readers)
{
    uint64_t memory = read->view->collection->context->options.memory;
    uint64_t far = memory / FAR_SHARE_OF_MEMORY / ((uint64_t)read->frame_size + 1);

    for (unsigned i = 0; i < readers->len; i++) {
        const RfsFollowed *followed = readers->pdata[i];
        for (const GList *link = followed->reads.head; link; link = link->next) {
            const RfsRead *other = link->data;
            if (other->client == read->client && other->view == read->view &&
                other->positions.end + far < read->positions.start)
                return true;
        }
    }
    return false;
}

const RfsReader *rfs_readers_forerunner(const GPtrArray *readers, const RfsRead *read)
{
    for (unsigned i = 0; i < readers->len; i++) {
        const RfsReader *reader = readers->pdata[i];
        if (reader->view == read->view && reader->reading.end <= read->positions.start &&
            read->positions.start < reader->limit)
            return reader;
    }
    return NULL;
}

void rfs_readers_add(GPtrArray *readers, RfsRead *read, RfsBlock *regions, uint64_t stride,
                     uint64_t earlier, int64_t now)
{
    uint64_t position = read->positions.start, limit = read->limit, shared = 0;
    bool has_forerunner = false;

    for (unsigned i = 0; i < readers->len; i++) {
        RfsReader *other = readers->pdata[i];
        if (other->view != read->view || is_finished(other))
            continue;
        if (((RfsFollowed *)other)->reads.length) /* likely another thread of the same program */
            shared = MAX(shared, other->record_count);
        /* No two readers get windows of the same positions. */
        if (other->reading.start > position && now - other->heard_at < RFS_PAUSED_AFTER)
            limit = MIN(limit, other->origin > position ? other->origin : other->reading.start);
        else if (MAX(other->fetched, other->reading.end) <= position)
            other->limit = MIN(other->limit, position);
        has_forerunner |= other->limit == position;
    }

    RfsReader reader = {
        read->view,
        (const RfsRegionRun *)regions->data,
        regions->size / sizeof(RfsRegionRun) - 1,
        .origin = position,
        .reading = {position, position},
        .fetched = position,
        .limit = limit,
        .file_end = earlier ? UINT64_MAX : read->file_end,
        .stride = rfs_stride(position, stride, 1),
        .has_forerunner = has_forerunner,
        .record_count = earlier + shared,
        .frame_size = read->frame_size,
        .seek_cost = read->seek_cost,
        .run_size = read->run_size,
    };
    RfsFollowed *followed = insert(readers, reader, regions, NULL);
    note_batch(readers, followed, read);
    join(followed, read);
}

void rfs_read_take(const RfsRead *read, uint64_t end)
{
    RfsRange *taken = &read->followed->reader.taken;

    if (end <= taken->end)
        return;
    taken->start = read->positions.start > taken->end ? read->positions.start : taken->start;
    taken->end = end;
}

void rfs_read_advance(RfsRead *read, uint64_t position, int64_t now)
{
    RfsFollowed *followed = read->followed;
    RfsReader *reader = &followed->reader;
    uint64_t start = reader->reading.end - 1, near = nearness(reader);

    rfs_read_take(read, position);
    read->positions.start = position;
    if (position == read->positions.end)
        g_queue_unlink(&followed->reads, &read->link);
    for (const GList *link = followed->reads.head; link; link = link->next)
        start = MIN(start, ((const RfsRead *)link->data)->positions.start);
    reader->reading.start = start;
    reader->heard_at = now;
    if (start > followed->released + near)
        followed->released =
            rfs_chunks_release(reader->view, (RfsRange){followed->released, start - near}, false);
}

uint64_t rfs_reader_trim(RfsReader *reader, uint64_t bytes)
{
    uint64_t held = rfs_reader_held(reader);

    if (held <= bytes)
        return 0;

    uint64_t end = rfs_reader_reach(reader, bytes);
    rfs_chunks_release(reader->view, (RfsRange){end, reader->fetched}, false);
    reader->fetched = end;
    return held - rfs_reader_held(reader);
}

void rfs_readers_refresh(GPtrArray *readers, int64_t now)
{
    for (unsigned i = readers->len; i--;) {
        RfsFollowed *followed = readers->pdata[i];
        RfsReader *reader = &followed->reader;

        if (followed->fill && rfs_fill_is_over(followed->fill))
            g_clear_pointer(&followed->fill, rfs_fill_unref);
        reader->filling_at = followed->fill ? rfs_fill_advanced_at(followed->fill) : 0;
        if (followed->reads.length)
            reader->heard_at = now;
        if (followed->fill)
            rfs_fill_keep_alive(followed->fill, reader->heard_at);
        if (now > forgotten_at(followed))
            g_ptr_array_remove_index_fast(readers, i);
    }
}
