#include "view/view_shards.h"

#include "view/grouping.h"

uint64_t *rfs_view_count_by_shard(RfsView *view, GError **error)
{
    const RfsCollection *collection = view->collection;
    size_t count = collection->shards->len + 1;
    g_autofree uint64_t *below = g_new(uint64_t, count);

    return rfs_view_count(view, &(uint64_t){0}, error) &&
                   rfs_view_rank(view, collection->first_records, count, below, error)
               ? g_steal_pointer(&below)
               : NULL;
}

GPtrArray *rfs_view_shards(RfsView *view, GError **error)
{
    g_autofree uint64_t *below = rfs_view_count_by_shard(view, error);
    GPtrArray *shards = below ? g_ptr_array_new() : NULL;

    for (unsigned i = 0; shards && i < view->collection->shards->len; i++)
        if (below[i] < below[i + 1])
            g_ptr_array_add(shards, rfs_collection_shard(view->collection, i));
    return shards;
}

RfsStats *rfs_view_stats(RfsView *view, GError **error)
{
    g_autoptr(GPtrArray) shards = rfs_view_shards(view, error);

    return shards && rfs_collection_index(view->collection, shards, error)
               ? rfs_collect_stats(view->collection->context, shards, error).stats
               : NULL;
}

static void add_run(GArray *runs, uint64_t start, uint64_t count, RfsShard *const *shards,
                    size_t shard_count)
{
    RfsShardRun run = {start};
    bool is_plain = true;

    for (size_t i = 0; i < shard_count; i++) {
        run.size += shards[i]->size;
        count -= shards[i]->count;
        is_plain &= !shards[i]->compression;
    }
    run.size = is_plain && !count ? run.size : 0;
    g_array_append_val(runs, run);
}

static bool add_runs_of_shards(RfsView *view, GArray *runs, GError **error)
{
    g_autofree uint64_t *below = rfs_view_count_by_shard(view, error);
    const GPtrArray *shards = view->collection->shards;

    for (unsigned i = 0; below && i < shards->len; i++)
        if (below[i] < below[i + 1])
            add_run(runs, below[i], below[i + 1] - below[i], (RfsShard **)&shards->pdata[i], 1);
    return below;
}

/* Whether the view is some positions of a grouping of shards, none of them twice. */
static bool follows_shard_groups(const RfsView *view)
{
    const RfsView *grouping = view->grouping;

    if (!grouping || rfs_even_groups(grouping).length || !grouping->parent->is_ascending)
        return false;
    while (view != grouping && view->type->keeps_order)
        view = view->parent;
    return view == grouping;
}

static bool add_runs_of_groups(RfsView *view, GArray *runs, GError **error)
{
    uint64_t ends[] = {0, view->count - 1}, group_count;

    if (!rfs_view_map(view, view->grouping, ends, 2, error) ||
        !rfs_group_count(view->grouping, &group_count, error))
        return false;
    for (uint64_t i = 0; ends[1] - ends[0] == view->count - 1 && i < group_count; i++) {
        g_autoptr(GPtrArray) shards = g_ptr_array_new();
        RfsRange group;

        if (!rfs_group_describe(view->grouping, i, &group, shards, error))
            return false;
        group = (RfsRange){MAX(group.start, ends[0]), MIN(group.end, ends[1] + 1)};
        if (group.start < group.end)
            add_run(runs, group.start - ends[0], group.end - group.start,
                    (RfsShard **)shards->pdata, shards->len);
    }
    return true;
}

GArray *rfs_view_shard_runs(RfsView *view, GError **error)
{
    g_autoptr(GArray) runs = g_array_new(false, true, sizeof(RfsShardRun));

    if (view->is_ascending
            ? !add_runs_of_shards(view, runs, error)
            : view->count && follows_shard_groups(view) && !add_runs_of_groups(view, runs, error))
        return NULL;
    g_array_set_size(runs, MAX(runs->len, 1));
    return g_array_append_vals(g_steal_pointer(&runs), &(RfsShardRun){view->count}, 1);
}
