#include "discovery/source_list.h"

#include "base/limits.h"
#include "base/text.h"
#include "lists/text_form.h"
#include "remote/url.h"

#include <sys/stat.h>

static const char *const path_titles[] = {"path",   "file path", "file",   "file name", "shard",
                                          "url",    "uri",       "source", "paths",     "files",
                                          "shards", "urls",      NULL};

char *rfs_listed_path(const RfsSourceList *list, const char *entry)
{
    return *entry == '/' || rfs_is_url(entry) ? g_strdup(entry)
                                              : g_build_filename(list->folder, entry, NULL);
}

/* A link that leads nowhere counts, so that it is reported. */
static bool names_file(const RfsSourceList *list, const char *entry)
{
    g_autofree char *path = rfs_listed_path(list, entry);
    struct stat status;

    return lstat(path, &status) == 0;
}

/* Returns whether the table has a column of sources. */
static bool choose_column(RfsSourceList *list)
{
    RfsTextTable *table = list->table;
    int named = rfs_find_column(table, path_titles);

    if (named == RFS_NO_COLUMN)
        return table->width == 1;
    list->column = named;
    table->has_header |= table->width > 1 || table->separator;
    return true;
}

/* Paths and globs hold commas too, so a .csv file that is no table of sources is taken as lines. */
static bool parse(RfsSourceList *list, const char *text, GError **error)
{
    RfsTextForm form = rfs_text_form(list->path);
    bool is_json = form == RFS_TEXT_JSON;
    g_autofree char *first_line = g_strstrip(g_strndup(text, strcspn(text, "\r\n")));
    bool is_plain = form == RFS_TEXT_LINES || form == RFS_TEXT_OTHER ||
                    (*first_line && names_file(list, first_line));

    if (!is_plain)
        list->table = rfs_text_table_of_form(text, form, is_json ? error : NULL);
    if (list->table && choose_column(list))
        return true;
    if (is_json && !is_plain)
        return list->table &&
               rfs_fail(error, RFS_ERROR_SOURCE, "none of its columns is called path");

    if (rfs_is_structured(text, form))
        list->language = RFS_STRUCTURED;
    else if (!is_plain)
        list->language = "a table whose first row has no column called path";
    g_clear_pointer(&list->table, rfs_text_table_free);
    list->table = rfs_text_table_of_lines(text);
    return true;
}

bool rfs_source_list_read(RfsSourceList *list, const char *path, GError **error)
{
    g_autofree char *text = rfs_read_text(path, error);

    *list = (RfsSourceList){path, g_path_get_dirname(path)};
    if (!text)
        return false;
    if (!parse(list, text, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    return rfs_row_count(list->table) - list->table->has_header <= RFS_MAX_SHARDS ||
           rfs_fail(error, RFS_ERROR_LIMIT, "%s is past the limit of 1,000,000 shards", path);
}

void rfs_source_list_clear(RfsSourceList *list)
{
    g_clear_pointer(&list->folder, g_free);
    g_clear_pointer(&list->table, rfs_text_table_free);
}

static const char *find_comment(const char *text)
{
    for (const char *mark = text; (mark = strchr(mark, '#')); mark++)
        if (mark == text || (g_ascii_isspace(mark[-1]) && rfs_is_comment(mark)))
            return mark;
    return NULL;
}

char *rfs_without_markup(const RfsSourceList *list, const char *line)
{
    const char *closing = *line == '"' || *line == '\'' ? strchr(line + 1, *line) : NULL;
    const char *rest = closing ? closing + 1 + strspn(closing + 1, " \t") : NULL;
    bool is_quoted = rest && (!*rest || *rest == '#');
    const char *comment = find_comment(line);

    if ((!is_quoted && !comment) || names_file(list, line))
        return NULL;
    return is_quoted ? g_strndup(line + 1, (size_t)(closing - line - 1))
                     : g_strchomp(g_strndup(line, (size_t)(comment - line)));
}
