/* The statistics of some shards, added up. */
#pragma once

#include "base/context.h"
#include "column/key_stats.h"

typedef struct {
    RfsStats *stats; /* NULL after a failure */
    bool is_whole;   /* no index was left without its statistics of values */
} RfsCollectedStats;

/* Shards that were declared must be open. It upgrades indexes that lack what it needs. */
RfsCollectedStats rfs_collect_stats(RfsContext *context, const GPtrArray *shards, GError **error);
