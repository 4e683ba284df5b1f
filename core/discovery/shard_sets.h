/* Shards that belong together by their names and folders. Each takes an array of RfsDiscovery. */
#pragma once

#include "discovery/discovery.h"

/* Notes the members that a -N-of-M set lacks. `paths` are those of all files
 * that the sources have, since one that is left out on purpose is not missing. */
void rfs_check_sets(const GArray *discoveries, const GPtrArray *paths, RfsNotes *notes);

/* Fails if one search has found a split in two versions or configurations of a TFDS data set. */
RFS_MUST_USE bool rfs_check_editions(const GArray *discoveries, GError **error);
