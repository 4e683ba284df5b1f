#include "collection/label_survey.h"

#include "saved/manifest.h"
#include "shard/record_iterator.h"

#include <inttypes.h>

/* The labels of fewer records are read from the indexes sooner than a saved file is. */
#define LEAST_SAVED_COUNT 65536

/* PyTorch's losses pass over this label. */
#define IGNORE_INDEX (-100)

typedef struct Survey Survey;
typedef bool (*PutPage)(GString *out, Survey *survey, GError **error);

struct Survey {
    const RfsCollection *collection;
    const GPtrArray *shards;
    const RfsKey *key;
    RfsProgress progress;
    _Atomic bool has_one, has_several, has_other;
    PutPage put;
};

static bool build_page(void *data, RfsWriter *writer, RfsProgress *progress, GError **error)
{
    Survey *survey = data;
    g_autoptr(GString) page = g_string_new(NULL);

    if (!survey->put(page, survey, error))
        return false;
    rfs_writer_add(writer, 0, 0, rfs_bytes_of_string(page));
    return true;
}

/* From the manifest, or else from a saved file if it `is_worth_saving`, or else from the shards. */
static bool find_page(Survey *survey, const char *what, PutPage put, bool is_worth_saving,
                      GString *page, GError **error)
{
    const RfsCollection *collection = survey->collection;
    g_autoptr(GString) recipe = g_string_new(what);

    rfs_put_shards_recipe(recipe, survey->shards);
    rfs_put(recipe, survey->key->stats.key);
    survey->put = put;

    RfsSaved saved = {collection->index_folder, &collection->all_sources,
                      rfs_digest(rfs_bytes_of_string(recipe)), build_page, survey};
    RfsBytes known = rfs_manifest_find(collection->index_folder, saved.name);
    g_autoptr(RfsBlock) loaded = NULL;
    if (!known.data && is_worth_saving && !(loaded = rfs_saved_load(&saved, 0, error)))
        return false;
    if (known.data || loaded)
        rfs_put(page, loaded ? rfs_block_bytes(loaded) : known);
    else if (!put(page, survey, error))
        return false;
    rfs_manifest_note(collection->index_folder, saved.name, rfs_bytes_of_string(page));
    return true;
}

static double real_of(RfsKind kind, RfsValue value)
{
    if (kind == RFS_KIND_FLOAT)
        return value.real;
    return kind == RFS_KIND_DOUBLE ? value.precise : (double)value.integer;
}

static void survey_list(Survey *survey, RfsValues values)
{
    unsigned ones = 0;

    for (RfsValue value; rfs_values_next(&values, &value);) {
        double number = real_of(values.kind, value);

        ones += number == 1;
        if (number != 0 && number != 1) {
            survey->has_other = true;
            return;
        }
    }
    if (ones == 1 && !survey->has_one)
        survey->has_one = true;
    if (ones > 1)
        survey->has_several = true;
}

/* Most lists show at once that they are something else. */
static bool survey_shard(void *data, size_t index, GError **error)
{
    Survey *survey = data;
    RfsShard *shard = survey->shards->pdata[index];
    g_auto(RfsRecordIterator) records = rfs_records_of_shard(shard, (RfsRange){0, shard->count});

    while (!survey->has_other && rfs_records_next(&records))
        if (records.example)
            survey_list(survey, rfs_key_values(survey->key, records.example));
    rfs_progress_advance(&survey->progress, 1);
    return rfs_records_check(&records, error);
}

static bool put_hotness(GString *out, Survey *survey, GError **error)
{
    size_t count = survey->shards->len;

    survey->progress = (RfsProgress){survey->collection->context, "reading labels", count};
    bool ok = rfs_scan_in_parallel(survey->collection->context, count, survey_shard, survey, error);
    rfs_progress_end(&survey->progress);

    uint8_t hotness = survey->has_several ? RFS_HOTNESS_SEVERAL : RFS_HOTNESS_ONE;
    if (survey->has_other || !(survey->has_one || survey->has_several))
        hotness = RFS_HOTNESS_NONE;
    rfs_put(out, rfs_bytes(&hotness, 1));
    return ok;
}

bool rfs_find_hotness(const RfsCollection *collection, const RfsKey *key, RfsHotness *hotness,
                      GError **error)
{
    const RfsKeyStats *stats = &key->stats;

    *hotness = RFS_HOTNESS_NONE;
    if (rfs_key_kind(key) <= RFS_KIND_BYTES || stats->is_sequence || key->has_steps ||
        stats->max_count < 2 || stats->min_count != stats->max_count)
        return true;

    g_autoptr(GString) page = g_string_new(NULL);
    if (!rfs_collection_index(collection, collection->shards, error) ||
        !find_page(&(Survey){collection, collection->shards, key}, "hotness", put_hotness, true,
                   page, error))
        return false;
    *hotness =
        (RfsHotness)rfs_take_up_to(&(RfsParser){rfs_bytes_of_string(page)}, RFS_HOTNESS_NONE);
    return true;
}

/* Shows `visit` the label of each of a shard's records that has one. */
static bool visit_labels(const RfsCollection *collection, RfsShard *shard,
                         void (*visit)(void *data, RfsValues values, RfsValue label), void *data,
                         GError **error)
{
    RfsColumn *column = rfs_schema_column(collection->schema, collection->schema->label);
    g_auto(RfsColumnCursor) cells = {0};
    g_auto(RfsCursor) records = {0};

    for (uint64_t number = 0; number < shard->count; number++) {
        RfsRecord record;
        RfsValues values;
        RfsValue label;

        if (!rfs_shard_locate(shard, number, &records, &record, error) ||
            !rfs_column_values(column, &record, &cells, &values, error))
            return false;

        RfsValues rest = values;
        if (rfs_values_next(&rest, &label))
            visit(data, values, label);
    }
    return true;
}

static void add_if_negative(void *negative, RfsValues values, RfsValue label)
{
    if (label.integer < 0 && label.integer != IGNORE_INDEX)
        rfs_label_set_insert(negative, rfs_label_of(RFS_KIND_INT64, &label));
}

static bool put_negative_labels(GString *out, Survey *survey, GError **error)
{
    g_autoptr(RfsLabelSet) negative = rfs_label_set_new();

    for (unsigned i = 0; i < survey->shards->len; i++)
        if (!visit_labels(survey->collection, survey->shards->pdata[i], add_if_negative, negative,
                          error))
            return false;
    rfs_put_label_set(out, negative);
    return true;
}

static bool has_label(const RfsLabelSet *labels, int64_t label)
{
    return rfs_label_set_has(labels, rfs_bytes(&label, sizeof label));
}

bool rfs_add_negative_labels(const RfsCollection *collection, const GPtrArray *shards,
                             bool is_of_tfds, RfsLabelSet *labels, GError **error)
{
    g_autoptr(RfsLabelSet) negative = rfs_label_set_new();
    g_autoptr(GString) page = g_string_new(NULL);

    if (!find_page(&(Survey){collection, shards, collection->schema->label}, "negative labels",
                   put_negative_labels,
                   !collection->is_lazy && collection->count >= LEAST_SAVED_COUNT, page, error))
        return false;
    rfs_label_set_merge(negative, rfs_bytes_of_string(page));

    g_autoptr(GPtrArray) values = rfs_label_set_sorted(negative);
    bool is_only_minus_one = values && values->len == 1 && has_label(negative, -1);
    if (!is_only_minus_one || !(is_of_tfds || has_label(labels, 0)))
        rfs_label_set_merge(labels, rfs_bytes_of_string(page));
    return true;
}

typedef struct {
    const RfsClasses *classes;
    char *description;
} Stranger;

static void describe_if_strange(void *data, RfsValues values, RfsValue label)
{
    Stranger *stranger = data;
    bool is_number = values.kind == RFS_KIND_INT64;

    if (stranger->description || rfs_classes_of(stranger->classes, values) ||
        (is_number && (label.integer == -1 || label.integer == IGNORE_INDEX)))
        return;
    stranger->description =
        is_number ? g_strdup_printf("has the label %" PRId64 ", which is no class", label.integer)
                  : g_strdup("has a label that is no class");
}

bool rfs_find_strange_label(const RfsCollection *collection, RfsShard *shard, char **description,
                            GError **error)
{
    Stranger stranger = {collection->classes};
    bool ok = visit_labels(collection, shard, describe_if_strange, &stranger, error);

    *description = stranger.description;
    return ok;
}
