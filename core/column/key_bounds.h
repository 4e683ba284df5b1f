/* What a declared collection promises of its keys, as RfsKeyStats that hold bounds and not counts.
 *
 * Files are shaped by these bounds, and never by what the shards that were read happen to hold. A
 * bound's `images` and `sounds` are 1 if all values are such. */
#pragma once

#include "column/key_stats.h"

/* The bounds of a key that has `count` values of one kind in each record, or RFS_ANY_COUNT. */
RfsKeyStats *rfs_bound_key(RfsStats *bounds, RfsBytes key, bool is_sequence, RfsKind kind,
                           uint64_t count);

/* The bounds that some records suggest for all. NULL if they have too many keys. */
RfsStats *rfs_bounds_like(const RfsStats *seen, uint64_t record_count);

/* How some sound records break the bounds, as "has ...". NULL if they do not. */
char *rfs_find_breach(const RfsStats *bounds, const RfsStats *seen, uint64_t record_count);

/* Makes `stats` those of `record_count` records within the bounds, which it must be within already.
 * It `is_counted` if it comes from all shards. Keys with no bounds stay as they are. */
void rfs_impose_bounds(RfsStats *stats, bool is_counted, const RfsStats *bounds,
                       uint64_t record_count);
