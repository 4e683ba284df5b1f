/* The readers behind class_names.h, one for each form of file.
 *
 * Any file can be taken for a plain list, and names may hold digits, commas and spaces. So the
 * other readers go first, and each takes a file only on evidence: its extension, a header, numbers
 * that count from 0, or numbers that fit the labels of the records. A reader that succeeds and adds
 * no names has passed the file on. Errors leave out the path. */
#pragma once

#include "lists/class_names.h"
#include "lists/json_table.h"
#include "lists/text_form.h"

typedef struct {
    RfsClassNames *names;
    RfsTextForm form;
    RfsRange labels; /* of the records */
} RfsNamesInput;

static inline bool rfs_has_names(const RfsNamesInput *input)
{
    return g_hash_table_size(input->names->by_label);
}

static inline bool rfs_is_named_as_table(const RfsNamesInput *input)
{
    return input->form != RFS_TEXT_LINES && input->form != RFS_TEXT_OTHER;
}

/* Whether a list of `count` names, from label 0 or 1, has one for each label and none to spare. */
static inline bool rfs_fits_labels(const RfsNamesInput *input, unsigned count)
{
    return count == input->labels.end - (input->labels.start > 0);
}

/* The text format of the Object Detection API. */
bool rfs_is_label_map(const char *text);
RFS_MUST_USE bool rfs_read_label_map(RfsClassNames *names, const char *text, GError **error);

/* A list, a table or a map in either direction, by itself or under a key such as id2label. */
RFS_MUST_USE bool rfs_read_name_json(const RfsNamesInput *input, json_t *json, GError **error);

/* A table with a header, or with just an id and a name in each row. */
RFS_MUST_USE bool rfs_read_name_table(const RfsNamesInput *input, const RfsTextTable *table,
                                      GError **error);

/* Lines that start or end with their label. The rest of each is its name, whatever that holds. */
RFS_MUST_USE bool rfs_read_numbered_lines(const RfsNamesInput *input, const RfsTextTable *lines,
                                          GError **error);
bool rfs_are_all_numbered(const RfsTextTable *lines);

/* A name on each line. `table` is the same text as a table, or NULL if it is none. */
RFS_MUST_USE bool rfs_read_name_list(const RfsNamesInput *input, const RfsTextTable *lines,
                                     const RfsTextTable *table, GError **error);

/* Looks for a header with an id, a name and a separator. Fails if any header has a title or the
 * like above it, which would shift all names. */
RFS_MUST_USE bool rfs_find_header(const RfsNamesInput *input, const RfsTextTable *lines,
                                  bool *has_header, GError **error);

/* Whether `line` is two or more titles, such as "id name". */
bool rfs_is_header_line(const char *line);
bool rfs_is_name_title(const char *cell);

/* Whether a column has each number from 0 or 1 up, in any order, starting at the row `from`. */
bool rfs_column_counts_up(const RfsTextTable *table, int column, unsigned from);

/* How many of the lowest and the highest label are in a column: 0, 1 or 2. */
unsigned rfs_column_ends_met(const RfsNamesInput *input, const RfsTextTable *table, int column);

/* Each adds the names in a column, from the row `from` on. An empty cell names nothing. */
void rfs_add_names_in_order(RfsClassNames *names, const RfsTextTable *table, int column,
                            unsigned from);
RFS_MUST_USE bool rfs_add_names_by_id(RfsClassNames *names, const RfsTextTable *table, int ids,
                                      int column, unsigned from, GError **error);
