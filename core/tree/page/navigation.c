/* Where a page is, and the links that lead away from it. Each names a file, since a browser does
 * not look for index.html in a folder on disk. */
#include "tree/page/page.h"

#include "base/text.h"
#include "discovery/path_hints.h"
#include "tree/folder.h"

#include <inttypes.h>

/* The lone shard's name, or that of the folder which holds them all. A version gets the folder
 * above it too. */
static char *collection_name(const RfsCollection *collection)
{
    if (collection->shards->len == 1)
        return g_strdup(rfs_file_name(rfs_collection_shard(collection, 0)->source->path));

    g_autofree char *name = g_path_get_basename(collection->folder);
    if (!g_ascii_isdigit(*name))
        return g_steal_pointer(&name);

    g_autofree char *before =
        g_strndup(collection->folder, strlen(collection->folder) - strlen(name) - 1);
    g_autofree char *above = g_path_get_basename(before);
    return g_build_filename(above, name, NULL);
}

/* Whether the folder of this name in a view is no view itself, but lists some. */
static bool lists_views(const char *name)
{
    return g_str_has_prefix(name, "by-") || !strcmp(name, "groups") || !strcmp(name, "views");
}

static void put_crumb(RfsPage *page, const char *name, unsigned levels_up, bool is_view)
{
    bool is_link = is_view && levels_up;

    rfs_html(page, is_link ? "<a href=\"" : "<span>");
    for (unsigned i = 0; is_link && i < levels_up; i++)
        rfs_html(page, "../");
    rfs_html(page, "%s", is_link ? "index.html\">" : "");
    rfs_html_text(page, rfs_bytes_of_text(name));
    rfs_html(page, is_link ? "</a>" : "</span>");
}

/* Returns the last operator of the path, or "" if it does not end in one. */
static const char *put_crumbs(RfsPage *page, const char *root, char **names)
{
    unsigned count = g_strv_length(names);
    const char *last_operator = "";
    bool is_view = true;

    put_crumb(page, root, count, true);
    for (unsigned i = 0; i < count; i++) {
        last_operator = is_view ? names[i] : "";
        is_view = !is_view || !lists_views(names[i]);
        rfs_html(page, " <i>/</i> ");
        put_crumb(page, names[i], count - 1 - i, is_view);
    }
    return last_operator;
}

char *rfs_page_chosen_value(const RfsPage *page, const RfsKey *key, unsigned *levels_up)
{
    g_auto(GStrv) names = g_strsplit(page->file->folder->path, "/", -1);
    unsigned count = g_strv_length(names);
    const char *alias = rfs_view_find_key(page->view, "label", NULL) == key ? "label" : key->name;

    for (unsigned i = count; i-- > 0;) {
        const char *rest = names[i];
        bool is_by = rfs_eat(&rest, "by-");

        *levels_up = count - i;
        if (strcmp(names[i], "steps") == 0 || g_str_has_prefix(names[i], "window-"))
            break;
        if (!(is_by || rfs_eat(&rest, "where-")) ||
            !(rfs_eat(&rest, key->name) || rfs_eat(&rest, alias)))
            continue;
        if (is_by ? !*rest && names[i + 1] : rfs_eat(&rest, "-eq-"))
            return g_strdup(is_by ? names[i + 1] : rest);
    }
    *levels_up = 0;
    return NULL;
}

/* The label that the path has chosen, if that is an integer. A text names itself there. */
static bool find_chosen_label(const RfsPage *page, const RfsKey *key, int64_t *label)
{
    g_autofree char *text = rfs_key_kind(key) == RFS_KIND_INT64 && !key->is_one_hot
                                ? rfs_page_chosen_value(page, key, &(unsigned){0})
                                : NULL;
    return text && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, label, NULL);
}

static const char *chosen_class_name(const RfsPage *page)
{
    const RfsCollection *collection = page->view->collection;
    const RfsBoxes *boxes = collection->boxes;
    int64_t label;

    if (collection->classes && find_chosen_label(page, page->schema->label, &label))
        return rfs_class_name(&collection->classes->names, (uint64_t)label);
    if (!boxes || !find_chosen_label(page, boxes->label, &label))
        return NULL;
    for (unsigned i = 0; i < boxes->categories->len; i++) {
        const RfsCategory *category = boxes->categories->pdata[i];
        if (category->label == label)
            return category->name;
    }
    return NULL;
}

static void put_totals(RfsPage *page)
{
    const RfsCollection *collection = page->view->collection;

    rfs_html(page, "<p><b>");
    rfs_html_quantity(page, page->view->count, "record");
    rfs_html(page, "</b>");
    if (page->view->count != collection->count) {
        rfs_html(page, " from a collection of ");
        rfs_html_count(page, collection->count);
    }
    rfs_html(page, " &middot; ");
    rfs_html_size(page, collection->payload_bytes);
    rfs_html(page, " in ");
    rfs_html_quantity(page, collection->shards->len, "shard");
    if (collection->damaged_count) {
        rfs_html(page, " &middot; <span class=\"problem\">");
        rfs_html_count(page, collection->damaged_count);
        rfs_html(page, " damaged</span>");
    }
    rfs_html(page, "</p>");
}

static void put_view_links(RfsPage *page, const char *last_operator)
{
    const RfsCollection *collection = page->view->collection;
    const GArray *splits = collection->splits;
    uint64_t seed;

    rfs_html(page, "<nav>");
    for (unsigned i = 0; !*page->file->folder->path && splits->len > 1 && i < splits->len; i++) {
        const RfsSplit *split = &g_array_index(splits, RfsSplit, i);
        rfs_html(page, "<a href=\"split-%s/index.html\">%s <small>", split->name, split->name);
        rfs_html_count(page, split->count);
        rfs_html(page, "</small></a>");
    }
    if (page->view->count && page->has_episodes)
        rfs_html(page, "<a href=\"steps/index.html\">Steps</a>");
    if (rfs_eat(&last_operator, "shuffle-") && rfs_eat_number(&last_operator, &seed))
        rfs_html(page,
                 "<a class=\"go\" href=\"../shuffle-%" PRIu64 "/index.html\">Shuffle again</a>",
                 seed + 1);
    else if (page->view->count > 1)
        rfs_html(page, "<a class=\"go\" href=\"shuffle-1/index.html\">Shuffle</a>");
    rfs_html(page, "</nav>");
}

void rfs_html_heading(RfsPage *page)
{
    const char *path = page->file->folder->path;
    g_autofree char *root = collection_name(rfs_collection_root(page->view->collection));
    g_autofree char *title = g_build_path("/", root, path, NULL);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    rfs_html(page, "<title>");
    rfs_html_text(page, rfs_bytes_of_text(title));
    rfs_html(page, "</title>\n<header><div><h1>");
    const char *last_operator = put_crumbs(page, root, names);
    const char *class_name = chosen_class_name(page);
    if (class_name) {
        rfs_html(page, " <i>&middot;</i> ");
        rfs_html_text(page, rfs_bytes_of_text(class_name));
    }
    rfs_html(page, "</h1>");
    put_totals(page);
    rfs_html(page, "</div>");
    put_view_links(page, last_operator);
    rfs_html(page, "</header>\n");
}

/* Pages are numbered from 0 here, and from 1 in their names. */
static void put_page_link(RfsPage *page, const char *text, uint64_t number)
{
    if (number == page->file->value || number >= rfs_page_count(page->view->count))
        rfs_html(page, "<span>%s</span>", text);
    else if (number)
        rfs_html(page, "<a href=\"page-%" PRIu64 ".html\">%s</a>", number + 1, text);
    else
        rfs_html(page, "<a href=\"index.html\">%s</a>", text);
}

void rfs_html_pager(RfsPage *page)
{
    uint64_t number = page->file->value, count = rfs_page_count(page->view->count);

    if (!page->view->count)
        return;
    rfs_html(page, "<div class=\"pager\"><h2>Records ");
    rfs_html_count(page, page->positions.start);
    rfs_html(page, " to ");
    rfs_html_count(page, page->positions.end - 1);
    rfs_html(page, "</h2>");
    if (count > 1) {
        rfs_html(page, "<nav>");
        put_page_link(page, "First", 0);
        put_page_link(page, "Previous", number - 1);
        rfs_html(page, "<small>");
        rfs_html_count(page, number + 1);
        rfs_html(page, " of ");
        rfs_html_count(page, count);
        rfs_html(page, "</small>");
        put_page_link(page, "Next", number + 1);
        put_page_link(page, "Last", count - 1);
        rfs_html(page, "</nav>");
    }
    rfs_html(page, "</div>\n");
}

static bool put_file_link(void *data, uint64_t number, const char *name, bool is_folder)
{
    RfsPage *page = data;

    if (!is_folder && strcmp(name, "index.html") != 0)
        rfs_html(page, "<a href=\"%s\">%s</a>", name, name);
    return true;
}

bool rfs_html_file_links(RfsPage *page, GError **error)
{
    rfs_html(page, "<footer><h2>Files of this view</h2><nav>");
    if (!rfs_folder_list(page->file->folder,
                         &(RfsListing){0, put_file_link, page, .with_unlisted = true}, error))
        return false;
    rfs_html(page, "</nav><p>Made by recordfs. The links work while the data is mounted.</p>"
                   "</footer>\n</html>\n");
    return true;
}
