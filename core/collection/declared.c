#include "collection/declared.h"

#include "base/numbers.h"
#include "codec/chunk_file.h"
#include "collection/indexing.h"
#include "collection/label_survey.h"
#include "column/key_bounds.h"
#include "container/frame.h"
#include "discovery/discovery.h"
#include "discovery/probe.h"
#include "metadata/tfds_features.h"
#include "saved/manifest.h"
#include "shard/deferral.h"
#include "storage/downloads.h"

#include <inttypes.h>

/* The group that is read and the next one fit in --memory, and a third may be on its way. */
#define KEPT_MEMORIES 3

static const RfsDiscovery *discovery_at(const RfsCollection *collection, size_t number)
{
    return &g_array_index(collection->discoveries, RfsDiscovery, number);
}

static bool is_of_metadata(const RfsCollection *collection)
{
    return discovery_at(collection, 0)->file.knowledge == RFS_PRESUMED;
}

/* What is wrong with the file is said when its types are read. */
bool rfs_load_bounds(RfsCollection *collection, const char *folder)
{
    if (collection->bounds || collection->decoder->message)
        return collection->bounds;

    g_autofree char *path = g_build_filename(folder, "features.json", NULL);
    g_autoptr(json_t) features = rfs_load_json(collection->pool, path, NULL);
    return features && (collection->bounds = rfs_tfds_bounds(features));
}

static bool is_one_data_set(const RfsCollection *collection)
{
    for (unsigned i = 0; i < collection->discoveries->len; i++) {
        const RfsDeclaredShard *declared = &discovery_at(collection, i)->from.declared;

        if (!declared->is_whole ||
            declared->folder != discovery_at(collection, 0)->from.declared.folder)
            return false;
    }
    return true;
}

void rfs_find_bounds(RfsCollection *collection)
{
    if (!collection->is_lazy && is_one_data_set(collection))
        rfs_load_bounds(collection, discovery_at(collection, 0)->from.declared.folder);
}

static RfsStats *stats_of(RfsShard *shard, GError **error)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();

    g_ptr_array_add(one, shard);
    return rfs_collect_stats(shard->source->context, one, error).stats;
}

/* Sets `*difference` to how an indexed shard is not as declared, or to NULL. */
static bool compare_shard(const RfsCollection *collection, RfsShard *shard, char **difference,
                          GError **error)
{
    const RfsShardInfo *info = shard->info;
    bool has_examples = info->flags & RFS_SHARD_EXAMPLES;

    if (info->count != shard->count)
        *difference =
            g_strdup_printf("has %" PRIu64 " records, and not %" PRIu64, info->count, shard->count);
    else if (collection->bounds && rfs_shard_sound_count(info) &&
             has_examples != shard->has_examples)
        *difference = g_strdup(has_examples ? "has features" : "has no features");
    if (*difference || !collection->bounds || !has_examples)
        return true;

    g_autoptr(RfsStats) stats = stats_of(shard, error);
    if (!stats)
        return false;
    *difference = rfs_find_breach(collection->bounds, stats, rfs_shard_sound_count(info));
    return *difference || !collection->has_closed_classes ||
           rfs_find_strange_label(collection, shard, difference, error);
}

/* Sets `*difference` instead if it is not packed as it was presumed to be. */
static bool index_shard(const RfsCollection *collection, RfsShard *shard, RfsProgress *progress,
                        char **difference, GError **error)
{
    RfsShardFile file = discovery_at(collection, shard->number)->file;
    RfsIdentity identity;

    if (file.knowledge == RFS_PRESUMED &&
        !rfs_probe(&file, collection->index_folder, &identity, error))
        return false;
    if (file.compression != shard->compression) {
        *difference =
            g_strdup_printf("has the compression %s, and not %s", rfs_codec(file.compression)->name,
                            rfs_codec(shard->compression)->name);
        return true;
    }
    if (rfs_find_index(shard, &file)) {
        rfs_progress_advance(progress, shard->source->size);
        return true;
    }
    if (collection->downloads && shard->source->object)
        rfs_downloads_reserve(collection->downloads, shard->source);
    return rfs_build_index(shard, &file, progress, error);
}

static bool open_shard(void *data, RfsShard *shard, RfsProgress *progress, GError **error)
{
    const RfsCollection *collection = data;
    g_autofree char *difference = NULL;

    if (!index_shard(collection, shard, progress, &difference, error) ||
        (!difference && !compare_shard(collection, shard, &difference, error)))
        return false;
    if (difference)
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s differs from %s: it %s; to go by the records instead, give --scan",
                        shard->source->path,
                        is_of_metadata(collection) ? "the data set's metadata"
                                                   : "its footer or from the first shard",
                        difference);
    if (shard->info->damage_count) {
        g_autoptr(GString) first = g_string_new(NULL);

        rfs_put_damage(first, shard, shard->info->damage);
        g_message("damage: %s%s", first->str, shard->info->damage_count > 1 ? "; and more" : "");
    }
    return true;
}

/* The shards have their counts. */
static void begin_laziness(RfsCollection *collection)
{
    RfsContext *context = collection->context;
    const RfsOptions *options = &context->options;

    collection->is_lazy = true;
    rfs_manifest_drop(collection->index_folder);
    if (rfs_collection_shard(collection, 0)->source->object &&
        !rfs_index_folder_disk_cache(collection->index_folder))
        collection->downloads =
            rfs_downloads_new(rfs_index_folder_path(collection->index_folder),
                              MIN(KEPT_MEMORIES * options->memory, options->cache_size));
    collection->deferral = rfs_deferral_new(context, collection->shards, open_shard, collection);
}

static void add_shards(RfsCollection *collection)
{
    for (unsigned i = 0; i < collection->discoveries->len; i++) {
        const RfsDiscovery *found = discovery_at(collection, i);
        RfsShard *shard = rfs_collection_new_shard(collection, &found->file, i);

        shard->count = found->from.declared.count;
        shard->size = found->file.source->size;
        g_ptr_array_add(collection->shards, shard);
    }
}

/* Compressed shards share the payload bytes by their counts. */
static void defer_by_metadata(RfsCollection *collection)
{
    uint64_t count = 0, bytes = 0, before = 0;
    bool has_bytes = true, is_packed = discovery_at(collection, 0)->file.compression;

    add_shards(collection);
    for (unsigned i = 0; i < collection->shards->len; i++) {
        const RfsDeclaredShard *declared = &discovery_at(collection, i)->from.declared;

        count += declared->count;
        bytes += declared->bytes;
        has_bytes &= declared->has_bytes;
    }
    for (unsigned i = 0; i < collection->shards->len; i++) {
        RfsShard *shard = rfs_collection_shard(collection, i);

        shard->has_examples = shard->count;
        if (is_packed && has_bytes && count)
            shard->size = rfs_scale(bytes, before + shard->count, count) -
                          rfs_scale(bytes, before, count) + shard->count * RFS_FRAMING_SIZE;
        before += shard->count;
    }
    collection->are_bytes_a_guess = is_packed && !has_bytes;
    begin_laziness(collection);
}

static bool count_by_footer(void *collection, size_t number, GError **error)
{
    RfsShard *shard = rfs_collection_shard(collection, number);
    bool has_footer = false;

    if (shard->compression == RFS_COMPRESSION_RIEGELI && !shard->source->member &&
        !rfs_count_by_footer(shard->source, &has_footer, &shard->count, error))
        return false;
    return has_footer ||
           rfs_fail(error, RFS_ERROR_SOURCE,
                    "--lazy needs the whole of a TFDS data set with its metadata, or ArrayRecord "
                    "files, and %s is neither; to start at once, publish an index with recordfs "
                    "index --publish, and give it as --index-dir",
                    shard->source->path);
}

static RfsShard *first_with_records(const RfsCollection *collection)
{
    unsigned i = 0;

    while (i + 1 < collection->shards->len && !rfs_collection_shard(collection, i)->count)
        i++;
    return rfs_collection_shard(collection, i);
}

static bool defer_by_footers(RfsCollection *collection, GError **error)
{
    add_shards(collection);
    if (collection->decoder->message)
        return rfs_fail(error, RFS_ERROR_USAGE,
                        "--lazy excludes --proto and --message; to start at once, publish an index "
                        "with recordfs index --publish");
    if (!rfs_scan_in_parallel(collection->context, collection->shards->len, count_by_footer,
                              collection, error))
        return false;
    collection->are_bytes_a_guess = true;
    begin_laziness(collection);

    RfsShard *first = first_with_records(collection);
    if (!rfs_shard_open(first, error))
        return false;
    for (unsigned i = 0; i < collection->shards->len; i++) {
        RfsShard *shard = rfs_collection_shard(collection, i);

        shard->has_examples = shard->count && first->info->flags & RFS_SHARD_EXAMPLES;
        shard->size = rfs_scale(first->info->size, shard->count, MAX(first->count, 1));
    }

    g_autoptr(RfsStats) stats = stats_of(first, error);
    if (!stats)
        return false;
    return (collection->bounds = rfs_bounds_like(stats, rfs_shard_sound_count(first->info))) ||
           rfs_fail(error, RFS_ERROR_LIMIT, "%s has too many feature keys for --lazy",
                    first->source->path);
}

/* A data set whose sizes belie its metadata is scanned, whatever was asked for. */
bool rfs_defer_shards(RfsCollection *collection, GError **error)
{
    if (is_of_metadata(collection)) {
        defer_by_metadata(collection);
        return true;
    }
    if (!collection->context->options.lazy ||
        (is_one_data_set(collection) &&
         rfs_load_bounds(collection, discovery_at(collection, 0)->from.declared.folder)))
        return true;
    return defer_by_footers(collection, error);
}

RfsCollectedStats rfs_collection_stats(RfsCollection *collection, GError **error)
{
    uint64_t sound = collection->count - collection->damaged_count;
    RfsCollectedStats collected =
        collection->is_lazy ? (RfsCollectedStats){rfs_stats_new(), true}
                            : rfs_collect_stats(collection->context, collection->shards, error);

    if (!collected.stats)
        return collected;
    if (rfs_collection_is_cut(collection) && collection->parent->bounds) {
        collection->bounds = collection->kind->bounds(collection, collected.stats);
    } else if (collection->bounds && !collection->is_lazy) {
        g_autofree char *breach = rfs_find_breach(collection->bounds, collected.stats, sound);
        if (breach)
            g_clear_pointer(&collection->bounds, rfs_stats_free);
    }
    if (collection->bounds)
        rfs_impose_bounds(collected.stats, !rfs_collection_root(collection)->is_lazy,
                          collection->bounds, sound);
    return collected;
}

GPtrArray *rfs_surveyed_shards(const RfsCollection *collection)
{
    if (!collection->is_lazy)
        return g_ptr_array_ref(collection->shards);

    GPtrArray *shards = g_ptr_array_new();
    if (!is_of_metadata(collection))
        g_ptr_array_add(shards, first_with_records(collection));
    return shards;
}
