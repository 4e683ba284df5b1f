#pragma once

#include "collection/collection.h"

/* Finds a new collection's shards, and opens every `parts`th from number `part` on, indexing those
 * that need it, unless the collection can be lazy. */
RFS_MUST_USE bool rfs_index_sources(RfsCollection *collection, char *const *sources, uint64_t part,
                                    uint64_t parts, GError **error);

/* A shard with no index yet, and the two ways to give it one. The first returns false if none was
 * saved. */
RfsShard *rfs_collection_new_shard(const RfsCollection *collection, const RfsShardFile *file,
                                   size_t number);
bool rfs_find_index(RfsShard *shard, const RfsShardFile *file);
RFS_MUST_USE bool rfs_build_index(RfsShard *shard, const RfsShardFile *file, RfsProgress *progress,
                                  GError **error);

/* Fails if its notes so far say that records are missing, and the options do not allow that. */
RFS_MUST_USE bool rfs_check_complete(const RfsCollection *collection, GError **error);
