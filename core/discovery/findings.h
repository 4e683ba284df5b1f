/* Looking at each file of the sources, and inside the archives that are to be read.
 *
 * People keep a download beside its extracted copy, and TFDS keeps two formats in one folder. So
 * files have a *rank*, and of what the search of one source or archive finds, only the best rank is
 * read. A file that is given by name is read whatever its rank. */
#pragma once

#include "archive/archive.h"
#include "discovery/candidates.h"
#include "discovery/discovery.h"

typedef enum {
    RFS_RANK_SHARD,
    RFS_RANK_RIEGELI,
    RFS_RANK_ARCHIVE,
    RFS_RANK_NONE,
} RfsRank;

typedef struct {
    RfsCandidate candidate;
    RfsShardFile file; /* with no source unless it is a regular file that can be read */
    RfsIdentity identity;
    GError *error;
    RfsRank best_rank; /* of its search */

    /* Private. */
    bool has_source_sought, is_inspected;
    RfsArchive *within, *opened;
    uint64_t offset; /* in the archive that it is within */
} RfsFinding;

/* Returns an RfsFinding for each file in collection order, with an archive's members in its place.
 * `*was_cut_short` says whether the request had enough before the end. `paths` gets those of the
 * files, also of any that it did not come to. */
GPtrArray *rfs_find_files(const RfsDiscoveryRequest *request, char *const *sources, RfsNotes *notes,
                          GPtrArray *paths, bool *was_cut_short, GError **error);

/* The same for the first few members of an archive that is outranked. They borrow from it. */
GPtrArray *rfs_find_first_members(const RfsDiscoveryRequest *request, RfsFinding *archive,
                                  GError **error);

static inline bool rfs_finding_is_archive(const RfsFinding *finding)
{
    return finding->identity.format == RFS_FORMAT_TAR || finding->identity.format == RFS_FORMAT_ZIP;
}

/* Why its name keeps a search from taking it, whatever its content; or NULL. */
const char *rfs_finding_objection(const RfsFinding *finding);

/* Whether it is of a format that its search leaves for a better one. */
bool rfs_finding_is_outranked(const RfsFinding *finding);

/* Whether it is a shard by its content alone. */
bool rfs_finding_is_accepted(const RfsFinding *finding);

/* Whether it is a shard, or has to be one, by its extension. */
bool rfs_finding_has_shard_extension(const RfsFinding *finding);
