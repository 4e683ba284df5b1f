/* The sorted runs of a sorter: writing them, and merging them. */
#pragma once

#include "saved/sorter.h"

typedef struct RfsRuns RfsRuns;

RfsRuns *rfs_runs_new(RfsIndexFolder *index_folder, const char *what);
void rfs_runs_free(RfsRuns *runs);

/* Gives a run's pairs to `visit`, in order. */
typedef bool (*RfsRunSource)(void *source, RfsPairVisitor visit, void *data, GError **error);

/* Adds a run whose packed pairs take `size` bytes, which is not 0. Thread-safe. */
RFS_MUST_USE bool rfs_runs_add(RfsRuns *runs, uint64_t size, RfsRunSource give, void *source,
                               GError **error);

/* Visits the pairs of all runs in order. It uses them up. */
RFS_MUST_USE bool rfs_runs_merge(RfsRuns *runs, RfsPairVisitor visit, void *data, GError **error);
