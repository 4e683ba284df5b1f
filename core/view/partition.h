/* A view sorted into buckets, each of which keeps the parent's order. Its table takes four bytes a
 * record. */
#pragma once

#include "view/view.h"

/* A counted parent by source shard. */
RfsView *rfs_view_new_by_shard(RfsView *parent);

/* A counted parent by rfs_collection_split_number(). */
RfsView *rfs_view_new_by_split(RfsView *parent);

/* Those records of any parent that have an image and a class, by class id. */
RfsView *rfs_view_new_by_class(RfsView *parent);

/* The positions of one bucket. This also counts the view. */
RFS_MUST_USE bool rfs_partition_bucket(RfsView *view, size_t bucket, RfsRange *range,
                                       GError **error);

/* Where a position of the parent is among those of `range`, or `range.end` if it is not. */
RFS_MUST_USE bool rfs_partition_find(RfsView *view, RfsRange range, uint64_t parent_position,
                                     uint64_t *position, GError **error);
