#include "collection/published.h"

#include "discovery/discovery.h"
#include "discovery/probe.h"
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
    for (unsigned i = 0; i < collection->shards->len; i++) {
        const char *path = rfs_collection_shard(collection, i)->source->portable_path;
        rfs_put(list, rfs_bytes(path, strlen(path) + 1));
    }
    rfs_manifest_note(collection->index_folder, list_key(), rfs_bytes_of_string(list));
}

bool rfs_check_published(const RfsCollection *collection, GError **error)
{
    const RfsOptions *options = &collection->context->options;

    if (rfs_manifest_use(collection->index_folder) != RFS_MANIFEST_PUBLISHED)
        return true;

    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_choice = options->exclude;
    for (unsigned i = 0; i < collection->discoveries->len; i++) {
        const RfsDiscovery *found = &g_array_index(collection->discoveries, RfsDiscovery, i);

        if (found->file.source->portable_path)
            g_hash_table_add(present, (char *)found->file.source->portable_path);
        is_choice |= found->from.is_chosen;
    }

    if (!g_hash_table_size(present))
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "the index in %s is of other data: it has no shard of the same path and "
                        "size as any of these",
                        options->index_dir);

    RfsBytes list = rfs_manifest_find(collection->index_folder, list_key());
    const char *first = NULL;
    size_t absent = 0;
    for (size_t at = 0; list.size && !list.data[list.size - 1] && at < list.size;) {
        const char *path = (const char *)list.data + at;

        if (!g_hash_table_contains(present, path) && !absent++)
            first = path;
        at += strlen(path) + 1;
    }
    if (absent && !is_choice)
        g_message("warning: %zu of the published shards are missing or have another size; the "
                  "first is %s",
                  absent, first);
    return true;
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
