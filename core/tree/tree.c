#include "tree/tree.h"

#include "collection/meaning.h"
#include "derived/join.h"
#include "tree/encoding/encodings.h"
#include "tree/layout/layouts.h"

#include <limits.h>
#include <unistd.h>

#define MTIME_SPREAD_SECONDS 3600
#define MAX_KNOWN_FOLDERS 4096

/* Tools such as rsync take a file with the same size and second for the same file. So the time is
 * the newest shard's, set back by up to an hour according to everything that shapes content. */
static struct timespec mtime_of(const RfsTree *tree)
{
    const RfsCollection *collection = tree->collection;
    const RfsOptions *options = &collection->context->options;
    g_autoptr(GString) recipe = g_string_new(NULL);
    const RfsEncoding *encoding = collection->schema && collection->schema->image
                                      ? &rfs_encoding_image_metadata
                                      : &rfs_encoding_json;
    RfsDigest shaping = rfs_sizes_recipe(tree->root->view, encoding->saved_sizes.version);
    int64_t newest = 0;

    for (size_t i = 0; i < collection->shards->len; i++) {
        const RfsShard *shard = rfs_collection_shard(collection, i);
        newest = MAX(newest, shard->source->mtime);
        rfs_put64(recipe, collection->is_lazy ? shard->count : shard->info->fingerprint);
        rfs_put64(recipe, (uint64_t)shard->source->mtime);
        rfs_put_sized(recipe, rfs_bytes_of_text(
                                  collection->split_names[i] ? collection->split_names[i] : ""));
        rfs_put32(recipe, g_str_hash(shard->source->path));
    }
    rfs_put_digest(recipe, &shaping);
    for (size_t i = 0; collection->classes && i < collection->classes->count; i++)
        rfs_put_sized(recipe, rfs_bytes_of_text(collection->classes->all[i].folder));
    for (char **view = options->views; view && *view; view++)
        rfs_put_sized(recipe, rfs_bytes_of_text(*view));
    for (char **key = options->steps; key && *key; key++)
        rfs_put_sized(recipe, rfs_bytes_of_text(*key));
    rfs_put_varint(recipe, collection->container->id);
    rfs_put_meaning(recipe, collection);
    for (unsigned i = 0; i < collection->sets->len; i++)
        rfs_put_digest(recipe, &((const RfsValueSet *)collection->sets->pdata[i])->digest);

    RfsDigest digest = rfs_digest(rfs_bytes_of_string(recipe));
    return (struct timespec){
        MAX(newest / 1000000000, MTIME_SPREAD_SECONDS) -
            rfs_load32(digest.bytes) % MTIME_SPREAD_SECONDS,
        rfs_load32(digest.bytes + 4) % 1000000000,
    };
}

static bool add_named_view(RfsTree *tree, const char *option, GError **error)
{
    const char *equals = strchr(option, '=');
    g_autofree char *name = g_strndup(option, equals ? (size_t)(equals - option) : 0);
    g_auto(RfsNode) node = {0};

    if (!equals || !*name || strlen(name) > NAME_MAX || strchr(name, '/') || !strcmp(name, ".") ||
        !strcmp(name, ".."))
        return rfs_fail(error, RFS_ERROR_USAGE, "expected NAME=PATH, where NAME is a file name");
    if (g_ptr_array_find_with_equal_func(tree->view_names, name, g_str_equal, NULL))
        return rfs_fail(error, RFS_ERROR_USAGE, "that name is given twice");
    if (!rfs_tree_resolve(tree, equals + 1, &node, error))
        return false;
    if (node.is_file || rfs_folder_lists_named_views(node.folder))
        return rfs_fail(error, RFS_ERROR_USAGE, "PATH must be a view, or a folder in one");
    if (rfs_folder_is_view(node.folder))
        rfs_view_give_name(tree->root->view, name, node.folder->view);
    g_ptr_array_add(tree->view_names, g_steal_pointer(&name));
    g_ptr_array_add(tree->view_folders, rfs_folder_ref(node.folder));
    return true;
}

RfsTree *rfs_tree_open(const RfsOptions *options, char *const *sources, GError **error)
{
    RfsCollection *collection = rfs_open_and_join(options, sources, error);

    if (!collection)
        return NULL;

    g_autoptr(RfsTree) tree = g_new0(RfsTree, 1);
    g_autoptr(RfsView) root = rfs_view_new_root(collection);

    tree->collection = collection;
    tree->render_ahead = rfs_render_ahead_new(collection->context);
    tree->scheduler = rfs_scheduler_new(collection->context);
    tree->sizes = rfs_sizes_new();
    tree->root = rfs_view_folder_new(tree, root);
    tree->view_names = g_ptr_array_new_with_free_func(g_free);
    tree->view_folders = g_ptr_array_new_with_free_func((GDestroyNotify)rfs_folder_unref);
    tree->known_folders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)rfs_folder_unref);
    g_mutex_init(&tree->lock);
    tree->mtime = mtime_of(tree);
    tree->owner = geteuid();
    tree->group = collection->all_sources.access.group;
    tree->readers = collection->all_sources.access.readers | S_IRUSR;
    for (char **view = collection->context->options.views; view && *view; view++) {
        if (!add_named_view(tree, *view, error)) {
            g_prefix_error(error, "--view %s: ", *view);
            return NULL;
        }
    }
    return g_steal_pointer(&tree);
}

void rfs_tree_free(RfsTree *tree)
{
    rfs_render_ahead_free(tree->render_ahead);
    rfs_scheduler_free(tree->scheduler);
    g_hash_table_unref(tree->known_folders);
    g_mutex_clear(&tree->lock);
    g_ptr_array_unref(tree->view_names);
    g_ptr_array_unref(tree->view_folders);
    rfs_sizes_free(tree->sizes);
    rfs_folder_unref(tree->root);
    rfs_collection_free(tree->collection);
    g_free(tree);
}

bool rfs_node_descend(RfsNode *node, const char *name, GError **error)
{
    RfsFound found;

    if (node->is_file)
        return rfs_fail(error, RFS_ERROR_PATH, "what comes before it is a file");
    if (!rfs_folder_find(node->folder, name, &found, error))
        return false;
    node->is_file = !found.folder;
    if (node->is_file)
        return rfs_folder_open(node->folder, found.number, &node->file, error);
    rfs_folder_unref(node->folder);
    node->folder = found.folder;
    return true;
}

static gboolean is_unused(void *path, void *folder, void *data)
{
    return ((RfsFolder *)folder)->references == 1;
}

/* Makes the node's folder the one that is known under `path`. If there is none, returns false, or
 * with `may_add` makes its own known. */
static bool share_folder(RfsTree *tree, const char *path, bool may_add, RfsNode *node)
{
    RFS_LOCK(&tree->lock);
    RfsFolder *known = g_hash_table_lookup(tree->known_folders, path);

    if (known) {
        rfs_folder_unref(node->folder);
        node->folder = rfs_folder_ref(known);
    } else if (may_add) {
        if (g_hash_table_size(tree->known_folders) >= MAX_KNOWN_FOLDERS)
            g_hash_table_foreach_remove(tree->known_folders, is_unused, NULL);
        g_hash_table_insert(tree->known_folders, g_strdup(path), rfs_folder_ref(node->folder));
    }
    return known || may_add;
}

/* `path` ends with `name`. */
static bool descend_shared(RfsTree *tree, const char *path, const char *name, RfsNode *node,
                           GError **error)
{
    return share_folder(tree, path, false, node) ||
           (rfs_node_descend(node, name, error) &&
            (node->is_file || share_folder(tree, path, true, node)));
}

/* Someone who types a key with its slashes gets components that lead nowhere. If `name` and some of
 * `rest` would do with dots between them, returns that. */
static char *dotted_name(RfsFolder *folder, const char *name, const char *rest)
{
    g_autoptr(GString) joined = g_string_new(name);

    for (size_t size; *rest && joined->len < NAME_MAX; rest += size + (rest[size] == '/')) {
        g_auto(RfsNode) node = {rfs_folder_ref(folder)};
        size = strcspn(rest, "/");
        rfs_put(g_string_append_c(joined, '.'), rfs_bytes(rest, size));
        if (rfs_node_descend(&node, joined->str, NULL))
            return g_strdup(joined->str);
    }
    return NULL;
}

bool rfs_tree_resolve(RfsTree *tree, const char *path, RfsNode *node, GError **error)
{
    g_autofree char *canonical = g_canonicalize_filename(path, "/");
    g_autoptr(GString) so_far = g_string_new(NULL);
    char *rest = NULL;

    *node = (RfsNode){rfs_folder_ref(tree->root)};
    for (char *name = strtok_r(canonical, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        g_autoptr(GError) cause = NULL;

        rfs_put_text(g_string_append_c(so_far, '/'), name);
        if (descend_shared(tree, so_far->str, name, node, &cause))
            continue;

        bool is_unknown = cause->code == RFS_ERROR_PATH && !node->is_file;
        g_autofree char *meant = is_unknown ? dotted_name(node->folder, name, rest) : NULL;
        if (meant)
            return rfs_fail(error, RFS_ERROR_PATH, "'%s': a key's / is written as a dot; try %s",
                            name, meant);
        g_propagate_prefixed_error(error, g_steal_pointer(&cause), "'%.255s': ", name);
        return false;
    }
    return true;
}

void rfs_node_clear(RfsNode *node)
{
    g_clear_pointer(&node->folder, rfs_folder_unref);
}
