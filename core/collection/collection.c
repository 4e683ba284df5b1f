#include "collection/collection.h"

#include "base/numbers.h"
#include "collection/declared.h"
#include "collection/indexing.h"
#include "collection/meaning.h"
#include "collection/published.h"
#include "container/frame.h"
#include "discovery/leftovers.h"
#include "discovery/split_names.h"
#include "discovery/warnings.h"
#include "saved/manifest.h"
#include "schema/type_options.h"
#include "shard/deferral.h"
#include "storage/downloads.h"
#include "tensor/tensor_records.h"

#include <inttypes.h>

static RfsCollection *new_collection(void)
{
    RfsCollection *collection = g_new0(RfsCollection, 1);

    collection->shards = g_ptr_array_new();
    collection->splits = g_array_new(false, false, sizeof(RfsSplit));
    rfs_notes_init(&collection->notes);
    return collection;
}

RfsCollection *rfs_collection_new_derived(const RfsCollection *parent, const RfsDerivedKind *kind,
                                          void *state)
{
    RfsCollection *collection = new_collection();

    collection->parent = parent;
    collection->kind = kind;
    collection->state = state;
    collection->context = parent->context;
    collection->pool = parent->pool;
    collection->index_folder = parent->index_folder;
    collection->split_names = parent->split_names;
    collection->sets = parent->sets;
    collection->all_sources = parent->all_sources;
    collection->container = rfs_container_named("tfrecord", NULL);
    collection->decoder = rfs_example_decoder_new();
    return collection;
}

static void free_sources(RfsCollection *collection)
{
    g_clear_pointer(&collection->discoveries, g_array_unref);
    g_clear_pointer(&collection->downloads, rfs_downloads_free);
    g_clear_pointer(&collection->sets, g_ptr_array_unref);
    g_free(collection->split_names);
    g_free(collection->folder);
    rfs_index_folder_free(collection->index_folder);
    rfs_source_pool_free(collection->pool);
    rfs_context_free(collection->context);
}

void rfs_collection_free(RfsCollection *collection)
{
    g_clear_pointer(&collection->deferral, rfs_deferral_free);
    g_free(collection->why_no_boxes);
    g_clear_pointer(&collection->boxes, rfs_boxes_free);
    g_clear_pointer(&collection->classes, rfs_classes_free);
    g_clear_pointer(&collection->schema, rfs_schema_free);
    for (unsigned i = 0; i < collection->shards->len; i++)
        if (collection->shards->pdata[i] && !rfs_shard_is_stand_in(collection->shards->pdata[i]))
            rfs_shard_free(collection->shards->pdata[i]);
    g_ptr_array_unref(collection->shards);
    if (collection->kind)
        collection->kind->free_state(collection->state);
    g_clear_pointer(&collection->bounds, rfs_stats_free);
    g_clear_pointer(&collection->decoder, rfs_decoder_free);
    g_free(collection->first_records);
    g_array_unref(collection->splits);
    rfs_notes_clear(&collection->notes);
    if (!collection->parent)
        free_sources(collection);
    g_free(collection);
}

bool rfs_collection_number_records(RfsCollection *collection, GError **error)
{
    collection->first_records = g_new0(uint64_t, collection->shards->len + 1);
    for (size_t i = 0; i < collection->shards->len; i++) {
        const RfsShard *shard = rfs_collection_shard(collection, i);

        collection->first_records[i + 1] = collection->count += shard->count;
        collection->inflated_bytes +=
            rfs_shard_is_compressed(rfs_shard_root(shard)) ? shard->size : 0;
        if (collection->is_lazy) {
            collection->payload_bytes +=
                shard->size - MIN(shard->size, shard->count * RFS_FRAMING_SIZE);
            continue;
        }

        const RfsShardInfo *info = shard->info;
        collection->payload_bytes += info->payload_bytes;
        collection->has_damage |= info->damage_count > 0;
        collection->may_hide_records |= rfs_shard_may_hide_records(info);
        collection->damaged_count += info->count - rfs_shard_sound_count(info);
    }
    return collection->count <= RFS_MAX_VIEW_RECORDS ||
           rfs_fail(error, RFS_ERROR_LIMIT, "the sources are past the limit of 2^36 records");
}

static bool read_options(RfsCollection *collection, const RfsOptions *options, GError **error)
{
    if (!(collection->container = rfs_container_named(options->format, error)))
        return false;
    if (!collection->container->holds_messages && (options->proto || options->message))
        return rfs_fail(error, RFS_ERROR_USAGE, "--format %s excludes --proto and --message",
                        options->format);
    if (!rfs_check_type_options(options->types, error) ||
        !(collection->decoder = rfs_decoder_new(options, error)))
        return false;
    if (!collection->decoder->message)
        rfs_decode_tensor_records(collection->decoder);
    return (collection->sets = rfs_value_sets_read(options->sets, error));
}

static char *common_folder(const GPtrArray *shards, char *const *sources)
{
    const char *first = shards->len ? ((const RfsShard *)shards->pdata[0])->source->path : "";
    size_t size = strlen(first);

    for (size_t i = 1, shared; i < shards->len; i++, size = shared) {
        const char *path = ((const RfsShard *)shards->pdata[i])->source->path;
        for (shared = 0; shared < size && path[shared] == first[shared];)
            shared++;
    }
    while (size && first[size - 1] != '/')
        size--;

    g_autofree char *source =
        strstr(*sources, "://") ? g_strdup(*sources) : g_canonicalize_filename(*sources, NULL);
    g_autofree char *folder = g_strconcat(source, g_str_has_suffix(source, "/") ? "" : "/", NULL);
    return g_strndup(
        first, !sources[1] && g_str_has_prefix(first, folder) ? MIN(strlen(folder), size) : size);
}

/* A collection with its shards and their numbers, but no splits or schema. */
static RfsCollection *gather(const RfsOptions *options, char *const *sources, uint64_t part,
                             uint64_t parts, GError **error)
{
    g_autoptr(RfsCollection) collection = new_collection();
    RfsContext *context = collection->context = rfs_context_new(options);

    collection->pool = rfs_source_pool_new(context);
    collection->index_folder = rfs_index_folder_new(collection->pool);
    if (!read_options(collection, options, error) ||
        !rfs_index_folder_check(collection->index_folder, error) ||
        !rfs_index_sources(collection, sources, part, parts, error))
        return NULL;
    if (parts == 1 && !collection->is_lazy &&
        !rfs_drop_leftovers(collection->discoveries, collection->shards, &collection->notes, error))
        return NULL;
    collection->split_names = g_new0(const char *, collection->shards->len);
    for (size_t i = 0; i < collection->shards->len; i++)
        context->prefetch =
            MAX(context->prefetch, rfs_collection_shard(collection, i)->cost.prefetch);
    collection->folder = common_folder(collection->shards, sources);
    return rfs_collection_number_records(collection, error) ? g_steal_pointer(&collection) : NULL;
}

static int compare_splits(const void *a, const void *b)
{
    return strcmp(((const RfsSplit *)a)->name, ((const RfsSplit *)b)->name);
}

static void count_split(GArray *splits, RfsSplit split)
{
    unsigned index;

    if (g_array_binary_search(splits, &split, compare_splits, &index)) {
        g_array_index(splits, RfsSplit, index).count += split.count;
    } else {
        g_array_append_val(splits, split);
        g_array_sort(splits, compare_splits);
    }
}

void rfs_collection_count_splits(RfsCollection *collection)
{
    for (unsigned i = 0; i < collection->shards->len; i++)
        if (collection->split_names[i])
            count_split(collection->splits, (RfsSplit){collection->split_names[i],
                                                       rfs_collection_shard(collection, i)->count});
}

static RfsSource strictest_source(const RfsCollection *collection)
{
    RfsSource all = {collection->context, .path = "the collection",
                     .access = rfs_collection_shard(collection, 0)->source->access};

    for (size_t i = 1; i < collection->shards->len; i++)
        all.access =
            rfs_access_meet(all.access, rfs_collection_shard(collection, i)->source->access);
    return all;
}

/* Works out splits, warnings and meaning. */
static bool interpret(RfsCollection *collection, GError **error)
{
    for (unsigned i = 0; i < collection->shards->len; i++)
        collection->split_names[i] = g_array_index(collection->discoveries, RfsDiscovery, i).split;
    if (!collection->is_lazy)
        rfs_check_shards(collection->discoveries, collection->shards, &collection->notes);
    if (!rfs_check_complete(collection, error))
        return false;
    rfs_find_bounds(collection);
    rfs_collection_count_splits(collection);
    collection->all_sources = strictest_source(collection);
    if (!(collection->context->options.joins ? rfs_find_keys : rfs_find_meaning)(collection, error))
        return false;
    for (unsigned i = 0; !collection->is_lazy && i < collection->shards->len; i++)
        rfs_shard_note_index(rfs_collection_shard(collection, i));
    if (collection->shards->len == 1 &&
        rfs_manifest_use(collection->index_folder) == RFS_MANIFEST_OWN)
        rfs_manifest_drop(collection->index_folder); /* which would save nothing */
    rfs_note_published(collection);
    rfs_defer_published(collection);
    return rfs_manifest_save(collection->index_folder, &collection->all_sources, error);
}

static bool check_damage(const RfsCollection *collection, GError **error)
{
    bool is_strict = collection->context->options.strict;

    if (!collection->has_damage || (!is_strict && collection->count > collection->damaged_count))
        return true;

    g_autoptr(GString) first = g_string_new(NULL);
    for (size_t i = 0; !first->len; i++) {
        const RfsShard *shard = rfs_collection_shard(collection, i);
        if (shard->info->damage_count)
            rfs_put_damage(first, shard, shard->info->damage);
    }
    if (is_strict)
        return rfs_fail(error, RFS_ERROR_STRICT, "%s (refused because of --strict)", first->str);
    return rfs_fail(error, RFS_ERROR_SOURCE, "not one record is sound: %s", first->str);
}

RfsCollection *rfs_collection_open(const RfsOptions *options, char *const *sources, GError **error)
{
    g_autoptr(RfsCollection) collection = gather(options, sources, 0, 1, error);

    if (!collection || !check_damage(collection, error) || !interpret(collection, error))
        return NULL;
    return g_steal_pointer(&collection);
}

RfsCollection *rfs_collection_verify(const RfsOptions *options, char *const *sources,
                                     GError **error)
{
    RfsOptions rebuilding = *options;

    rebuilding.rebuild = rebuilding.partial = true;
    g_autoptr(RfsCollection) collection = gather(&rebuilding, sources, 0, 1, error);
    return collection && interpret(collection, error) ? g_steal_pointer(&collection) : NULL;
}

RfsCollection *rfs_collection_open_share(const RfsOptions *options, char *const *sources,
                                         uint64_t part, uint64_t parts, GError **error)
{
    g_autoptr(RfsCollection) collection = gather(options, sources, part, parts, error);

    if (!collection || (options->strict && !check_damage(collection, error)))
        return NULL;

    /* Collecting them upgrades old indexes. */
    g_autoptr(RfsStats) stats =
        rfs_collect_stats(collection->context, collection->shards, error).stats;
    return stats ? g_steal_pointer(&collection) : NULL;
}

bool rfs_has_tensor_records(const RfsCollection *collection)
{
    for (size_t i = 0; !collection->is_lazy && i < collection->shards->len; i++)
        if (rfs_collection_shard(collection, i)->info->flags & RFS_SHARD_TENSOR_RECORDS)
            return true;
    return false;
}

unsigned rfs_collection_split_number(const RfsCollection *collection, size_t shard)
{
    const GArray *splits = collection->splits;
    unsigned number = 0;

    while (number < splits->len && g_strcmp0(g_array_index(splits, RfsSplit, number).name,
                                             collection->split_names[shard]) != 0)
        number++;
    return number;
}

const RfsSplit *rfs_collection_training_split(const RfsCollection *collection)
{
    for (unsigned i = 0; i < collection->splits->len; i++) {
        const RfsSplit *split = &g_array_index(collection->splits, RfsSplit, i);
        if (rfs_split_use(split->name) == RFS_USE_TRAINING)
            return split;
    }
    return NULL;
}

RfsShard *rfs_collection_shard_of(const RfsCollection *collection, uint64_t record)
{
    return rfs_collection_shard(
        collection,
        rfs_count_up_to(collection->first_records, collection->shards->len, record) - 1);
}

bool rfs_collection_locate(const RfsCollection *collection, uint64_t number, RfsCursor *cursor,
                           RfsRecord *record, GError **error)
{
    RfsShard *shard = (RfsShard *)cursor->shard;

    if (!shard || number - collection->first_records[shard->number] >= shard->count)
        shard = rfs_collection_shard_of(collection, number);
    return rfs_shard_locate(shard, number - collection->first_records[shard->number], cursor,
                            record, error);
}

bool rfs_collection_index(const RfsCollection *collection, const GPtrArray *shards, GError **error)
{
    return !collection->is_lazy || rfs_shards_open(shards, error);
}

uint64_t rfs_collection_frame_size(const RfsCollection *collection)
{
    return collection->payload_bytes / MAX(collection->count, 1) + RFS_FRAMING_SIZE;
}

void rfs_put_damage(GString *out, const RfsShard *shard, const RfsDamage *damage)
{
    const char *lead = damage->count > 1 ? "records" : damage->count ? "record" : "before record";

    g_string_append_printf(out, "%s: %s %" PRIu64, shard->source->path, lead, damage->record);
    if (damage->count > 1)
        g_string_append_printf(out, " to %" PRIu64, damage->record + damage->count - 1);
    g_string_append_printf(out, " at offset %" PRIu64 ": %s", damage->offset,
                           rfs_damage_describe(damage->cause));
    if (damage->cause == RFS_DAMAGE_TORN && damage->record + 1 == shard->count &&
        rfs_source_is_newer_than(shard->source, 10 * G_TIME_SPAN_MINUTE))
        rfs_put_text(out, "; the shard was written in the last minutes, so it may be unfinished");
}
