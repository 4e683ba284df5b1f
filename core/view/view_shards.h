/* What a view needs of the shards that it has records in, and of no others. */
#pragma once

#include "view/view.h"

/* For each shard, how many of the view's records lie in those before it; and then the count. */
uint64_t *rfs_view_count_by_shard(RfsView *view, GError **error);

/* Those shards, in the collection's order. */
GPtrArray *rfs_view_shards(RfsView *view, GError **error);

/* The statistics of all their records, as they were counted. */
RfsStats *rfs_view_stats(RfsView *view, GError **error);

/* Some positions that end where the next run starts. */
typedef struct {
    uint64_t start;
    uint64_t size; /* of their frames, if they are all those of some plain shards; else 0 */
} RfsShardRun;

/* Cuts a counted view at the bounds of its shards or groups of shards. It is one run if it has no
 * such order. The array ends with a run that starts at the count. It opens no shard. */
GArray *rfs_view_shard_runs(RfsView *view, GError **error);
