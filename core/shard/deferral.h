/* Shards that are opened only when they are first needed.
 *
 * Opening one may download and index all of it. So that runs on a thread of its own, where it is
 * shared by all who wait for it, and goes on if they leave. Thread-safe. */
#pragma once

#include "shard/shard.h"

/* It may use the shard as if that were open. RFS_ERROR_SOURCE refuses the shard for good. After any
 * other error, the next reader tries again. */
typedef bool (*RfsShardOpener)(void *data, RfsShard *shard, RfsProgress *progress, GError **error);

/* Defers all of `shards`, which are borrowed, and which no other thread uses yet. */
RfsDeferral *rfs_deferral_new(RfsContext *context, const GPtrArray *shards, RfsShardOpener open,
                              void *data);

/* Calls off what is under way, and waits for it to end. */
void rfs_deferral_free(RfsDeferral *deferral);

/* The functions below take any shard. A derived one is open if its parent is. */

bool rfs_shard_is_open(const RfsShard *shard);
RFS_MUST_USE bool rfs_shard_open(RfsShard *shard, GError **error);

/* Begins to open it, unless all threads for that are busy. */
void rfs_shard_open_soon(RfsShard *shard);

/* Opens them side by side. */
RFS_MUST_USE bool rfs_shards_open(const GPtrArray *shards, GError **error);

/* For a shard that turns out not to be the one that its published index describes. */
void rfs_shard_refuse_as_other(RfsShard *shard);
bool rfs_fail_as_other_shard(const RfsShard *shard, GError **error);
