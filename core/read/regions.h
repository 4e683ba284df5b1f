/* A region is a run of a view's positions whose records one pass over some shards or blocks can
 * fetch. Each group of a grouping is a region, though small groups of blocks share one. Any other
 * view is a single region. */
#pragma once

#include "view/view.h"

/* Like regions that follow each other. Blocks make too many to list them all. */
typedef struct {
    uint64_t start;        /* the first position */
    uint64_t source_bytes; /* inflated, that a pass over one region goes through */
    uint64_t shards;       /* the same number for regions of the same shards */
    uint64_t frame_size;   /* the mean, for a group; else 0 */
    uint64_t number;       /* of the first region, among the view's */
    uint64_t length;       /* of each region but the last; 0 if there is only one */
} RfsRegionRun;

/* A cached array of the view's runs, and one more that starts at the view's end. */
RfsBlock *rfs_view_regions(RfsView *view, GError **error);

/* The fields are as in its run. */
typedef struct {
    RfsRange positions;
    uint64_t source_bytes, shards, frame_size, number;
} RfsRegion;

static inline RfsRegion rfs_region_in(const RfsRegionRun *run, uint64_t position)
{
    uint64_t length = run->length ? run->length : run[1].start - run->start;
    uint64_t index = (MIN(position, run[1].start - 1) - run->start) / length;
    uint64_t start = run->start + index * length;

    return (RfsRegion){{start, MIN(start + length, run[1].start)},
                       run->source_bytes,
                       run->shards + index,
                       run->frame_size,
                       run->number + index};
}
