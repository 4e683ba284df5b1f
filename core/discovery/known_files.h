/* What the manifest knows of the files in the sources, so that they need no look. */
#pragma once

#include "discovery/findings.h"

/* The size of the start that the candidates' paths lack in the manifest. It is 0 unless that is or
 * will be published. */
size_t rfs_find_known_root(RfsIndexFolder *index_folder, const GArray *candidates);

/* For a finding that has its source. Returns whether it now has all that probing would give. If it
 * has not, tell the manifest afterwards. */
bool rfs_recall_file(RfsIndexFolder *index_folder, size_t root_size, RfsFinding *finding);
void rfs_note_file(RfsIndexFolder *index_folder, size_t root_size, const RfsFinding *finding);
