#include "collection/indexing.h"

#include "collection/declared.h"
#include "collection/published.h"
#include "column/feature_indexer.h"
#include "discovery/discovery.h"
#include "discovery/leftovers.h"
#include "discovery/probe.h"
#include "remote/url.h"
#include "saved/manifest.h"
#include "schema/old_indexes.h"
#include "storage/neighbours.h"

#include <inttypes.h>

#define LONG_DOWNLOAD (256 * RFS_MIB)

RfsShard *rfs_collection_new_shard(const RfsCollection *collection, const RfsShardFile *file,
                                   size_t number)
{
    return rfs_shard_new(file, (uint32_t)number, collection->index_folder, collection->decoder,
                         &rfs_feature_indexer);
}

bool rfs_find_index(RfsShard *shard, const RfsShardFile *file)
{
    return rfs_shard_find_index(shard, file) && !rfs_index_misses_tensors(shard) &&
           !(rfs_shard_is_unfinished(shard) && rfs_source_await_growth(file->source));
}

/* A busy writer shows itself before the pass. A slow one may do so only afterwards, and then the
 * pass is repeated, since an index must not depend on when it was built. */
bool rfs_build_index(RfsShard *shard, const RfsShardFile *found, RfsProgress *progress,
                     GError **error)
{
    RfsShardFile file = *found;

    rfs_source_outwait_stamp(file.source);
    if (!rfs_source_check_untouched(file.source, error))
        return false;
    for (;; progress = NULL) {
        file.is_growing = file.source->has_grown;
        if (!rfs_shard_scan(shard, &file, progress, error))
            return false;
        if (file.is_growing || !rfs_shard_is_unfinished(shard) ||
            !rfs_source_await_growth(file.source))
            return true;
    }
}

static RfsShard *open_saved(const RfsCollection *collection, const RfsShardFile *file,
                            size_t number)
{
    g_autoptr(RfsShard) shard = rfs_collection_new_shard(collection, file, number);
    return rfs_find_index(shard, file) ? g_steal_pointer(&shard) : NULL;
}

/* What a published index knows by its path and size may be another file, which must not be indexed
 * under the name of the first. */
static RfsShard *scan(const RfsCollection *collection, const RfsShardFile *found, size_t number,
                      RfsProgress *progress, GError **error)
{
    RfsShardFile file = *found;

    if (file.knowledge == RFS_LOOKALIKE && !rfs_sample_ends(file.source, &file.sample, error))
        return NULL;

    g_autoptr(RfsShard) shard = rfs_collection_new_shard(collection, &file, number);
    return rfs_build_index(shard, &file, progress, error) ? g_steal_pointer(&shard) : NULL;
}

static void note_growing_shards(RfsCollection *collection)
{
    for (unsigned i = 0; i < collection->shards->len; i++) {
        const RfsShard *shard = rfs_collection_shard(collection, i);
        if (shard->source->has_grown)
            rfs_warn(&collection->notes,
                     "%s is still being written; this takes the %" PRIu64
                     " whole records that it had when it was opened",
                     shard->source->path, shard->count);
    }
}

typedef struct {
    RfsCollection *collection;
    uint64_t part, parts;
    RfsProgress progress;
} Indexing;

static const RfsShardFile *file_at(const Indexing *indexing, size_t index)
{
    return &g_array_index(indexing->collection->discoveries, RfsDiscovery,
                          indexing->part + index * indexing->parts)
                .file;
}

static bool look_for_index(void *data, size_t index, GError **error)
{
    const Indexing *indexing = data;

    indexing->collection->shards->pdata[index] =
        open_saved(indexing->collection, file_at(indexing, index), index);
    return true;
}

static bool build_index(void *data, size_t index, GError **error)
{
    Indexing *indexing = data;
    void **shard = &indexing->collection->shards->pdata[index];

    return *shard || (*shard = scan(indexing->collection, file_at(indexing, index), index,
                                    &indexing->progress, error));
}

static void announce_download(uint64_t bytes, const RfsOptions *options)
{
    g_autofree char *size = g_format_size(bytes);

    if (bytes >= LONG_DOWNLOAD && !options->rebuild)
        g_message("indexing will download %s, once; if it is stopped, finished shards are kept. "
                  "For a first look, --head N takes only the first N records",
                  size);
}

static bool open_all(RfsCollection *collection, uint64_t part, uint64_t parts, GError **error)
{
    RfsContext *context = collection->context;
    Indexing indexing = {collection, part, parts, {context, "indexing"}};
    unsigned all = collection->discoveries->len, count = rfs_divide_up(all - MIN(part, all), parts);
    uint64_t download = 0;

    g_ptr_array_set_size(collection->shards, (int)count);
    if (!rfs_scan_in_parallel(context, count, look_for_index, &indexing, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const RfsSource *source = file_at(&indexing, i)->source;
        indexing.progress.total += collection->shards->pdata[i] ? 0 : source->size;
        download += collection->shards->pdata[i] || !source->object ? 0 : source->size;
    }
    announce_download(download, &context->options);

    bool ok = rfs_scan_in_parallel(context, count, build_index, &indexing, error);
    rfs_progress_end(&indexing.progress);
    return ok;
}

/* The first so many records. */
typedef struct {
    RfsCollection *collection;
    uint64_t left;
    GHashTable *stems;
} Head;

/* A copy or a side file is dropped later, so its records do not count. */
static RfsShard *open_next(Head *head, const RfsDiscovery *found, size_t number, GError **error)
{
    RfsShardFile file = found->file;

    file.most_records = head->left;

    RfsShard *shard = open_saved(head->collection, &file, number);
    if (!shard && !(shard = scan(head->collection, &file, number, NULL, error)))
        return NULL;
    if (!rfs_stems_find_or_add(head->stems, found, head))
        head->left -= MIN(head->left, shard->count);
    return shard;
}

static bool count_shard(void *head, const RfsDiscovery *found, bool *is_enough, GError **error)
{
    g_autoptr(RfsShard) shard = open_next(head, found, 0, error);

    *is_enough = !((Head *)head)->left;
    return shard;
}

/* A file may have been taken for a damaged shard since they were counted, so they are counted
 * again. */
static bool open_head(RfsCollection *collection, GError **error)
{
    g_autoptr(GHashTable) stems = rfs_stems_new();
    Head head = {collection, collection->context->options.head, stems};
    GArray *discoveries = collection->discoveries;

    for (unsigned i = 0; i < discoveries->len && head.left; i++) {
        RfsShard *shard = open_next(&head, &g_array_index(discoveries, RfsDiscovery, i), i, error);
        if (!shard)
            return false;
        g_ptr_array_add(collection->shards, shard);
    }
    g_array_set_size(discoveries, collection->shards->len);
    return true;
}

bool rfs_check_complete(const RfsCollection *collection, GError **error)
{
    const RfsOptions *options = &collection->context->options;

    if (!collection->notes.gap || options->partial)
        return true;
    return rfs_fail(error, RFS_ERROR_SOURCE,
                    "the collection is incomplete: %s; to read what is there, give --partial",
                    collection->notes.gap);
}

static bool load_manifest(const RfsCollection *collection, char *const *sources, GError **error)
{
    const RfsOptions *options = &collection->context->options;
    g_autoptr(GString) decoding = g_string_new(NULL), names = g_string_new(NULL);

    rfs_put_varint(decoding, collection->container->id);
    rfs_put_digest(decoding, &collection->decoder->digest);
    rfs_put_varint(names, options->no_verify);
    for (; *sources; sources++) {
        g_autofree char *name = rfs_is_url(*sources) ? rfs_without_secrets(*sources)
                                                     : g_canonicalize_filename(*sources, NULL);
        rfs_put_sized(names, rfs_bytes(name, strlen(name) - g_str_has_suffix(name, "/")));
    }
    return rfs_manifest_load(collection->index_folder, rfs_bytes_of_string(decoding),
                             rfs_bytes_of_string(names), error);
}

static bool may_defer(void *head, const char *folder)
{
    return rfs_load_bounds(((Head *)head)->collection, folder);
}

bool rfs_index_sources(RfsCollection *collection, char *const *sources, uint64_t part,
                       uint64_t parts, GError **error)
{
    const RfsOptions *options = &collection->context->options;
    g_autoptr(GHashTable) stems = rfs_stems_new();
    Head head = {collection, options->head, stems};

    if (!options->head && !load_manifest(collection, sources, error))
        return false;

    bool may_wait = !options->head && !options->scan && !options->joins && !options->strict &&
                    !options->rebuild &&
                    rfs_manifest_use(collection->index_folder) == RFS_MANIFEST_OWN;
    RfsDiscoveryRequest request = {collection->pool,
                                   collection->index_folder,
                                   collection->container,
                                   options->head ? count_shard : NULL,
                                   may_wait ? may_defer : NULL,
                                   &head};
    if (!(collection->discoveries =
              rfs_discover_shards(&request, sources, &collection->notes, error)) ||
        !rfs_check_no_outage(collection->pool, 0, error) ||
        !rfs_check_published(collection, error) || !rfs_check_complete(collection, error) ||
        (may_wait && !rfs_defer_shards(collection, error)))
        return false;
    if (collection->is_lazy)
        return true;
    if (options->head ? !open_head(collection, error) : !open_all(collection, part, parts, error))
        return false;
    note_growing_shards(collection);
    return true;
}
