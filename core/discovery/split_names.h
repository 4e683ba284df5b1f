/* The splits that options and the paths of shards name. */
#pragma once

#include "discovery/discovery.h"

/* `options` are those of --split, and may be NULL. */
RFS_MUST_USE bool rfs_check_split_options(char *const *options, GError **error);

/* Sets the split of each RfsDiscovery. It fails for a --split that matches none. */
RFS_MUST_USE bool rfs_name_splits(GArray *discoveries, GError **error);

/* Whether the text has a word such as train or val. */
bool rfs_mentions_split(const char *text);

typedef enum {
    RFS_USE_UNKNOWN,
    RFS_USE_TRAINING,
    RFS_USE_VALIDATION,
    RFS_USE_TESTING,
} RfsSplitUse;

/* What a split is for, by its name, which may be NULL. */
RfsSplitUse rfs_split_use(const char *name);
