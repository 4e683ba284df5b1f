/* Class names in the columns of a table. */
#include "lists/name_readers.h"

#include <inttypes.h>

/* Best first. "label" and "class" are in both lists, and what the column holds decides. */
static const char *const id_titles[] = {
    "label",       "id",          "index",  "idx",   "label id", "class id", "category id",
    "label index", "class index", "number", "class", "target",   "category", NULL};
static const char *const name_titles[] = {
    "display name", "name",        "class name", "label name", "category name",
    "names",        "class names", "label",      "labels",     "class",
    "classes",      "category",    "categories", "text",       "title",
    "description",  NULL};

bool rfs_is_name_title(const char *cell)
{
    return rfs_is_title(cell, name_titles);
}

bool rfs_is_header_line(const char *line)
{
    g_auto(GStrv) cells = g_strsplit_set(line, strpbrk(line, ",;:\t") ? ",;:\t" : " ", -1);
    bool has_id = false, has_name = false;

    for (char **cell = cells; *cell; cell++) {
        if (rfs_read_whole_number(g_strstrip(*cell), &(int64_t){0}))
            return false;
        if (!has_id && rfs_is_title(*cell, id_titles))
            has_id = true;
        else
            has_name |= rfs_is_name_title(*cell);
    }
    return has_id && has_name;
}

bool rfs_find_header(const RfsNamesInput *input, const RfsTextTable *lines, bool *has_header,
                     GError **error)
{
    unsigned count = rfs_row_count(lines), above = 0;

    *has_header = false;
    for (unsigned row = 0; row < MIN(count, RFS_LAST_ROW_OF_HEADER) && !*has_header; row++) {
        const char *line = rfs_table_cell(lines, row, 0);
        bool tops_column = rfs_is_named_as_table(input) && rfs_is_name_title(line) &&
                           rfs_fits_labels(input, count - row - 1);

        if (rfs_is_comment(line) || g_str_has_prefix(line, "sep="))
            continue;
        *has_header = strpbrk(line, ",;\t") && rfs_is_header_line(line);
        if (above++ && (*has_header || tops_column))
            return rfs_fail(error, RFS_ERROR_SOURCE,
                            "line %u looks like a header, so remove the lines above it",
                            rfs_row_place(lines, row));
    }
    return true;
}

static bool number_at(const RfsTextTable *table, unsigned row, int column, int64_t *number)
{
    return rfs_read_whole_number(rfs_table_cell(table, row, column), number);
}

bool rfs_column_counts_up(const RfsTextTable *table, int column, unsigned from)
{
    unsigned count = rfs_row_count(table) - from;
    g_autofree bool *is_taken = g_new0(bool, count + 1);

    for (unsigned row = from; row < rfs_row_count(table); row++) {
        int64_t id;
        if (!number_at(table, row, column, &id) || id < 0 || id > count || is_taken[id])
            return false;
        is_taken[id] = true;
    }
    return count && !(is_taken[0] && is_taken[count]);
}

unsigned rfs_column_ends_met(const RfsNamesInput *input, const RfsTextTable *table, int column)
{
    bool has_lowest = false, has_highest = false;

    for (unsigned row = 0; row < rfs_row_count(table); row++) {
        int64_t id;
        if (number_at(table, row, column, &id) && id >= 0) {
            has_lowest |= (uint64_t)id == input->labels.start;
            has_highest |= (uint64_t)id == input->labels.end - 1;
        }
    }
    return (unsigned)has_lowest + has_highest;
}

static char *copy_name(const char *cell)
{
    g_autofree char *name = g_strstrip(g_strdup(cell ? cell : ""));
    return *name ? g_steal_pointer(&name) : NULL;
}

void rfs_add_names_in_order(RfsClassNames *names, const RfsTextTable *table, int column,
                            unsigned from)
{
    for (unsigned row = from; row < rfs_row_count(table); row++)
        g_hash_table_insert(names->by_label, GSIZE_TO_POINTER(row - from),
                            copy_name(rfs_table_cell(table, row, column)));
}

bool rfs_add_names_by_id(RfsClassNames *names, const RfsTextTable *table, int ids, int column,
                         unsigned from, GError **error)
{
    names->is_numbered = true;
    for (unsigned row = from; row < rfs_row_count(table); row++) {
        g_autofree char *name = copy_name(rfs_table_cell(table, row, column));
        const char *cell = rfs_table_cell(table, row, ids);
        int64_t id;

        if (!rfs_read_whole_number(cell, &id))
            return rfs_fail(error, RFS_ERROR_SOURCE, "%s %u: the id '%.200s' is no whole number",
                            table->unit, rfs_row_place(table, row), cell ? cell : "");

        const char *earlier = rfs_class_name(names, (uint64_t)id);
        if (earlier && g_strcmp0(earlier, name) != 0)
            return rfs_fail(error, RFS_ERROR_SOURCE, "%s %u: label %" PRId64 " is already '%.200s'",
                            table->unit, rfs_row_place(table, row), id, earlier);
        g_hash_table_insert(names->by_label, GSIZE_TO_POINTER(id), g_steal_pointer(&name));
    }
    return true;
}

typedef enum {
    HOLDS_NOTHING,
    HOLDS_NUMBERS, /* mostly, so that a stray cell is an error and does not hide the column */
    HOLDS_TEXT,
} Content;

static Content content_of(const RfsTextTable *table, int column, unsigned from)
{
    unsigned filled = 0, numbers = 0;

    for (unsigned row = from; row < rfs_row_count(table); row++) {
        filled += rfs_table_cell(table, row, column) != NULL;
        numbers += number_at(table, row, column, &(int64_t){0});
    }
    return !filled ? HOLDS_NOTHING : 2 * numbers > filled ? HOLDS_NUMBERS : HOLDS_TEXT;
}

static bool have_same_numbers(const RfsTextTable *table, int a, int b)
{
    for (unsigned row = 1; row < rfs_row_count(table); row++) {
        int64_t in_a, in_b;
        if (!number_at(table, row, a, &in_a) || !number_at(table, row, b, &in_b) || in_a != in_b)
            return false;
    }
    return true;
}

/* How sure it is that a column below a header holds the labels. */
typedef enum {
    NO_IDS,
    FITS_LABELS,
    TITLED_AS_ID,
    TITLED_AS_LABEL,
} IdRank;

static IdRank id_rank(const RfsNamesInput *input, const RfsTextTable *table, int column)
{
    const char *title = rfs_table_cell(table, 0, column);

    if (content_of(table, column, 1) != HOLDS_NUMBERS)
        return NO_IDS;
    if (rfs_is_title(title, id_titles))
        return rfs_is_title(title, (const char *[]){"label", NULL}) ? TITLED_AS_LABEL
                                                                    : TITLED_AS_ID;

    bool fits = rfs_column_counts_up(table, column, 1) || rfs_column_ends_met(input, table, column);
    return fits && !rfs_is_name_title(title) ? FITS_LABELS : NO_IDS;
}

static bool find_ids(const RfsNamesInput *input, const RfsTextTable *table, int *ids,
                     GError **error)
{
    IdRank best = NO_IDS;
    int rival = RFS_NO_COLUMN;

    *ids = RFS_NO_COLUMN;
    for (int column = 0; column < (int)table->width; column++) {
        IdRank rank = id_rank(input, table, column);
        if (rank > best) {
            best = rank;
            *ids = column;
            rival = RFS_NO_COLUMN;
        } else if (rank && rank == best && !have_same_numbers(table, *ids, column)) {
            rival = column;
        }
    }
    return rival == RFS_NO_COLUMN ||
           rfs_fail(error, RFS_ERROR_SOURCE,
                    "columns %d and %d could both hold the labels, so call the right one label",
                    *ids + 1, rival + 1);
}

/* The column with the best title, or else the only one that holds text. */
static int find_names(const RfsTextTable *table, int ids, unsigned from)
{
    int found = RFS_NO_COLUMN, count = 0;

    for (const char *const *title = name_titles; from && *title; title++) {
        found = rfs_find_column(table, (const char *[]){*title, NULL});
        if (found != RFS_NO_COLUMN && found != ids)
            return found;
    }
    for (int column = 0; column < (int)table->width; column++) {
        if (column != ids && (table->width == 2 || content_of(table, column, from) == HOLDS_TEXT)) {
            found = column;
            count++;
        }
    }
    return count == 1 ? found : RFS_NO_COLUMN;
}

/* The first of a list of names such as "text, writing" only looks like a header. */
static bool has_title(const RfsNamesInput *input, const RfsTextTable *table, int column)
{
    return table->has_header ||
           (rfs_is_name_title(rfs_table_cell(table, 0, column)) &&
            (rfs_is_named_as_table(input) || !rfs_fits_labels(input, rfs_row_count(table))));
}

static bool read_titled(const RfsNamesInput *input, const RfsTextTable *table, GError **error)
{
    int ids;

    if (!find_ids(input, table, &ids, error))
        return false;

    int column = find_names(table, ids, 1);
    if (ids == RFS_NO_COLUMN && column != RFS_NO_COLUMN && has_title(input, table, column))
        rfs_add_names_in_order(input->names, table, column, 1);
    else if (ids != RFS_NO_COLUMN && column != RFS_NO_COLUMN)
        return rfs_add_names_by_id(input->names, table, ids, column, 1, error);
    else if (ids != RFS_NO_COLUMN || table->has_header)
        return rfs_fail(error, RFS_ERROR_SOURCE, "none of its columns is called name");
    return rfs_has_names(input) || rfs_row_count(table) > 1 || !rfs_is_named_as_table(input) ||
           rfs_fail(error, RFS_ERROR_SOURCE, "it has only one row");
}

/* Of wider tables, those with the ids at one end are numbered lines. */
static bool read_untitled(const RfsNamesInput *input, const RfsTextTable *table, GError **error)
{
    int ids = 0;

    while (ids < (int)table->width && content_of(table, ids, 0) != HOLDS_NUMBERS)
        ids++;
    if (ids == (int)table->width)
        return true;
    if (table->width > 2)
        return !ids || ids + 1 == (int)table->width || !rfs_column_counts_up(table, ids, 0) ||
               rfs_fail(error, RFS_ERROR_SOURCE,
                        "its %u columns need a header, such as id and name", table->width);
    if (!ids && !rfs_column_counts_up(table, 0, 0) && rfs_column_counts_up(table, 1, 0))
        ids = 1;

    bool has_words = content_of(table, !ids, 0) == HOLDS_TEXT;
    bool is_sure = rfs_is_named_as_table(input) || (!ids && rfs_column_counts_up(table, ids, 0)) ||
                   (has_words && rfs_column_counts_up(table, ids, 0) &&
                    rfs_column_ends_met(input, table, ids) == 2);
    return !is_sure || rfs_add_names_by_id(input->names, table, ids, !ids, 0, error);
}

/* pandas leaves the first title empty, and calls a column with no name 0. */
static bool could_start_with_header(const RfsTextTable *table)
{
    if (!rfs_table_cell(table, 0, 0))
        return true;
    for (int column = 0; column < (int)table->width; column++)
        if (number_at(table, 0, column, &(int64_t){0}))
            return false;
    return true;
}

bool rfs_read_name_table(const RfsNamesInput *input, const RfsTextTable *table, GError **error)
{
    if (!rfs_row_count(table))
        return true;
    if (table->width == 1 && !table->has_header)
        return !rfs_is_named_as_table(input) || id_rank(input, table, 0) < TITLED_AS_ID ||
               rfs_is_name_title(rfs_table_cell(table, 0, 0)) ||
               rfs_fail(error, RFS_ERROR_SOURCE, "it has ids and no names");
    return table->has_header || could_start_with_header(table) ? read_titled(input, table, error)
                                                               : read_untitled(input, table, error);
}
