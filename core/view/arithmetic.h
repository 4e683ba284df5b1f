/* The views that need no table. Each takes a counted parent. */
#pragma once

#include "view/view.h"

/* `count` positions of the parent: `first`, and every `step`th from there. */
RfsView *rfs_view_new_slice(RfsView *parent, uint64_t first, uint64_t step, uint64_t count);

/* These ranges of the parent's positions, one after another. */
RfsView *rfs_view_new_pick(RfsView *parent, const RfsRange *ranges, size_t count);

RfsView *rfs_view_new_repeat(RfsView *parent, uint64_t times);
RfsView *rfs_view_new_shuffle(RfsView *parent, uint64_t seed);

/* Maps positions through ranges laid end to end: range I starts at `starts[I]` in the view and at
 * `sources[I]` in the parent. */
void rfs_map_ranges(const uint64_t *starts, const uint64_t *sources, size_t range_count,
                    uint64_t *positions, size_t count);
