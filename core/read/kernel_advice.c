#include "read/kernel_advice.h"

#include "shard/deferral.h"
#include "view/walk.h"

/* Advice does not wait for a shard to be indexed. In order it sets that off, which reads the shard.
 * Advice on one byte tells whether the storage takes any. */
static bool advise_closed(const RfsView *view, RfsShard *shard)
{
    if (view->is_ascending)
        rfs_shard_open_soon(shard);
    return rfs_source_advise(shard->source, 0, 1);
}

/* Records that follow each other in a shard are advised together. */
static bool advise_run(RfsView *view, RfsRange positions, RfsCursor *cursor)
{
    uint64_t numbers[] = {positions.start, positions.end - 1},
             count = positions.end - positions.start, middle = positions.start + count / 2;
    RfsRecord first, last;

    if (!rfs_view_map(view, NULL, numbers, 2, NULL))
        return false;

    RfsShard *shard = rfs_collection_shard_of(view->collection, numbers[0]);
    if (shard->compression || shard->parent)
        return false;
    if (shard != rfs_collection_shard_of(view->collection, numbers[1]) ||
        numbers[1] - numbers[0] != count - 1)
        return advise_run(view, (RfsRange){positions.start, middle}, cursor) &&
               advise_run(view, (RfsRange){middle, positions.end}, cursor);
    if (!rfs_shard_is_open(shard))
        return advise_closed(view, shard);
    return rfs_collection_locate(view->collection, numbers[0], cursor, &first, NULL) &&
           rfs_collection_locate(view->collection, numbers[1], cursor, &last, NULL) &&
           rfs_source_advise(shard->source, first.offset,
                             last.offset + last.frame_size - first.offset);
}

bool rfs_advise_kernel(const RfsWindow *window)
{
    uint64_t start = window->positions.start;
    g_auto(RfsCursor) cursor = {0};

    while (start < window->positions.end) {
        uint64_t end = MIN(rfs_stride_run_end(window->stride, start), window->positions.end);

        if (!advise_run(window->view, (RfsRange){start, end}, &cursor))
            return false;
        start = rfs_stride_next(window->stride, end);
    }
    return true;
}
