#include "view/walk.h"

#include "base/cancel.h"
#include "collection/pinned_index.h"
#include "shard/deferral.h"
#include "view/gather.h"
#include "view/grouping.h"

/* A shorter walk leaves it to the column to decide what is worth building. */
#define LONG_WALK 1000

void rfs_walk_clear(RfsWalk *walk)
{
    for (size_t i = 0; i < G_N_ELEMENTS(walk->cursors); i++)
        rfs_cursor_clear(&walk->cursors[i]);
    g_clear_pointer(&walk->pinned_index, rfs_block_unref);
    g_clear_pointer(&walk->stretch, rfs_block_unref);
}

bool rfs_walk_number(RfsWalk *walk, uint64_t position, uint64_t *number, GError **error)
{
    if (position - walk->first >= walk->count) {
        if (walk->count && !rfs_keep_going(error))
            return false;
        walk->first = position;
        walk->count = MIN(G_N_ELEMENTS(walk->numbers), walk->end - position);
        for (uint64_t i = 0; i < walk->count; i++)
            walk->numbers[i] = position + i;
        rfs_count(walk->view->collection->context, RFS_COUNTER_POSITIONS_WALKED,
                  (int64_t)walk->count);
        if (!rfs_view_map(walk->view, walk->ancestor, walk->numbers, walk->count, error)) {
            walk->count = 0;
            return false;
        }
    }
    *number = walk->numbers[position - walk->first];
    return true;
}

/* Whether each record's page would have to be loaded. A group keeps to a few pages at a time. */
static bool outruns_cache(const RfsView *view)
{
    return !view->is_ascending && !view->grouping && !rfs_index_can_be_pinned(view->collection);
}

static bool locate_in_stretch(RfsWalk *walk, uint64_t position, RfsRecord *record)
{
    if (rfs_stretch_locate(walk->stretch, position, record, walk->cells))
        return true;
    if (position - walk->first < walk->count || !outruns_cache(walk->view))
        return false;
    if (walk->cells)
        walk->cells->given = (RfsGivenCell){0};
    g_clear_pointer(&walk->stretch, rfs_block_unref);
    walk->stretch = rfs_gathered_stretch(walk->view, walk->column, position,
                                         MIN(G_N_ELEMENTS(walk->numbers), walk->end - position));
    return rfs_stretch_locate(walk->stretch, position, record, walk->cells);
}

static void open_batch_soon(const RfsWalk *walk, uint64_t position)
{
    for (uint64_t i = position - walk->first; i < walk->count; i++)
        rfs_shard_open_soon(rfs_collection_shard_of(walk->view->collection, walk->numbers[i]));
}

/* For a record whose shard is not open. The others that the walk will need are opened meanwhile.
 * Reading ahead does not wait for a shard to be indexed. It only sets that off, and only where the
 * view goes through a few shards at a time. */
static bool meet_closed_shard(const RfsWalk *walk, uint64_t position, GError **error)
{
    RfsView *view = walk->view;
    const RfsCancel *cancel = rfs_cancel_get();

    if (!view->collection->is_lazy || !cancel || !cancel->is_speculative) {
        open_batch_soon(walk, position);
        return true;
    }
    if (view->is_ascending || (view->grouping && !rfs_even_groups(view->grouping).length)) {
        g_auto(RfsWalk) ahead = rfs_walk(view, view->is_ascending ? position + 1 : view->count);

        if (rfs_walk_number(&ahead, position, &(uint64_t){0}, NULL))
            open_batch_soon(&ahead, position);
    }
    return rfs_fail(error, RFS_ERROR_CANCELLED, "its shard has not been indexed yet");
}

bool rfs_walk_record(RfsWalk *walk, uint64_t position, RfsRecord *record, GError **error)
{
    const RfsCollection *collection = walk->view->collection;
    const size_t lead = G_N_ELEMENTS(walk->cursors);
    RfsCursor *cursor = &walk->cursors[walk->view->is_ascending ? 0 : position % lead];
    uint64_t number;

    if (!walk->view->is_ascending && locate_in_stretch(walk, position, record))
        return position % G_N_ELEMENTS(walk->numbers) || rfs_keep_going(error);
    if (!rfs_walk_number(walk, position, &number, error))
        return false;
    if (collection->deferral && !rfs_shard_is_open(rfs_collection_shard_of(collection, number)) &&
        !meet_closed_shard(walk, position, error))
        return false;
    if (!rfs_collection_locate(collection, number, cursor, record, error))
        return false;
    if (walk->view->is_ascending || position + lead - walk->first >= walk->count)
        return true;
    if (position == walk->first && !walk->pinned_index)
        walk->pinned_index = rfs_pinned_index(collection);
    rfs_collection_prefetch(collection, walk->pinned_index,
                            walk->numbers[position + lead - walk->first], cursor);
    return true;
}

bool rfs_walk_frame(RfsWalk *walk, uint64_t position, RfsSlice *slice, GError **error)
{
    RfsRecord record;

    if (!rfs_walk_record(walk, position, &record, error))
        return false;
    *slice = rfs_whole_frame(&record, position, NULL);
    return true;
}

static bool locate(RfsRecordIterator *records, uint64_t position, RfsSlice *slice, GError **error)
{
    return rfs_walk_frame(records->data, position, slice, error);
}

RfsRecordIterator rfs_records_of_walk(RfsWalk *walk, uint64_t first)
{
    return (RfsRecordIterator){{first, walk->end}, locate, walk};
}

bool rfs_walk_prepare(RfsView *view, uint64_t first, uint64_t end, RfsColumn *column,
                      GError **error)
{
    const RfsCollection *collection = view->collection;

    if (end - first < LONG_WALK)
        return true;
    if (end - first == view->count && rfs_view_is_whole(view))
        return rfs_column_prepare_all(column, collection->shards, error);

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) shards = g_ptr_array_new();
    g_auto(RfsWalk) walk = rfs_walk(view, end);
    for (uint64_t number; first < end && g_hash_table_size(seen) < collection->shards->len;
         first++) {
        if (!rfs_walk_number(&walk, first, &number, error))
            return false;
        RfsShard *shard = rfs_collection_shard_of(collection, number);
        if (g_hash_table_add(seen, shard))
            g_ptr_array_add(shards, shard);
    }
    return rfs_column_prepare_all(column, shards, error);
}
