/* Files that hold records and yet are no part of the data, which shows only once they are indexed:
 * copies of shards, and side files such as TF-Agents' .spec. Files that the user names are never
 * taken for such, and neither are those of different searches. */
#pragma once

#include "discovery/discovery.h"

/* Takes them out. `shards` are those of `discoveries`, and are numbered again. It fails for a file
 * that is named as a shard plus a suffix, and has other records than that shard. */
RFS_MUST_USE bool rfs_drop_leftovers(GArray *discoveries, GPtrArray *shards, RfsNotes *notes,
                                     GError **error);

/* A table of the shards that were found so far, for the function below. */
GHashTable *rfs_stems_new(void);

/* If the file is named as one of those plus a suffix, returns what was added with that one.
 * Otherwise it adds the file with `value`, and returns NULL. */
void *rfs_stems_find_or_add(GHashTable *stems, const RfsDiscovery *file, void *value);
