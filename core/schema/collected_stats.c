#include "schema/collected_stats.h"

#include "column/page_merge.h"
#include "schema/old_indexes.h"

#define KEY_ID_SIZE 8

static RfsBlock *load_keys(void *stats, RfsShard *shard, GError **error)
{
    return rfs_saved_only_page(&shard->index, RFS_SECTION_STATS, error);
}

static bool add_keys(void *stats, RfsBytes page)
{
    return rfs_stats_merge(stats, page);
}

static void put_keys(GString *out, const void *stats)
{
    rfs_put_stats(out, stats);
}

static RfsBlock *load_values(void *stats, RfsShard *shard, GError **error)
{
    return rfs_saved_only_page(&shard->index, RFS_SECTION_VALUE_STATS, error);
}

static bool add_values(void *stats, RfsBytes page)
{
    RfsParser parser = {page};

    rfs_take(&parser, KEY_ID_SIZE);
    return !parser.failed && rfs_stats_merge_values(stats, parser.rest);
}

static void put_values(GString *out, const void *stats)
{
    rfs_put64(out, 0);
    rfs_put_value_stats(out, stats);
}

RfsCollectedStats rfs_collect_stats(RfsContext *context, const GPtrArray *shards, GError **error)
{
    g_autoptr(RfsStats) stats = rfs_stats_new();
    RfsPageMerge of_keys = {"keys", {0}, load_keys, add_keys, put_keys, stats};
    RfsPageMerge of_values = {"values", {0}, load_values, add_values, put_values, stats};

    if (!rfs_merge_pages(context, shards, &of_keys, error))
        return (RfsCollectedStats){0};

    g_autoptr(GPtrArray) keys = rfs_stats_keys(stats);
    if (!keys)
        return (RfsCollectedStats){g_steal_pointer(&stats)};

    g_autoptr(GPtrArray) current = rfs_upgrade_indexes(context, shards, keys, error);
    if (!current || !rfs_merge_pages(context, current, &of_values, error))
        return (RfsCollectedStats){0};
    return (RfsCollectedStats){g_steal_pointer(&stats), current->len == shards->len};
}
