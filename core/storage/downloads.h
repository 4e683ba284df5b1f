/* The remote files that were last read from front to back, so that the reads which follow the
 * indexing of a shard need no second download.
 *
 * They lie end to end in a ring, which is a file with no name. Each new one overwrites the oldest.
 * What cannot be kept or read back is just downloaded again. Thread-safe. */
#pragma once

#include "storage/source.h"

/* NULL if the file cannot be made in `folder`. It takes at most half of the free room there. */
RfsDownloads *rfs_downloads_new(const char *folder, uint64_t capacity);
void rfs_downloads_free(RfsDownloads *downloads);

/* Makes room for a source that no other thread uses yet, unless it is too large. */
void rfs_downloads_reserve(RfsDownloads *downloads, RfsSource *source);

/* Keeps these bytes of a source if it has room, and they follow those that it has. */
void rfs_keep_download(RfsSource *source, uint64_t offset, RfsBytes bytes);

/* Returns whether it has filled all the extents, which are sorted. */
bool rfs_read_kept_download(RfsSource *source, const RfsExtent *extents, size_t count);
