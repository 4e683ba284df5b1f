/* Adding up one saved page of each shard that holds Examples. */
#pragma once

#include "shard/shard.h"

typedef struct {
    const char *what; /* with `key`, it names the sum in the manifest */
    RfsBytes key;

    /* Called for several shards at once. */
    RfsBlock *(*load)(void *data, RfsShard *shard, GError **error);

    /* Called for one page at a time, in no fixed order. Fails if the page is malformed. */
    bool (*add)(void *data, RfsBytes page);

    /* Appends the sum as one such page. */
    void (*put)(GString *out, const void *data);
    void *data;
} RfsPageMerge;

/* Shards that were declared must be open. */
RFS_MUST_USE bool rfs_merge_pages(const RfsContext *context, const GPtrArray *shards,
                                  const RfsPageMerge *merge, GError **error);
