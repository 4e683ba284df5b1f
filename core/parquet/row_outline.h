/* What is saved of each record for Parquet: enough to know the size of any file without reading it.
 * Where records are large, short values are in the outline too, so that their columns need no
 * record at all.
 *
 * An outline is a head, and then a part for each leaf that is not simply absent. It is empty for a
 * record that is damaged, or is not the message that it should be. */
#pragma once

#include "parquet/leaf_columns.h"

void rfs_put_outline_recipe(GString *out, const RfsView *view);
void rfs_put_outline(GString *out, const RfsView *view, const RfsExample *example);

/* Whether any outline can hold values. */
bool rfs_outlines_hold_values(const RfsCollection *collection);

typedef struct {
    RfsParser parts;
    uint64_t size;     /* about what the row adds to a file */
    bool needs_record; /* it lacks some of the values */
} RfsOutline;

RfsOutline rfs_outline_parse(RfsBytes cell);

typedef struct {
    uint32_t key; /* its index in the schema */
    uint8_t leaf; /* among those of the key */

    /* Varints. A length is 0 for null, and otherwise one more than the number of values. A list of
     * lists has pairs of a length and how many steps in a row have it. Anything else has one
     * length. A list with nulls in it has 1, and then counts of nulls and of values in turn. */
    RfsBytes lengths;
    uint64_t values_size;
    bool has_values;
    RfsBytes values;
} RfsOutlinePart;

/* At the end, `parts.failed` says whether it was malformed. */
bool rfs_outline_next(RfsOutline *outline, RfsOutlinePart *part);
