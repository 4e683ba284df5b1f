#include "lists/name_readers.h"

#define STRING "'(?:[^'\\\\\\r\\n]++|\\\\.)*+'|\"(?:[^\"\\\\\\r\\n]++|\\\\.)*+\""
#define COMMENT "#[^\\r\\n]*+"

/* One `item { ... }` of a label map. */
typedef struct {
    char *id, *name, *display_name;
} Item;

static void clear_item(Item *item)
{
    g_clear_pointer(&item->id, g_free);
    g_clear_pointer(&item->name, g_free);
    g_clear_pointer(&item->display_name, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Item, clear_item)

static char **field_of(Item *item, const char *name)
{
    if (strcmp(name, "id") == 0)
        return &item->id;
    if (strcmp(name, "name") == 0)
        return &item->name;
    return strcmp(name, "display_name") == 0 ? &item->display_name : NULL;
}

/* Returns what is wrong with it, or NULL. The first of two items with one id names it. */
static const char *add_item(RfsClassNames *names, const Item *item)
{
    const char *quoted = item->display_name ? item->display_name : item->name;
    uint64_t id;

    if (!item->id || !g_ascii_string_to_unsigned(item->id, 10, 0, INT64_MAX, &id, NULL))
        return "an item needs a whole number as its id";
    if (!quoted || !strchr("'\"", *quoted) || !quoted[1])
        return "an item needs a name in quotes";

    g_autofree char *escaped = g_strndup(quoted + 1, strlen(quoted) - 2);
    if (!rfs_class_name(names, id))
        g_hash_table_insert(names->by_label, GSIZE_TO_POINTER(id), g_strcompress(escaped));
    return NULL;
}

bool rfs_is_label_map(const char *text)
{
    return g_regex_match_simple("^(?:\\s++|" COMMENT ")*+item\\s*:?\\s*\\{", text, G_REGEX_RAW, 0);
}

/* Protobuf's text format, of which only the fields directly in an item matter. */
bool rfs_read_label_map(RfsClassNames *names, const char *text, GError **error)
{
    g_autoptr(GRegex) tokens =
        g_regex_new(STRING "|" COMMENT "|[\\w.+-]++|[^\\s:,;]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(Item) item = {0};
    const char *problem = NULL;
    char **field = NULL;
    int depth = 0, start = 0, line = 1;

    for (g_regex_match(tokens, text, 0, &match); !problem && g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *token = g_match_info_fetch(match, 0);
        g_match_info_fetch_pos(match, 0, &start, NULL);
        if (*token == '#')
            continue;
        if (field) {
            g_free(*field);
            *g_steal_pointer(&field) = g_steal_pointer(&token);
        } else if (*token == '{') {
            depth++;
        } else if (*token == '}' && --depth <= 0) {
            problem = depth ? "a } closes nothing" : add_item(names, &item);
            clear_item(&item);
        } else if (depth == 1) {
            field = field_of(&item, token);
        }
    }
    if (!problem && !depth)
        return true;
    for (int i = 0; i < start; i++)
        line += text[i] == '\n';
    return rfs_fail(error, RFS_ERROR_SOURCE, "line %d: %s", line,
                    problem ? problem : "an item is not closed");
}
