#include "read/regions.h"

#include "read/chunk.h"
#include "view/grouping.h"

static bool describe_group(RfsView *view, uint64_t index, RfsRegionRun *region, GError **error)
{
    g_autoptr(GPtrArray) shards = g_ptr_array_new();
    uint64_t count = 0;
    RfsRange positions;

    if (!rfs_group_describe(view, index, &positions, shards, error))
        return false;
    *region = (RfsRegionRun){positions.start, .number = index};
    for (unsigned i = 0; i < shards->len; i++) {
        const RfsShard *shard = shards->pdata[i];
        region->source_bytes += shard->size;
        region->shards += rfs_mix(shard->number);
        count += shard->count;
    }
    region->frame_size = rfs_divide_up(region->source_bytes, MAX(count, 1));
    return true;
}

/* Its records lie between the first and the last of the nearest ancestor that is in order. */
static bool describe_whole(RfsView *view, RfsRegionRun *region, GError **error)
{
    const RfsCollection *collection = view->collection;

    while (!view->is_ascending)
        view = view->parent;

    uint64_t ends[] = {0, view->count - 1};
    if (!rfs_view_map(view, NULL, ends, 2, error))
        return false;
    region->source_bytes = (ends[1] - ends[0] + 1) * rfs_collection_frame_size(collection);
    region->shards = (uint64_t)rfs_collection_shard_of(collection, ends[0])->number << 32 |
                     rfs_collection_shard_of(collection, ends[1])->number;
    return true;
}

static bool describe_shard_groups(RfsView *view, GArray *runs, GError **error)
{
    uint64_t count;

    if (!rfs_group_count(view, &count, error))
        return false;
    g_array_set_size(runs, (unsigned)count);
    for (uint64_t i = 0; i < count; i++)
        if (!describe_group(view, i, &g_array_index(runs, RfsRegionRun, i), error))
            return false;
    return true;
}

/* A region has enough groups to keep the storage busy. The one with the short block ends a run. */
static bool describe_block_groups(RfsView *view, GArray *runs, GError **error)
{
    RfsEvenGroups even = rfs_even_groups(view);
    uint64_t frame_size = rfs_collection_frame_size(view->collection), count;
    uint64_t least = rfs_context_prefetch(view->collection->context) / 2;
    uint64_t joined = MAX(least / (frame_size + RFS_RECORD_OVERHEAD) / even.length, 1);
    uint64_t length = joined * even.length, numbers[] = {0, even.short_group / joined + 1};

    if (!rfs_group_count(view, &count, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers) && numbers[i] * joined < count; i++) {
        RfsRange first;
        if (!rfs_group_describe(view, numbers[i] * joined, &first, NULL, error))
            return false;

        RfsRegionRun run = {first.start, length * frame_size, rfs_mix(view->owner) + numbers[i],
                            frame_size,  numbers[i],          length};
        g_array_append_val(runs, run);
    }
    return true;
}

static bool describe_runs(RfsView *view, GArray *runs, GError **error)
{
    if (!rfs_view_is_grouping(view))
        return describe_whole(view, (RfsRegionRun *)g_array_set_size(runs, 1)->data, error);
    if (rfs_even_groups(view).length)
        return describe_block_groups(view, runs, error);
    return describe_shard_groups(view, runs, error);
}

static RfsBlock *describe(void *data, GError **error)
{
    RfsView *view = data;
    g_autoptr(GArray) runs = g_array_new(false, true, sizeof(RfsRegionRun));

    if (!describe_runs(view, runs, error))
        return NULL;
    g_array_append_vals(runs, &(RfsRegionRun){view->count}, 1);

    RfsBytes table = rfs_bytes(runs->data, runs->len * sizeof(RfsRegionRun));
    if (!rfs_cache_check_table(rfs_view_cache(view), table.size, "this grouping", error))
        return NULL;
    return rfs_block_new_copy(rfs_view_cache(view), table, error);
}

RfsBlock *rfs_view_regions(RfsView *view, GError **error)
{
    static const RfsBlockKind kind = {describe};
    return rfs_view_table(view, &kind, error);
}
