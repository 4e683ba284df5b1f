#include "tree/suggestions.h"

#include "base/nearest.h"
#include "schema/image_role.h"
#include "tree/layout/layouts.h"
#include "tree/tree.h"
#include "view/operators.h"
#include "view/where.h"

#define MAX_SUGGESTIONS 1000

typedef struct {
    RfsFolder *folder;
    const char *start;
    GPtrArray *names;
} Search;

static void offer(const Search *search, const char *before, const char *word, const char *after)
{
    g_autofree char *name = g_strconcat(before, word, after, NULL);

    if (g_str_has_prefix(name, search->start) && search->names->len < MAX_SUGGESTIONS &&
        !g_ptr_array_find_with_equal_func(search->names, name, g_str_equal, NULL))
        g_ptr_array_add(search->names, g_steal_pointer(&name));
}

static bool offer_entry(void *data, uint64_t number, const char *name, bool is_folder)
{
    const Search *search = data;

    offer(search, "", name, is_folder ? "/" : "");
    return search->names->len < MAX_SUGGESTIONS;
}

static void offer_conditions(const Search *search, const char *before, const char *key)
{
    g_autofree char *head = g_strconcat(before, key, "-", NULL);
    g_autoptr(GString) list = g_string_new(NULL);

    if (!g_str_has_prefix(search->start, head)) {
        offer(search, head, "", "");
        return;
    }
    rfs_put_comparisons(list);
    g_auto(GStrv) words = g_strsplit(list->str, ", ", -1);
    for (char **word = words; *word; word++)
        offer(search, head, *word, "-");
}

static void offer_keys(const Search *search, const char *before, RfsOperand operand)
{
    const RfsView *view = search->folder->view;
    const RfsSchema *schema = view->collection->schema;

    for (size_t i = 0; schema && i < schema->key_count; i++) {
        if (!rfs_view_shows(view, &schema->keys[i]))
            continue;
        if (operand == RFS_OPERAND_CONDITION)
            offer_conditions(search, before, schema->keys[i].name);
        else
            offer(search, before, schema->keys[i].name, operand == RFS_OPERAND_KEY ? "/" : "");
    }
}

static void offer_operands(const Search *search, const char *prefix, RfsOperand operand)
{
    const GArray *splits = search->folder->view->collection->splits;
    const GPtrArray *views = search->folder->tree->view_names;
    const char *comma = operand == RFS_OPERAND_KEYS || operand == RFS_OPERAND_MEMBERS
                            ? strrchr(search->start, ',')
                            : NULL;
    g_autofree char *before =
        comma ? g_strndup(search->start, (size_t)(comma + 1 - search->start)) : g_strdup(prefix);

    if (operand != RFS_OPERAND_SPLIT && operand != RFS_OPERAND_MEMBERS) {
        offer_keys(search, before, operand);
        return;
    }
    for (unsigned i = 0; i < splits->len; i++)
        offer(search, before, g_array_index(splits, RfsSplit, i).name,
              operand == RFS_OPERAND_SPLIT ? "/" : "");
    for (unsigned i = 0; operand == RFS_OPERAND_MEMBERS && i < views->len; i++)
        offer(search, before, views->pdata[i], "");
}

static void offer_images(const Search *search)
{
    const RfsView *view = search->folder->view;
    const RfsSchema *schema = view->collection->schema;

    for (size_t i = 0; schema && i < schema->key_count; i++) {
        const RfsKey *key = &schema->keys[i];
        if (key != schema->image && rfs_view_shows(view, key) &&
            (rfs_key_holds_pictures(key) || rfs_key_picture(key)))
            offer(search, "images-", key->name, "/");
    }
}

static void offer_operators(const Search *search)
{
    RfsOperand operand;
    const char *prefix;

    offer(search, "", "batch-", "");
    offer(search, "", "page-", "");
    if (search->folder->view->collection->schema)
        offer(search, "", "tfds", "/");
    offer_images(search);
    for (size_t i = 0; (prefix = rfs_operator_prefix(i, &operand)); i++) {
        if (operand == RFS_OPERAND_MEMBERS && search->folder->view->parent)
            continue;
        if (operand > RFS_OPERAND_NONE && g_str_has_prefix(search->start, prefix))
            offer_operands(search, prefix, operand);
        else
            offer(search, "", prefix, operand == RFS_OPERAND_NONE ? "/" : "");
    }
}

GPtrArray *rfs_suggest(RfsFolder *folder, const char *start, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    Search search = {folder, start, names};

    if (!rfs_folder_list(folder, &(RfsListing){0, offer_entry, &search, .with_unlisted = true},
                         error))
        return NULL;
    if (rfs_folder_is_view(folder))
        offer_operators(&search);
    return g_steal_pointer(&names);
}

static bool offer_nearest(void *nearest, uint64_t number, const char *name, bool is_folder)
{
    rfs_nearest_offer(nearest, name);
    return true;
}

/* In "shufle-7", only the word is compared, and the rest is kept. */
static char *nearest_operator(const char *name)
{
    size_t size = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z);
    g_autofree char *word = g_strndup(name, size);
    g_auto(RfsNearest) nearest = {word};
    const char *prefix;
    RfsOperand operand;

    for (size_t i = 0; (prefix = rfs_operator_prefix(i, &operand)); i++) {
        g_autofree char *known = g_strndup(prefix, strcspn(prefix, "-"));
        rfs_nearest_offer(&nearest, known);
    }
    rfs_nearest_offer(&nearest, "batch");
    rfs_nearest_offer(&nearest, "tfds");
    if (name[size] == '-')
        rfs_nearest_offer(&nearest, "images");
    return nearest.best && strcmp(nearest.best, word) != 0
               ? g_strconcat(nearest.best, name + size, NULL)
               : NULL;
}

static char *nearest_name(RfsFolder *folder, const char *name)
{
    const GArray *splits = folder->view->collection->splits;
    g_auto(RfsNearest) nearest = {name};

    for (unsigned i = 0; i < splits->len; i++)
        if (strcmp(name, g_array_index(splits, RfsSplit, i).name) == 0)
            return g_strconcat("split-", name, NULL);
    if (rfs_folder_list(folder, &(RfsListing){0, offer_nearest, &nearest, .with_unlisted = true},
                        NULL) &&
        nearest.best)
        return g_strdup(nearest.best);
    return nearest_operator(name);
}

bool rfs_fail_unknown_name(RfsFolder *folder, const char *name, GError **error)
{
    g_autofree char *meant = nearest_name(folder, name);
    g_autofree char *last_operator = g_path_get_basename(folder->path);
    if (meant)
        return rfs_fail(error, RFS_ERROR_PATH, "no such file or operator; did you mean %s?", meant);
    if (g_str_has_prefix(last_operator, "where-"))
        return rfs_fail(error, RFS_ERROR_PATH,
                        "no such file or operator; if a value has a /, write that as ~2F");
    return rfs_fail(error, RFS_ERROR_PATH,
                    "no such file or operator; the file README at the root lists them all");
}
