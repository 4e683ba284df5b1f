/* The index of a shard of steps, which takes one pass over the episodes. */
#pragma once

#include "derived/cutter.h"

/* The derived shard of `parent`. The cutter is borrowed. */
RfsShard *rfs_step_shard_open(const RfsCutter *cutter, RfsShard *parent, RfsProgress *progress,
                              GError **error);

/* The numbers in a derived shard of the steps of one of its parent's records. */
RFS_MUST_USE bool rfs_steps_of_episode(RfsShard *shard, uint64_t episode, RfsRange *steps,
                                       GError **error);
