/* Going through a view's positions. It maps them a batch at a time, and can be cancelled. */
#pragma once

#include "shard/record_iterator.h"
#include "view/view.h"

typedef struct {
    RfsView *view;
    const RfsView *ancestor; /* whose positions rfs_walk_number() gives; NULL for record numbers */
    uint64_t end;            /* no position from here on will be asked for */
    uint64_t first, count;
    uint64_t numbers[128];
    RfsCursor cursors[8]; /* a view that jumps about has one ready for each of its next positions */
    RfsBlock *pinned_index, *stretch; /* or NULL */

    /* Set both, if each record's cell of this column will be looked up right after the record. */
    RfsColumn *column;
    RfsColumnCursor *cells;
} RfsWalk;

static inline RfsWalk rfs_walk(RfsView *view, uint64_t end)
{
    RfsWalk walk; /* the batch is left unset: most walks are one position long */

    walk.view = view;
    walk.ancestor = NULL;
    walk.end = end;
    walk.first = walk.count = 0;
    walk.pinned_index = walk.stretch = NULL;
    walk.column = NULL;
    walk.cells = NULL;
    memset(walk.cursors, 0, sizeof walk.cursors);
    return walk;
}

void rfs_walk_clear(RfsWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsWalk, rfs_walk_clear)

RFS_MUST_USE bool rfs_walk_number(RfsWalk *walk, uint64_t position, uint64_t *number,
                                  GError **error);
RFS_MUST_USE bool rfs_walk_record(RfsWalk *walk, uint64_t position, RfsRecord *record,
                                  GError **error);

/* The whole frame of that record, with no target. */
RFS_MUST_USE bool rfs_walk_frame(RfsWalk *walk, uint64_t position, RfsSlice *slice, GError **error);

/* The records from `first` to the end of `walk`, which is borrowed. Their indexes are positions. */
RfsRecordIterator rfs_records_of_walk(RfsWalk *walk, uint64_t first);

/* Before a long walk that needs a column: builds it, in parallel, for the shards on the way. */
RFS_MUST_USE bool rfs_walk_prepare(RfsView *view, uint64_t first, uint64_t end, RfsColumn *column,
                                   GError **error);
