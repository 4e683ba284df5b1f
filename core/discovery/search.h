/* What the searches of folders and of URLs share. */
#pragma once

#include "discovery/candidates.h"

#define RFS_WILDCARDS "*?[{"

typedef struct {
    GArray *candidates;
    char *const *exclude;
    const char *joined_name;
    const GPtrArray *own_mounts;
    RfsCatalogue *catalogue;
    RfsNotes *notes;
    RfsProvenance from; /* of the files that are being added */

    /* For a search of local folders. */
    GHashTable *visited; /* a set of folders, by device and inode */
    GPtrArray *links;    /* to folders, which wait until the others have been visited */
} RfsSearch;

#define RFS_EXCLUDED "excluded"

/* `object` is NULL for a local file. */
RFS_MUST_USE bool rfs_search_add(RfsSearch *search, const char *path, RfsObject *object,
                                 bool is_named, GError **error);

/* Whether the glob matches the whole path, or any number of its last components. */
bool rfs_path_matches(const char *glob, const char *path);

/* Whether an --exclude does. `exclude` may be NULL. */
bool rfs_is_excluded(char *const *exclude, const char *path);

/* Why a search does not go into a folder that it has come upon, judging by its name; or NULL. */
const char *rfs_search_reason_to_pass(const RfsSearch *search, const char *folder);

/* For a file in a flat list of paths. Each folder of its path that ends after `from` was come upon
 * by the search. `passed` is a set of those that it has stayed out of, and owns its keys. */
RFS_MUST_USE bool rfs_search_add_listed(RfsSearch *search, const char *path, RfsObject *object,
                                        size_t from, GHashTable *passed, GError **error);

/* Where the slash is before the name of the folder that holds path[at]. */
size_t rfs_folder_start(const char *path, size_t at);

/* The names that NAME@N.EXT stands for, or NULL if it is not of that form. */
GPtrArray *rfs_expand_set(const char *source);

/* remote_search.c. With `is_exact` it is no prefix. */
RFS_MUST_USE bool rfs_search_url(RfsSearch *search, const char *url, bool is_exact, GError **error);
