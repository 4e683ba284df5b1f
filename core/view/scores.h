/* Gives each record of a view a small number, its *score*, and filters or sorts the view by that.
 * The work is split by ranges over all cores.
 *
 * Scoring a record needs pages of the index, of columns or of a dictionary. In a shuffled view,
 * each record would need other pages than the last, so records are always scored in storage order.
 * If a table over the nearest ascending ancestor fits in memory, the scores go there first, and the
 * view's positions look them up. Otherwise the positions are sorted by record number. */
#pragma once

#include "saved/sorter.h"
#include "view/dictionary.h"

/* What one thread keeps from one record to the next. */
typedef struct {
    RfsCursor index;
    RfsColumnCursor columns[2];
    RfsDictionaryCursor dictionary;
} RfsScoreCursors;

typedef struct {
    /* Several threads call it at once. */
    bool (*score)(const void *data, uint64_t number, RfsScoreCursors *cursors, uint32_t *score,
                  GError **error);
    const void *data;
    uint32_t highest;   /* score */
    RfsColumn *column;  /* that it consults, which is built first; may be NULL */
    bool reads_nothing; /* so the order of the records does not matter to it */
} RfsScorer;

/* Scores a record by the id of its value. Those with no value come last, or are left out. */
RfsScorer rfs_id_scorer(const RfsDictionary *dictionary, bool keeps_valueless);

/* A sealed bitmap of the positions whose score is not 0. */
RfsBlock *rfs_filter_by_score(RfsView *view, RfsScorer scorer, GError **error);

/* A sorter that holds a pair of a score and a position for each record. Those with the scorer's
 * highest are left out. */
RfsSorter *rfs_sort_by_score(RfsView *view, RfsScorer scorer, GError **error);

/* An empty sorter for work on a view. */
RfsSorter *rfs_view_sorter(const RfsView *view);
