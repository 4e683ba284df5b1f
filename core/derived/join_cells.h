/* The cells of a table as the values of features. */
#pragma once

#include "decode/values.h"
#include "lists/text_table.h"

/* As bytes, a float or an int64. Returns false if the cell, which is not empty, is none. */
bool rfs_read_cell(const RfsTextTable *table, const char *cell, RfsKind kind, RfsValue *value);

/* The first of int64, float and bytes that loses nothing of the cells below the header, except for
 * those digits of a fraction that no float has. */
RfsKind rfs_column_kind(const RfsTextTable *table, int column);
