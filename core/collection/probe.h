/* Telling what a file is from its content. */
#pragma once

#include "shard/shard.h"

typedef enum {
    RFS_VERDICT_SHARD,   /* it begins as a shard does */
    RFS_VERDICT_EMPTY,   /* it has no bytes */
    RFS_VERDICT_UNCLEAR, /* it could be a damaged shard, or anything */
    RFS_VERDICT_OTHER,   /* it is plainly something else */
} RfsVerdict;

typedef struct {
    RfsVerdict verdict;
    const char *what; /* for all but a shard: "a Git LFS pointer" */
} RfsProbe;

/* Looks at the first and last few bytes of the shard's source, and sets its compression and sample.
 * With the `lines` option, a shard is a text file. */
RFS_MUST_USE bool rfs_probe(RfsShard *shard, RfsProbe *probe, GError **error);

/* For an unclear file that has to be a shard: inflates some of it, to tell damage from a sound
 * archive of something else. */
RFS_MUST_USE bool rfs_probe_further(RfsShard *shard, RfsProbe *probe, GError **error);
