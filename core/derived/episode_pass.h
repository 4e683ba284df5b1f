/* Going through the records of a shard as episodes. */
#pragma once

#include "derived/cutter.h"

/* A damaged episode has no example. That of one which the decoder does not read has its payload. */
typedef bool (*RfsEpisodeVisitor)(void *data, const RfsEpisode *episode, GHashTable **state,
                                  GError **error);

RFS_MUST_USE bool rfs_pass_over_episodes(const RfsCollection *episodes, RfsShard *shard,
                                         RfsEpisodeVisitor visit, void *data, RfsProgress *progress,
                                         GError **error);

typedef struct {
    uint64_t count;
    uint64_t unshown; /* as in RfsStepSink */
} RfsStepCount;

/* How many records the cut gives. The counts of shards are saved, and take a quicker pass than
 * their steps' index does. Without `may_read` it gives UINT64_MAX unless they are all saved. */
RFS_MUST_USE bool rfs_count_steps(RfsCutter *cutter, bool may_read, RfsStepCount *steps,
                                  GError **error);
