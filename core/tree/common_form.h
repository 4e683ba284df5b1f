/* Whether a key's tensors make one array. The shards that a view has records in decide this. If the
 * statistics do not settle it, the form of each of their records is read once. Records that are
 * damaged or do not fit the type are ignored. */
#pragma once

#include "tree/file.h"

/* Each sets the file's form, or fails with RFS_ERROR_PATH and the reason. */
RFS_MUST_USE bool rfs_find_stacked_form(RfsFile *file, GError **error);
RFS_MUST_USE bool rfs_find_row_form(RfsFile *file, GError **error);

/* For arrays/: how many numbers each sound record has, or 0 unless that is one count for all. */
RFS_MUST_USE bool rfs_find_array_length(RfsView *view, const RfsKey *key, uint32_t *length,
                                        GError **error);

/* The same, if the statistics of the whole collection show it. */
uint32_t rfs_known_array_length(const RfsCollection *collection, const RfsKey *key);
