/* A collection is *declared* if metadata gives the counts of its shards and the bounds of its keys.
 * Its meaning then comes from those, and is the same whichever shards have been read. So it can be
 * *lazy*: each shard is indexed when it is first needed, and is refused if it differs. */
#pragma once

#include "collection/collection.h"

/* Takes the bounds from the features.json in `folder`. Returns whether it gives them. */
bool rfs_load_bounds(RfsCollection *collection, const char *folder);

/* The same for a collection that has been indexed, if it is a whole TFDS data set. */
void rfs_find_bounds(RfsCollection *collection);

/* For a collection that has its discoveries. If they are presumed, or if the options ask for it and
 * footers give their counts, this makes it lazy and gives it its shards. */
RFS_MUST_USE bool rfs_defer_shards(RfsCollection *collection, GError **error);

/* Those that the schema is made from. The bounds are dropped if the indexes contradict them. */
RfsCollectedStats rfs_collection_stats(RfsCollection *collection, GError **error);

/* The shards whose labels count for the classes: all, or for a lazy collection only the one that
 * stands in for its metadata, if any. */
GPtrArray *rfs_surveyed_shards(const RfsCollection *collection);
