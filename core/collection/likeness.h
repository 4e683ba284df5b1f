/* Digests that tell whether two collections, perhaps on two machines, give the same records in the
 * same form. They leave out where the shards are, and their times. */
#pragma once

#include "collection/collection.h"

/* Of the counts, the splits, the types and the sets. */
RfsDigest rfs_outline_digest(const RfsCollection *collection);

/* Of all records. A lazy collection has none. */
RfsDigest rfs_records_digest(const RfsCollection *collection);

/* Of the shards' sizes and the ends of a few of them, which it reads. */
RFS_MUST_USE bool rfs_sample_digest(const RfsCollection *collection, RfsDigest *digest,
                                    GError **error);
