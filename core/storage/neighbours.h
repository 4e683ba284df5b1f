/* Small files beside shards, near, far or in an archive. Each takes a path or a URL. */
#pragma once

#include "storage/source.h"

/* The names in a folder. It is empty if that cannot be listed; a server that fails to is worth a
 * message. */
GPtrArray *rfs_names_in(RfsSourcePool *pool, const char *folder);

/* The object at a URL, by a listing of its folder. NULL if there is none. */
RfsObject *rfs_find_object(RfsSourcePool *pool, const char *url);

bool rfs_is_file(RfsSourcePool *pool, const char *path);

/* rfs_read_text() for a file that describes data, which is refused past the limit for such. */
char *rfs_read_side_file(RfsSourcePool *pool, const char *path, GError **error);

/* Data can be read without its side files, but then means something else. So an *outage*, in which
 * a disk or a server fails to answer, must not pass for a file that is absent or broken. Whoever
 * acts on the functions above takes the count before, and checks it after. */
unsigned rfs_outage_count(RfsSourcePool *pool);
RFS_MUST_USE bool rfs_check_no_outage(RfsSourcePool *pool, unsigned count_before, GError **error);

/* The files inside a file: the start of an archive's own struct. */
typedef struct RfsInnerFolder {
    const char *path;
    GHashTable *files; /* by their whole paths, at any depth */
    GString *(*read)(struct RfsInnerFolder *folder, const char *path, GError **error);
    void (*free)(struct RfsInnerFolder *folder);
} RfsInnerFolder;

/* From then on, the functions above look there for all that is below its path. If the pool has one
 * at that path, this frees `folder` and returns that. Not thread-safe. */
RfsInnerFolder *rfs_add_inner_folder(RfsSourcePool *pool, RfsInnerFolder *folder);
