/* Indexes from earlier releases. Version 2 is read as it is. Version 1 lacks the sections from
 * RFS_FIRST_LATER_SECTION on, and getting those takes a pass over its shard. */
#pragma once

#include "column/key_stats.h"
#include "shard/shard.h"

/* Whether an index before version 3 has missed that the records are TensorProtos. It looks at the
 * first record, unless that would take a download. */
bool rfs_index_misses_tensors(RfsShard *shard);

/* Upgrades the indexes if that could change what is shown of these RfsKeyStats. Returns the shards
 * whose indexes then have all sections. */
GPtrArray *rfs_upgrade_indexes(RfsContext *context, const GPtrArray *shards, const GPtrArray *keys,
                               GError **error);
