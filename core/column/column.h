/* A column of cells over a set of shards, saved for each shard and built on first use. Thread-safe,
 * and a build holds up only those who need that shard's part of that column. */
#pragma once

#include "column/bundle.h"
#include "column/cells.h"
#include "column/label_set.h"
#include "shard/verified_reads.h"

typedef struct RfsColumn RfsColumn;

/* Appends an intact record's cell. It must be a pure function of the record and the column's
 * recipe.
 */
typedef void (*RfsCellMaker)(const void *data, const RfsRecord *record, const RfsExample *example,
                             GString *cell);

/* `recipe` is all that shapes the cells, and names the saved files. `data` is borrowed. */
RfsColumn *rfs_column_new(size_t shard_count, RfsBytes recipe, RfsCellMaker make, const void *data);

/* Cells of one feature. A label's column also knows its distinct values. `key` is borrowed. */
RfsColumn *rfs_column_new_feature(size_t shard_count, const RfsKeyStats *key, bool is_label);

/* Tells a new column that its maker looks only at the feature of `input`, which is borrowed. Its
 * cells are then made from that feature's, and are not saved. */
void rfs_column_rest_on(RfsColumn *column, RfsColumn *input);

/* Tells a new column that `bundle`, which is borrowed, has its cells too, as key number `index`. */
void rfs_column_join(RfsColumn *column, RfsBundle *bundle, uint32_t index);

void rfs_column_free(RfsColumn *column);

/* Whether the shard's cells can be had without reading its records. */
bool rfs_column_is_ready(const RfsColumn *column, const RfsShard *shard);

/* Opens or builds the parts of these shards now, in parallel. */
RFS_MUST_USE bool rfs_column_prepare_all(RfsColumn *column, const GPtrArray *shards,
                                         GError **error);

/* The saved set of a label's values in one shard; see rfs_label_set_merge(). */
RfsBlock *rfs_column_labels(RfsColumn *column, RfsShard *shard, RfsProgress *progress,
                            GError **error);

/* A cell that is at hand already, and borrowed. It saves a cursor the lookup. */
typedef struct {
    const RfsColumn *column;
    const RfsShard *shard;
    uint64_t number;
    RfsBytes bytes;
} RfsGivenCell;

/* Owns what a lookup returns, until the next. Start from zeros, and use it for one column. */
typedef struct {
    const RfsShard *shard;
    RfsPagePlace place;
    RfsBlock *page;
    bool is_bundled;
    GString *made, *payload;
    RfsParsedRecord parsed;
    bool is_of_scan; /* as in RfsCursor */

    RfsGivenCell given;
} RfsColumnCursor;

void rfs_column_cursor_clear(RfsColumnCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsColumnCursor, rfs_column_cursor_clear)

/* A damaged record's cell is empty. */
RFS_MUST_USE bool rfs_column_cell(RfsColumn *column, const RfsRecord *record,
                                  RfsColumnCursor *cursor, RfsBytes *cell, GError **error);

/* For the column of a feature. */
RFS_MUST_USE bool rfs_column_feature(RfsColumn *column, const RfsRecord *record,
                                     RfsColumnCursor *cursor, RfsFeatureCell *cell, GError **error);

/* A feature's values: from its cell if they are in it, and else from the record. Check their pager
 * after going through them. */
RFS_MUST_USE bool rfs_column_values(RfsColumn *column, const RfsRecord *record,
                                    RfsColumnCursor *cursor, RfsValues *values, GError **error);

/* Sets the cursor's `parsed.example` to one that has at least the column's plain feature. It reads
 * the record only if the cell lacks the values, and otherwise has a payload of its own. */
RFS_MUST_USE bool rfs_column_example(RfsColumn *column, const RfsRecord *record,
                                     RfsColumnCursor *cursor, GError **error);
