/* The one pass over an archive, and the saved file that spares later runs from it. That has the
 * entries, and for a compressed tar the seek points too, in the section where an index has them. */
#pragma once

#include "archive/entry_list.h"
#include "shard/shard.h"

typedef struct {
    RfsSource *source;
    RfsFormat format;
    RfsCompression compression;
    RfsDigest sample; /* as in RfsShardFile */
} RfsArchiveFile;

/* Opens or builds `saved`, which borrows `file`, and fills `list` from it. */
RFS_MUST_USE bool rfs_load_entries(RfsArchiveFile *file, RfsIndexFolder *index_folder,
                                   RfsSaved *saved, RfsEntryList *list, GError **error);
