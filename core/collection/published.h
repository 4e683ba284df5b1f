/* A collection whose manifest is published, or is about to be. */
#pragma once

#include "collection/collection.h"

/* For a collection that has its discoveries. It fails if none of them is published. A folder that
 * has only some of a split's published shards makes it incomplete. */
RFS_MUST_USE bool rfs_check_published(RfsCollection *collection, GError **error);

/* Tells the manifest which shards are being published. */
void rfs_note_published(const RfsCollection *collection);

/* From then on, each shard is compared with the published one before its index is first used. */
void rfs_defer_published(RfsCollection *collection);
