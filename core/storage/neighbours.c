#include "storage/neighbours.h"

#include "base/files.h"
#include "base/text.h"
#include "remote/ranges.h"
#include "remote/url.h"

RfsInnerFolder *rfs_add_inner_folder(RfsSourcePool *pool, RfsInnerFolder *folder)
{
    GHashTable *folders = rfs_source_pool_neighbourhood(pool)->inner_folders;
    RfsInnerFolder *known = g_hash_table_lookup(folders, folder->path);

    if (known)
        folder->free(folder);
    else
        g_hash_table_insert(folders, (char *)folder->path, folder);
    return known ? known : folder;
}

/* The one that is at `path` or above it, or NULL. */
static RfsInnerFolder *inner_folder_of(RfsSourcePool *pool, const char *path)
{
    g_autofree char *above = g_strdup(path);
    RfsInnerFolder *folder;
    char *slash;

    while (!(folder =
                 g_hash_table_lookup(rfs_source_pool_neighbourhood(pool)->inner_folders, above)) &&
           (slash = strrchr(above, '/')))
        *slash = '\0';
    return folder;
}

static void add_names_inside(GPtrArray *names, const RfsInnerFolder *inner, const char *folder)
{
    GHashTableIter files;

    g_hash_table_iter_init(&files, inner->files);
    for (void *path; g_hash_table_iter_next(&files, &path, NULL);) {
        const char *name = path;
        if (rfs_eat(&name, folder) && rfs_eat(&name, "/") && !strchr(name, '/'))
            g_ptr_array_add(names, g_strdup(name));
    }
}

/* A file that is withheld, too large or no text is that for everyone, and is no outage. */
static void note_failure(RfsSourcePool *pool, const GError *error)
{
    RfsNeighbourhood *neighbourhood = rfs_source_pool_neighbourhood(pool);
    RFS_LOCK(&neighbourhood->lock);

    if (error->code != RFS_ERROR_IO && error->code != RFS_ERROR_CANCELLED)
        return;
    g_clear_error(&neighbourhood->last_outage);
    neighbourhood->last_outage = g_error_copy(error);
    neighbourhood->outage_count++;
}

unsigned rfs_outage_count(RfsSourcePool *pool)
{
    RfsNeighbourhood *neighbourhood = rfs_source_pool_neighbourhood(pool);
    RFS_LOCK(&neighbourhood->lock);

    return neighbourhood->outage_count;
}

bool rfs_check_no_outage(RfsSourcePool *pool, unsigned count_before, GError **error)
{
    RfsNeighbourhood *neighbourhood = rfs_source_pool_neighbourhood(pool);
    RFS_LOCK(&neighbourhood->lock);

    return neighbourhood->outage_count == count_before ||
           rfs_fail(error, neighbourhood->last_outage->code,
                    "%s; the files beside the shards say what their records mean, so try again",
                    neighbourhood->last_outage->message);
}

static const GPtrArray *objects_in(RfsSourcePool *pool, const char *folder)
{
    g_autoptr(GError) error = NULL;
    const GPtrArray *objects =
        rfs_catalogue_folder(rfs_source_pool_catalogue(pool), folder, &error);

    if (!objects) {
        g_message("warning: %s", error->message);
        note_failure(pool, error);
    }
    return objects;
}

GPtrArray *rfs_names_in(RfsSourcePool *pool, const char *folder)
{
    const RfsInnerFolder *inner = inner_folder_of(pool, folder);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    if (inner) {
        add_names_inside(names, inner, folder);
    } else if (rfs_is_url(folder)) {
        const GPtrArray *objects = objects_in(pool, folder);
        for (unsigned i = 0; objects && i < objects->len; i++)
            g_ptr_array_add(names,
                            g_path_get_basename(((const RfsObject *)objects->pdata[i])->path));
    } else {
        g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
        for (const char *name; entries && (name = g_dir_read_name(entries));)
            g_ptr_array_add(names, g_strdup(name));
    }
    return names;
}

RfsObject *rfs_find_object(RfsSourcePool *pool, const char *url)
{
    g_autofree char *folder = g_strndup(url, (size_t)(strrchr(url, '/') - url));
    return objects_in(pool, folder) ? rfs_catalogue_known(rfs_source_pool_catalogue(pool), url)
                                    : NULL;
}

bool rfs_is_file(RfsSourcePool *pool, const char *path)
{
    const RfsInnerFolder *inner = inner_folder_of(pool, path);

    if (inner)
        return g_hash_table_contains(inner->files, path);
    return rfs_is_url(path) ? rfs_find_object(pool, path) != NULL
                            : g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static char *download(RfsSourcePool *pool, const char *url, GError **error)
{
    RfsObject *object = rfs_catalogue_known(rfs_source_pool_catalogue(pool), url);

    if (!object)
        return rfs_fail_null(error, RFS_ERROR_SOURCE,
                             "a file that is named in an option has to be local");

    g_autoptr(GString) content = rfs_object_download(object, error);
    return content ? rfs_decode_text(content->str, content->len, object->path, error) : NULL;
}

static char *read_text(RfsSourcePool *pool, const char *path, GError **error)
{
    RfsInnerFolder *inner = inner_folder_of(pool, path);
    size_t size;

    if (inner && g_hash_table_contains(inner->files, path)) {
        g_autoptr(GString) member = inner->read(inner, path, error);
        return member ? rfs_decode_text(member->str, member->len, path, error) : NULL;
    }
    if (rfs_is_url(path))
        return download(pool, path, error);

    g_autofree char *content = rfs_read_small_file(path, &size, error);
    return content ? rfs_decode_text(content, size, path, error) : NULL;
}

char *rfs_read_side_file(RfsSourcePool *pool, const char *path, GError **error)
{
    GError *cause = NULL;
    char *text = read_text(pool, path, &cause);

    if (!text) {
        note_failure(pool, cause);
        g_propagate_error(error, cause);
    }
    return text;
}
