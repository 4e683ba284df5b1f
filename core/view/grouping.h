/* A view that takes its parent's records a group at a time. A group is some shards, or some blocks
 * of consecutive positions. Only shards that have a record in the parent take part. */
#pragma once

#include "view/view.h"

/* `size` shards to a group. With a seed, the shards are shuffled and so is each group. */
RfsView *rfs_view_new_group(RfsView *parent, uint64_t size, const uint64_t *seed);

/* `size` blocks to a group, shuffled in the same way. It needs no table. */
RfsView *rfs_view_new_block_group(RfsView *parent, uint64_t size, uint64_t block_size,
                                  uint64_t seed);

bool rfs_view_has_groups(const RfsView *view);

/* Whether it also pays to fetch each of its groups whole. Blocks of a shuffle lie all over. */
static inline bool rfs_view_is_grouping(const RfsView *view)
{
    return view->grouping == view;
}

RFS_MUST_USE bool rfs_group_count(RfsView *view, uint64_t *count, GError **error);

/* Gives a group's positions. For a group of shards, it adds those to `shards` unless that is NULL.
 */
RFS_MUST_USE bool rfs_group_describe(RfsView *view, uint64_t index, RfsRange *positions,
                                     GPtrArray *shards, GError **error);

/* All groups of blocks have one length, but for the last, and the one that has the short block. */
typedef struct {
    uint64_t length;
    uint64_t short_group;
} RfsEvenGroups;

/* The length is 0 for groups of shards. */
RfsEvenGroups rfs_even_groups(const RfsView *view);
