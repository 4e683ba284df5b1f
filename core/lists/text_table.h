/* The lists and tables that people write, as rows of text. */
#pragma once

#include "base/error.h"

#define RFS_NO_COLUMN (-1)

/* A title and notes above a table take a few rows at most. */
#define RFS_LAST_ROW_OF_HEADER 12

typedef struct {
    unsigned width;
    bool has_header;  /* the first row names the columns; callers decide, except for JSON */
    char separator;   /* 0 if it was not split at one */
    const char *unit; /* what `places` count: "line" or "item" */
    GArray *places;   /* of unsigned: where each row starts in the file, from 1 */
    GPtrArray *cells; /* row after row; NULL stands for an empty one */
    GStringChunk *texts;
} RfsTextTable;

/* One column with each line that is not blank, trimmed. */
RfsTextTable *rfs_text_table_of_lines(const char *text);

/* Reads CSV as RFC 4180 has it, with any separator and line ending. Spaces around cells, empty
 * rows, empty columns at the right and comments are left out. Fails if rows differ in width. */
RfsTextTable *rfs_text_table_split(const char *text, char separator, GError **error);

/* Like rfs_text_table_split(), but it finds the separator. Excel's `sep=` line comes first. Next is
 * the first of tab, semicolon and comma that gives several columns. The last resort is `usual`. */
RfsTextTable *rfs_text_table_read(const char *text, char usual, GError **error);

/* For other readers, which add each row and then `width` cells. `cell` is copied, or NULL. */
RfsTextTable *rfs_text_table_new(unsigned width, const char *unit);
void rfs_text_table_add_row(RfsTextTable *table, unsigned place);
void rfs_text_table_add_cell(RfsTextTable *table, const char *cell);

void rfs_text_table_free(RfsTextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsTextTable, rfs_text_table_free)

static inline unsigned rfs_row_count(const RfsTextTable *table)
{
    return table->places->len;
}

static inline unsigned rfs_row_place(const RfsTextTable *table, unsigned row)
{
    return g_array_index(table->places, unsigned, row);
}

static inline const char *rfs_table_cell(const RfsTextTable *table, unsigned row, int column)
{
    return table->cells->pdata[(size_t)row * table->width + (unsigned)column];
}

/* Whether `cell` matches one of `titles`, ignoring ASCII case, spaces and punctuation. `cell` may
 * be NULL. The list ends with NULL. */
bool rfs_is_title(const char *cell, const char *const *titles);

/* The column whose first cell is the earliest of `titles`, or RFS_NO_COLUMN. */
int rfs_find_column(const RfsTextTable *table, const char *const *titles);

/* Whether a line starts with # and a space. Names and values start with # too, as in #ff0000. */
bool rfs_is_comment(const char *line);

/* Parses an integer, even one that was written as a float, such as 12.0 or 1.2e+01. It fails if
 * digits may have been lost. It also fails for 1.000, which means a thousand in many countries.
 * `cell` may be NULL. */
bool rfs_read_whole_number(const char *cell, int64_t *number);
