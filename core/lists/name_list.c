/* Class names in a plain list, where one line more or less would shift all that follow. */
#include "lists/name_readers.h"

static RfsTextTable *without_comments(const RfsTextTable *lines)
{
    RfsTextTable *kept = rfs_text_table_new(1, lines->unit);

    for (unsigned row = 0; row < rfs_row_count(lines); row++) {
        if (!rfs_is_comment(rfs_table_cell(lines, row, 0))) {
            rfs_text_table_add_row(kept, rfs_row_place(lines, row));
            rfs_text_table_add_cell(kept, rfs_table_cell(lines, row, 0));
        }
    }
    return kept;
}

/* The number of the first blank line between two names, or 0. */
static unsigned find_blank_line(const RfsTextTable *lines)
{
    unsigned blank = 0;
    bool has_name = false;

    for (unsigned row = 0; row < rfs_row_count(lines); row++) {
        if (has_name && !blank && rfs_row_place(lines, row) > rfs_row_place(lines, row - 1) + 1)
            blank = rfs_row_place(lines, row - 1) + 1;
        if (rfs_is_comment(rfs_table_cell(lines, row, 0)))
            continue;
        if (blank)
            return blank;
        has_name = true;
    }
    return 0;
}

bool rfs_read_name_list(const RfsNamesInput *input, const RfsTextTable *lines,
                        const RfsTextTable *table, GError **error)
{
    bool is_table = rfs_is_named_as_table(input);

    if (is_table && !(table && table->width == 1))
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "it is no table of ids and names; if each line is a name, call it .txt");

    g_autoptr(RfsTextTable) list = without_comments(is_table ? table : lines);
    const char *first = rfs_row_count(list) ? rfs_table_cell(list, 0, 0) : NULL;
    bool is_title = rfs_is_name_title(first);

    /* A class may be called "name" too. It is one if the labels need it. */
    bool has_header =
        is_table && is_title && (input->labels.start || rfs_row_count(list) != input->labels.end);
    rfs_add_names_in_order(input->names, list, 0, has_header);
    input->names->blank_line = find_blank_line(lines);
    input->names->may_have_title = first && !has_header && (is_table || is_title || *first == '#');
    return true;
}
