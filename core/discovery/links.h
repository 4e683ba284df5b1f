/* Links to files that a search has found anyway. */
#pragma once

#include "discovery/candidates.h"

/* Of the local candidates from `first` on, keeps one for each file that links lead to. It prefers a
 * path that names a split, and then one that is no link. */
void rfs_skip_links_to_candidates(GArray *candidates, unsigned first, RfsNotes *notes);
