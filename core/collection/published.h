/* A collection whose manifest is published, or is about to be. */
#pragma once

#include "collection/collection.h"

/* For a collection that has its discoveries. It says which of the published shards are not among
 * them, and fails if none is. */
RFS_MUST_USE bool rfs_check_published(const RfsCollection *collection, GError **error);

/* Tells the manifest which shards are being published. */
void rfs_note_published(const RfsCollection *collection);

/* From then on, each shard is compared with the published one before its index is first used. */
void rfs_defer_published(RfsCollection *collection);
