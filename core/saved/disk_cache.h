/* The --cache-dir folder: inflated spans and blocks of remote shards, a file each, which later
 * mounts and other processes share.
 *
 * Nothing here is trusted or synced. Records that come from it are verified like any others, and a
 * span that fails is discarded. To make room it removes the oldest spans of shards that this
 * process has not used. If there are none it takes no more, which serves repeated passes best.
 * Thread-safe. */
#pragma once

#include "base/digest.h"
#include "storage/source.h"

typedef struct RfsDiskCache RfsDiskCache;

RfsDiskCache *rfs_disk_cache_new(const char *folder, uint64_t capacity);
void rfs_disk_cache_free(RfsDiskCache *cache);
const char *rfs_disk_cache_folder(const RfsDiskCache *cache);

typedef struct {
    const RfsDigest *shard; /* the name of its index */
    uint64_t start;         /* in the inflated bytes */
} RfsSpanName;

/* Returns a descriptor, or -1 if it is not there. */
int rfs_disk_cache_open(RfsDiskCache *cache, RfsSpanName name, const RfsSource *source);

/* The file will be no more readable than `source`. The first failure is logged and ends all
 * storing. */
void rfs_disk_cache_store(RfsDiskCache *cache, RfsSpanName name, RfsBytes span,
                          const RfsSource *source);

/* Removes a damaged span. If it cannot be removed, the whole folder is no longer used. */
void rfs_disk_cache_discard(RfsDiskCache *cache, RfsSpanName name);
