/* Tells the user, once, why a pass is slow and what would help. */
#pragma once

#include "read/policy.h"

/* Start from zeros. */
typedef struct {
    bool has_told_of_group, has_told_of_shuffle;
} RfsHints;

/* For a reader that is about to get a window, and may hold `share` bytes. */
void rfs_hints_consider(RfsHints *hints, const RfsPolicy *policy, const RfsReader *reader,
                        uint64_t share);
