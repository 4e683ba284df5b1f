/* The steps or the windows of a collection are a collection too, with a derived shard for each of
 * its shards and a schema of its own. So all that works on records works on them. */
#pragma once

#include "derived/cut.h"

/* Opens or builds the indexes of the steps of `shards`. It has no records of the other shards.
 * `episodes` is borrowed. */
RfsCollection *rfs_collection_cut(const RfsCollection *episodes, const GPtrArray *shards,
                                  RfsCut cut, GError **error);

/* The numbers of the records that come of one record of the collection's parent. */
RFS_MUST_USE bool rfs_collection_steps_of(const RfsCollection *steps, uint64_t episode,
                                          RfsRange *numbers, GError **error);
