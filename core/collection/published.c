#include "collection/published.h"

#include "discovery/discovery.h"
#include "discovery/path_hints.h"
#include "discovery/probe.h"
#include "discovery/search.h"
#include "saved/manifest.h"
#include "shard/deferral.h"

static RfsDigest list_key(void)
{
    return rfs_digest(rfs_bytes_of_text("shards"));
}

void rfs_note_published(const RfsCollection *collection)
{
    if (rfs_manifest_use(collection->index_folder) != RFS_MANIFEST_PUBLISHING)
        return;

    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < collection->discoveries->len; i++) {
        const RfsDiscovery *found = &g_array_index(collection->discoveries, RfsDiscovery, i);

        rfs_put_sized(list, rfs_bytes_of_text(found->file.source->portable_path));
        rfs_put_sized(list, rfs_bytes_of_text(found->split ? found->split : ""));
    }
    rfs_manifest_note(collection->index_folder, list_key(), rfs_bytes_of_string(list));
}

/* A published shard, at its place in this copy. */
typedef struct {
    char *path;
    char *group; /* its folder and its split, which people copy whole or not at all */
} Listed;

static void clear_listed(void *data)
{
    g_free(((Listed *)data)->path);
    g_free(((Listed *)data)->group);
}

/* `known` is any file here that the index knows. */
static GArray *list_published(RfsIndexFolder *index_folder, const RfsSource *known)
{
    RfsParser list = {rfs_manifest_find(index_folder, list_key())};
    GArray *all = g_array_new(false, false, sizeof(Listed));

    g_array_set_clear_func(all, clear_listed);
    while (list.rest.size && !list.failed) {
        RfsBytes portable = rfs_take_sized(&list), split = rfs_take_sized(&list);
        char *path = g_strdup_printf("%.*s%.*s", (int)(known->portable_path - known->path),
                                     known->path, (int)portable.size, portable.data);
        Listed listed = {path, g_strdup_printf("%.*s%.*s", (int)(rfs_file_name(path) - path), path,
                                               (int)split.size, split.data)};
        g_array_append_val(all, listed);
    }
    return all;
}

/* The paths of the files that are not missing, each with its RfsDiscovery unless it is excluded. */
static GHashTable *find_present(const RfsCollection *collection)
{
    GHashTable *present = g_hash_table_new(g_str_hash, g_str_equal);

    for (unsigned i = 0; i < collection->notes.skipped->len; i++) {
        const RfsSkipped *skipped = &g_array_index(collection->notes.skipped, RfsSkipped, i);
        if (strcmp(skipped->reason, RFS_EXCLUDED) == 0)
            g_hash_table_insert(present, skipped->path, NULL);
    }
    for (unsigned i = 0; i < collection->discoveries->len; i++) {
        RfsDiscovery *found = &g_array_index(collection->discoveries, RfsDiscovery, i);
        g_hash_table_insert(present, found->file.source->path, found);
    }
    return present;
}

static void note_missing(RfsCollection *collection, const RfsSource *known)
{
    g_autoptr(GArray) published = list_published(collection->index_folder, known);
    g_autoptr(GHashTable) present = find_present(collection);
    g_autoptr(GHashTable) searched = g_hash_table_new(g_str_hash, g_str_equal);
    const Listed *all = (const Listed *)published->data, *first = NULL;
    size_t missing = 0;

    for (unsigned i = 0; i < published->len; i++) {
        const RfsDiscovery *found = g_hash_table_lookup(present, all[i].path);
        if (found && !found->from.is_chosen)
            g_hash_table_add(searched, all[i].group);
    }
    for (unsigned i = 0; i < published->len; i++)
        if (g_hash_table_contains(searched, all[i].group) &&
            !g_hash_table_contains(present, all[i].path) && !missing++)
            first = &all[i];
    if (first)
        rfs_note_gap(&collection->notes, false,
                     "%zu of the published index's shards missing, such as %s (if they are gone "
                     "for good, publish it again)",
                     missing, first->path);
}

bool rfs_check_published(RfsCollection *collection, GError **error)
{
    if (rfs_manifest_use(collection->index_folder) != RFS_MANIFEST_PUBLISHED)
        return true;
    for (unsigned i = 0; i < collection->discoveries->len; i++) {
        const RfsSource *source =
            g_array_index(collection->discoveries, RfsDiscovery, i).file.source;

        if (source->portable_path) {
            note_missing(collection, source);
            return true;
        }
    }
    return rfs_fail(error, RFS_ERROR_SOURCE,
                    "the index in %s is of other data: it has no shard of the same path and size "
                    "as any of these",
                    collection->context->options.index_dir);
}

/* The index is fetched here too, since many shards are opened side by side. */
static bool compare_shard(void *data, RfsShard *shard, RfsProgress *progress, GError **error)
{
    const RfsCollection *collection = data;
    const RfsShardFile *file =
        &g_array_index(collection->discoveries, RfsDiscovery, shard->number).file;
    RfsDigest sample = file->sample;
    RfsPagePlace place;

    if (file->knowledge == RFS_LOOKALIKE && !shard->was_scanned &&
        !rfs_sample_ends(shard->source, &sample, error))
        return false;
    if (!rfs_digest_equal(&sample, &file->sample))
        return rfs_fail_as_other_shard(shard, error);
    return rfs_saved_find(&shard->index, RFS_SECTION_INFO, 0, &place, error);
}

void rfs_defer_published(RfsCollection *collection)
{
    if (rfs_manifest_use(collection->index_folder) == RFS_MANIFEST_PUBLISHED)
        collection->deferral =
            rfs_deferral_new(collection->context, collection->shards, compare_shard, collection);
}
