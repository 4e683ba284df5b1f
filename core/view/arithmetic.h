/* The views that need no table. Each takes a counted parent. */
#pragma once

#include "view/view.h"

/* `count` positions of the parent: `first`, and every `step`th from there. */
RfsView *rfs_view_new_slice(RfsView *parent, uint64_t first, uint64_t step, uint64_t count);

/* These ranges of the parent's positions, one after another. */
RfsView *rfs_view_new_pick(RfsView *parent, const RfsRange *ranges, size_t count);

/* The same records, with only these features. */
RfsView *rfs_view_new_narrowed(RfsView *parent, const RfsKeySet *kept);

/* The same records, to be read in batches. Its parent need not be counted. */
RfsView *rfs_view_new_batched(RfsView *parent, uint64_t batch_size);

/* What is left once each of `ranks` equal parts has lost its first `done` positions. */
RfsView *rfs_view_new_rest(RfsView *parent, uint64_t ranks, uint64_t done);

RfsView *rfs_view_new_repeat(RfsView *parent, uint64_t times);
RfsView *rfs_view_new_shuffle(RfsView *parent, uint64_t seed);

/* The `to_parent` of a view that has the positions of its parent. */
bool rfs_map_to_itself(RfsView *view, uint64_t *positions, size_t count, GError **error);

/* Maps positions through ranges laid end to end: range I starts at `starts[I]` in the view and at
 * `sources[I]` in the parent. */
void rfs_map_ranges(const uint64_t *starts, const uint64_t *sources, size_t range_count,
                    uint64_t *positions, size_t count);
