#include "discovery/beside.h"

#include "base/text.h"
#include "discovery/search.h"
#include "storage/neighbours.h"

#define LABEL_MAP "label_map.pbtxt"

bool rfs_enter_folder(char **folder, const RfsShard *shard)
{
    g_autofree char *previous = *folder;

    *folder =
        shard->side_folder ? g_strdup(shard->side_folder) : g_path_get_dirname(shard->source->path);
    return g_strcmp0(previous, *folder) != 0;
}

bool rfs_has_side_file(RfsSourcePool *pool, const char *path)
{
    return !rfs_is_excluded(rfs_source_pool_context(pool)->options.exclude, path) &&
           rfs_is_file(pool, path);
}

json_t *rfs_load_json(RfsSourcePool *pool, const char *path, RfsNotes *notes)
{
    g_autoptr(GError) error = NULL;
    json_error_t problem;

    if (!rfs_has_side_file(pool, path))
        return NULL;
    g_autofree char *text = rfs_read_side_file(pool, path, &error);
    json_t *json = text ? json_loads(text, 0, &problem) : NULL;
    if (notes && !text)
        rfs_warn(notes, "%s", error->message);
    else if (notes && !json)
        rfs_warn(notes, "%s is ignored: line %d: %s", path, problem.line, problem.text);
    return json;
}

static RfsSourcePool *pool_of(const GPtrArray *shards)
{
    return ((const RfsShard *)shards->pdata[0])->source->pool;
}

static bool add_if_there(GPtrArray *paths, RfsSourcePool *pool, const char *folder,
                         const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    if (!rfs_has_side_file(pool, path))
        return false;
    g_ptr_array_add(paths, g_steal_pointer(&path));
    return true;
}

/* A slash in a key is a dash in the file's name if it stands for nesting, and else a dot. */
GPtrArray *rfs_find_labels_files(const GPtrArray *shards, RfsBytes key)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *dashed = g_strdup_printf("%.*s.labels.txt", (int)key.size, key.data);
    g_autofree char *dotted = g_strdelimit(g_strdup(dashed), "/", '.');
    g_autofree char *folder = NULL;

    g_strdelimit(dashed, "/", '-');
    for (unsigned i = 0; i < shards->len; i++)
        if (rfs_enter_folder(&folder, shards->pdata[i]) &&
            !add_if_there(paths, pool_of(shards), folder, dashed))
            add_if_there(paths, pool_of(shards), folder, dotted);
    return paths;
}

/* Names such as pets_label_map.pbtxt count where there is no plain label_map.pbtxt. */
static void add_label_maps(GPtrArray *paths, RfsSourcePool *pool, const char *folder)
{
    if (add_if_there(paths, pool, folder, LABEL_MAP))
        return;

    g_autoptr(GPtrArray) names = rfs_names_in(pool, folder);
    g_ptr_array_sort(names, rfs_compare_texts);
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (*name != '.' && g_str_has_suffix(name, LABEL_MAP))
            add_if_there(paths, pool, folder, name);
    }
}

GPtrArray *rfs_find_label_maps(const GPtrArray *shards)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = NULL;

    for (unsigned i = 0; i < shards->len; i++)
        if (rfs_enter_folder(&folder, shards->pdata[i]))
            add_label_maps(paths, pool_of(shards), folder);
    return paths;
}
