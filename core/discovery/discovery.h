/* Deciding which of the files in the sources are shards. */
#pragma once

#include "discovery/candidates.h"
#include "shard/shard.h"

typedef struct {
    RfsShardFile file;
    RfsProvenance from;
    const char *split; /* interned, or NULL */
} RfsDiscovery;

typedef struct {
    RfsSourcePool *pool;
    RfsIndexFolder *index_folder;
    const RfsContainer *container;

    /* May be NULL. It is shown the shards one by one, and once it sets `*is_enough`, no later file
     * is looked at. */
    bool (*on_shard)(void *data, const RfsDiscovery *found, bool *is_enough, GError **error);

    /* May be NULL. Asked of a whole TFDS data set that need not be indexed at the start. If it
     * agrees, the shards are RFS_PRESUMED, and are not looked at. */
    bool (*may_defer)(void *data, const char *folder);
    void *data;
} RfsDiscoveryRequest;

/* Returns an array of RfsDiscovery in collection order, which owns their sources. Every one of
 * `sources` that is reached must yield a shard. What is missing goes into `notes`. */
GArray *rfs_discover_shards(const RfsDiscoveryRequest *request, char *const *sources,
                            RfsNotes *notes, GError **error);
