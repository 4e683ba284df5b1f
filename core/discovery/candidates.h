/* From the SOURCE arguments to a list of files. */
#pragma once

#include "base/error.h"
#include "base/notes.h"
#include "remote/catalogue.h"

/* What a TFDS dataset_info.json says of a file. The strings are interned. */
typedef struct {
    const char *folder; /* of that file; NULL if none describes this one */
    const char *split;
    bool has_count;
    uint64_t count;
    bool is_whole;  /* each split is absent, or has just the shards that are listed with counts */
    bool has_bytes; /* the first shard of a split has the payload bytes of all; the others have 0 */
    uint64_t bytes;
} RfsDeclaredShard;

/* How a file came to be among the sources. */
typedef struct {
    size_t split_from; /* where the part of its path that may name a split starts */
    unsigned source;   /* which argument it came from */
    unsigned search;   /* the same, but each line of a list counts by itself */
    bool is_named;     /* given by its own name, not found */
    bool is_chosen;    /* named, or matched by a glob or a prefix; not merely inside a folder */
    RfsDeclaredShard declared;
} RfsProvenance;

typedef struct {
    char *path;        /* absolute, or a URL */
    RfsObject *object; /* for a URL */
    RfsProvenance from;
} RfsCandidate;

/* Returns an array of RfsCandidate in collection order. What is passed over by name alone goes into
 * `notes`. Both lists of strings end with NULL, and `exclude` may be NULL. A view in one of
 * `own_mounts` stands for its file called `joined_name`. */
GArray *rfs_expand_sources(char *const *sources, char *const *exclude, const char *joined_name,
                           const GPtrArray *own_mounts, RfsCatalogue *catalogue, RfsNotes *notes,
                           GError **error);

/* The same for the sorted `paths` of an archive's files, which are searched as a folder's are. */
GArray *rfs_expand_archive(const RfsCandidate *archive, const GPtrArray *paths,
                           char *const *exclude, RfsNotes *notes, GError **error);

/* Skipping a candidate takes its path. The second function then closes the gaps from `first` on. */
void rfs_skip_candidate(RfsCandidate *candidate, const char *reason, RfsNotes *notes);
void rfs_remove_skipped(GArray *candidates, unsigned first);
