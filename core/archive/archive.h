/* A tar or zip archive, as the folder that it holds.
 *
 * A member is a range of the archive. That of a compressed tar is a range of its inflated bytes,
 * which are read through seek points like those of a gzip shard. A deflated member of a zip is a
 * compressed shard of its own.
 *
 * Where damage hides members, a *lost* member stands in for them. It counts as a shard with one
 * damaged record, so that nothing goes missing unnoticed. Once open, an archive is thread-safe. */
#pragma once

#include "archive/saved_entries.h"
#include "base/notes.h"

typedef struct RfsArchive RfsArchive;

/* It takes the file's source, even if it fails. */
RfsArchive *rfs_archive_open(RfsArchiveFile file, RfsIndexFolder *index_folder, GError **error);

/* Opens the first few MiB as an archive that is cut there, to see what it holds. It only borrows
 * the file's source. */
RfsArchive *rfs_archive_open_front(RfsArchiveFile file, RfsIndexFolder *index_folder,
                                   GError **error);

void rfs_archive_free(RfsArchive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsArchive, rfs_archive_free)

/* Hands it over to its pool, where neighbours.h finds its files, and warns of what is odd about it.
 * Returns the archive to use, which is another if the pool had one at that path. Not thread-safe.
 */
RfsArchive *rfs_archive_publish(RfsArchive *archive, RfsNotes *notes);

/* Those of its files, each ARCHIVE/MEMBER, sorted by their bytes. */
const GPtrArray *rfs_archive_paths(const RfsArchive *archive);

/* Whether it is a compressed tar, all of which was read to list it. */
bool rfs_archive_is_compressed(const RfsArchive *archive);

/* Where the member at one of those paths lies. It is for putting reads in order. */
uint64_t rfs_archive_offset_of(const RfsArchive *archive, const char *path);

#define RFS_DANGLING_LINK "a link to no file in the archive"

/* Sets `*source` for one of those paths. If the member is of a kind that is not read, it sets
 * `*obstacle` to what that is instead: "an encrypted member". */
RFS_MUST_USE bool rfs_archive_open_member(RfsArchive *archive, const char *path, RfsSource **source,
                                          const char **obstacle, GError **error);
