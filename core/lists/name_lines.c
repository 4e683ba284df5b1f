/* Class names that take a line each, with or without a number. */
#include "lists/name_readers.h"

#define DIGITS "0123456789"
#define SEPARATORS ":,;\t"

enum {
    ID,
    NAME
};

/* Where a line has its id and its name. */
typedef struct {
    const char *id, *id_end, *name, *name_end;
    bool has_separator; /* and not only a space, a dot or a dash */
} Split;

typedef bool (*Splitter)(const char *line, Split *split);

/* As in `0:ant`, `0 ant` and `0. ant`. */
static bool split_after_id(const char *line, Split *split)
{
    const char *digits = line + (*line == '-'), *id_end = digits + strspn(digits, DIGITS);
    const char *rest = id_end + strspn(id_end, " ");
    bool has_separator = *rest && strchr(SEPARATORS, *rest);
    bool has_mark = *rest == '=' || (*rest && strchr(".)-|", *rest) && rest[1] == ' ');

    *split = (Split){line, id_end, rest + (has_separator || has_mark), strchr(line, '\0'),
                     has_separator};
    return id_end > digits && split->name > id_end;
}

/* As in `ant: 0` and `ant 0`. */
static bool split_before_id(const char *line, Split *split)
{
    const char *end = strchr(line, '\0'), *id = end;

    while (id > line && g_ascii_isdigit(id[-1]))
        id--;

    const char *name_end = id;
    while (name_end > line && name_end[-1] == ' ')
        name_end--;

    bool has_separator = name_end > line && strchr(SEPARATORS "=", name_end[-1]);
    *split = (Split){id, end, line, name_end - has_separator, has_separator};
    return id < end && split->name_end < id;
}

typedef struct {
    RfsTextTable *table;               /* of the ID and NAME in each line that has both */
    unsigned stray_count, first_stray; /* the other lines, but for comments and a header */
    bool has_separators;               /* in every row */
    bool is_in_place;                  /* each id is what a plain list would give its line */
} Numbered;

static void clear_numbered(Numbered *numbered)
{
    g_clear_pointer(&numbered->table, rfs_text_table_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Numbered, clear_numbered)

static Numbered split_lines(const RfsTextTable *lines, Splitter split_line)
{
    Numbered found = {rfs_text_table_new(2, "line"), .has_separators = true, .is_in_place = true};

    for (unsigned row = 0, position = 0; row < rfs_row_count(lines); row++) {
        const char *line = rfs_table_cell(lines, row, 0);
        Split split;

        if (rfs_is_comment(line))
            continue;
        if (split_line(line, &split)) {
            g_autofree char *id = g_strndup(split.id, (size_t)(split.id_end - split.id));
            g_autofree char *name = g_strndup(split.name, (size_t)(split.name_end - split.name));

            rfs_text_table_add_row(found.table, rfs_row_place(lines, row));
            rfs_text_table_add_cell(found.table, id);
            rfs_text_table_add_cell(found.table, g_strstrip(name));
            found.has_separators &= split.has_separator;
            found.is_in_place &= g_ascii_strtoull(id, NULL, 10) == position;
        } else if (*line == '#' || (!position && rfs_is_header_line(line))) {
            continue;
        } else if (!found.stray_count++) {
            found.first_stray = rfs_row_place(lines, row);
        }
        position++;
    }
    return found;
}

bool rfs_are_all_numbered(const RfsTextTable *lines)
{
    g_auto(Numbered) numbered = split_lines(lines, split_after_id);

    return !numbered.stray_count && numbered.has_separators &&
           rfs_column_counts_up(numbered.table, ID, 0);
}

static bool has_letter(const char *text)
{
    while (*text && !g_ascii_isalpha(*text) && !(*text & 0x80))
        text++;
    return *text;
}

/* The number is part of the name in `1 star`, `2 stars` and `type 1`, `type 2`, where what is left
 * does not tell the classes apart, and in `4:3`, where it is no word. */
static bool are_names_without_numbers(const RfsTextTable *table)
{
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (unsigned row = 0; row < rfs_row_count(table); row++) {
        const char *name = rfs_table_cell(table, row, NAME);
        if (has_letter(name))
            g_hash_table_add(words, g_strndup(name, strlen(name) - g_str_has_suffix(name, "s")));
    }
    return g_hash_table_size(words) > MAX(rfs_row_count(table) / 2, 1);
}

static bool has_repeated_id(const RfsTextTable *table)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);

    for (unsigned row = 0; row < rfs_row_count(table); row++)
        if (!g_hash_table_add(ids, (char *)rfs_table_cell(table, row, ID)))
            return true;
    return false;
}

/* Sets `*is_in_doubt` if it passes on lines whose numbers may be labels. */
static bool read_split(const RfsNamesInput *input, const RfsTextTable *lines, Splitter split_line,
                       bool *is_in_doubt, GError **error)
{
    g_auto(Numbered) numbered = split_lines(lines, split_line);
    const RfsTextTable *table = numbered.table;

    if (!are_names_without_numbers(table) || rfs_row_count(table) < numbered.stray_count)
        return true;

    unsigned ends_met = rfs_column_ends_met(input, table, ID);
    bool has_label_0 = rfs_column_ends_met(&(RfsNamesInput){.labels = {0, 1}}, table, ID);
    bool are_labels = ends_met == 2 || (has_label_0 && rfs_column_counts_up(table, ID, 0)) ||
                      (numbered.has_separators && rfs_is_named_as_table(input));

    if (numbered.stray_count)
        return !are_labels || numbered.is_in_place ||
               rfs_fail(error, RFS_ERROR_SOURCE, "line %u has no label, though most lines have one",
                        numbered.first_stray);
    if (are_labels && (numbered.has_separators || !has_repeated_id(table)))
        return rfs_add_names_by_id(input->names, table, ID, NAME, 0, error);
    *is_in_doubt |= ends_met > 0;
    return true;
}

bool rfs_read_numbered_lines(const RfsNamesInput *input, const RfsTextTable *lines, GError **error)
{
    bool is_in_doubt = false;

    if (rfs_are_all_numbered(lines)) {
        g_auto(Numbered) numbered = split_lines(lines, split_after_id);
        return rfs_add_names_by_id(input->names, numbered.table, ID, NAME, 0, error);
    }
    if (!read_split(input, lines, split_after_id, &is_in_doubt, error) ||
        (!rfs_has_names(input) && !read_split(input, lines, split_before_id, &is_in_doubt, error)))
        return false;
    return !is_in_doubt || rfs_has_names(input) ||
           rfs_fail(error, RFS_ERROR_SOURCE,
                    "the numbers in its lines could be labels or part of the names, so save it as "
                    "a table with the header id,name");
}
