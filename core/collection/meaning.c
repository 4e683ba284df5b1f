#include "collection/meaning.h"

#include "collection/declared.h"
#include "collection/label_survey.h"
#include "collection/picture_range.h"
#include "discovery/beside.h"
#include "metadata/declared_types.h"
#include "metadata/earth_engine.h"
#include "schema/image_role.h"
#include "schema/roles.h"
#include "schema/step_keys.h"
#include "schema/type_options.h"
#include "schema/typing.h"
#include "storage/neighbours.h"

#define NOT_DECLARED " are not declared; give --class-names, or --scan to find them"

/* The error for a collection with no record that the decoder reads. */
static bool fail_undecodable(const RfsCollection *collection, RfsShard *shard, GError **error)
{
    const RfsDecoder *decoder = collection->decoder;
    g_auto(RfsCursor) cursor = {0};
    g_auto(RfsExample) example = {0};
    g_autofree uint8_t *frame = NULL;
    RfsRecord record;

    if (rfs_shard_locate(shard, 0, &cursor, &record, NULL) && !record.damage &&
        !rfs_record_is_large(&record)) {
        RfsSlice slice = rfs_whole_frame(&record, 0, frame = g_malloc(record.frame_size));
        rfs_example_begin(&example, rfs_bytes(frame + record.payload_offset, record.size), NULL);
        if (rfs_read_slices(&slice, 1, NULL))
            decoder->survey(decoder, &example);
    }
    return rfs_fail(error, RFS_ERROR_SOURCE, "%s: the records are not %s%s%s", shard->source->path,
                    decoder->plural, example.problem ? "; as for the first, " : "",
                    example.problem ? example.problem : "");
}

static bool check_decoding(RfsCollection *collection, GError **error)
{
    g_autoptr(GPtrArray) shards = rfs_surveyed_shards(collection);
    RfsShard *foreign = NULL;

    for (size_t i = 0; i < shards->len; i++) {
        RfsShard *shard = shards->pdata[i];
        if (shard->has_examples)
            return true;
        foreign = foreign || !shard->info->stray_count ? foreign : shard;
    }
    if (foreign && collection->decoder->message)
        return fail_undecodable(collection, foreign, error);
    collection->is_undecoded = foreign && collection->container->holds_messages;
    return true;
}

/* Applies what the options and the side files say of the keys. */
static bool declare_keys(RfsCollection *collection, GError **error)
{
    const RfsOptions *options = &collection->context->options;
    RfsSchema *schema = collection->schema;

    if (rfs_collection_is_cut(collection)) {
        collection->kind->inherit_meaning(collection);
        return true;
    }
    if (!rfs_apply_type_options(schema, collection->shards, options->types, error))
        return false;
    if (schema && !rfs_apply_declared_types(schema, collection->shards, &collection->notes, error))
        return false;
    if (schema)
        rfs_apply_mixer_files(schema, collection->shards, &collection->notes);
    return rfs_choose_step_keys(schema, options->steps, error);
}

/* It takes a pass over the records, so it is done only for a label that classes/ could use. */
static bool mark_one_hot_label(RfsCollection *collection, GError **error)
{
    const char *given = collection->context->options.label_key;
    const char *const *names = given ? (const char *[]){given, NULL} : rfs_usual_label_keys;
    bool is_lazy = rfs_collection_root(collection)->is_lazy;

    for (; *names; names++) {
        RfsKey *key = rfs_schema_find_text(collection->schema, rfs_bytes_of_text(*names));
        RfsHotness hotness;

        if (!key || !(given || (!is_lazy && rfs_may_have_image(collection->schema))))
            continue;
        if (!rfs_find_hotness(collection, key, &hotness, error))
            return false;
        key->is_one_hot = hotness == RFS_HOTNESS_ONE;
    }
    return true;
}

bool rfs_find_keys(RfsCollection *collection, GError **error)
{
    g_autoptr(GPtrArray) expected = rfs_collection_is_cut(collection) && !collection->count
                                        ? collection->kind->expected_keys(collection)
                                        : NULL;

    RfsCollectedStats collected = rfs_collection_stats(collection, error);
    if (!collected.stats)
        return false;
    collection->schema = rfs_schema_new(collection->context, collected, collection->shards,
                                        collection->decoder, expected, &collection->notes);
    return true;
}

static bool find_schema(RfsCollection *collection, GError **error)
{
    RfsNotes *notes = &collection->notes;

    if (!rfs_find_keys(collection, error) || !declare_keys(collection, error))
        return false;

    RfsSchema *schema = collection->schema;
    if (schema)
        rfs_finish_typing(schema, collection->count - collection->damaged_count);
    if ((schema && !mark_one_hot_label(collection, error)) ||
        !rfs_assign_roles(schema, &collection->context->options, notes, error))
        return false;
    return !schema || !schema->picture ||
           rfs_choose_shades(collection, schema->image, schema->picture, error);
}

/* The paths of the files that name the values of a label, whether of records or of boxes. */
static GPtrArray *find_names_files(const RfsCollection *collection, const RfsKey *label)
{
    const char *given = collection->context->options.class_names;
    GPtrArray *paths = given ? g_ptr_array_new_with_free_func(g_free)
                             : rfs_find_labels_files(collection->shards, label->stats.key);

    if (given)
        g_ptr_array_add(paths, g_strdup(given));
    if (paths->len || !collection->boxes || label != collection->boxes->label)
        return paths;
    g_ptr_array_unref(paths);
    return rfs_find_label_maps(collection->shards);
}

static RfsNamesFiles names_files(const RfsCollection *collection, const GPtrArray *paths)
{
    return (RfsNamesFiles){collection->pool, paths, collection->context->options.class_names};
}

/* The steps of a lazy collection are those of some shards. Classes that only they tell would have
 * other ids on another rank. */
static bool would_number_a_part(const RfsCollection *collection, const RfsKey *label,
                                const GPtrArray *names_paths)
{
    return collection->parent && rfs_collection_root(collection)->is_lazy && !label->is_one_hot &&
           !label->purpose.class_count &&
           !(names_paths->len && rfs_key_kind(label) == RFS_KIND_INT64);
}

static bool find_boxes(RfsCollection *collection, GError **error)
{
    g_autoptr(GPtrArray) shards = rfs_surveyed_shards(collection);

    if (!rfs_boxes_load(collection->context, shards, collection->schema, &collection->notes,
                        &collection->boxes, &collection->why_no_boxes, error))
        return false;
    if (!collection->boxes)
        return true;

    g_autoptr(GPtrArray) paths = find_names_files(collection, collection->boxes->label);
    if (!rfs_boxes_name(collection->boxes, names_files(collection, paths), &collection->notes,
                        error))
        return false;
    if ((!shards->len && !collection->boxes->categories->len) ||
        would_number_a_part(collection, collection->boxes->label, paths)) {
        g_clear_pointer(&collection->boxes, rfs_boxes_free);
        collection->why_no_boxes = g_strdup("the labels of the boxes" NOT_DECLARED);
    }
    return true;
}

static bool has_integer_label(const RfsSchema *schema)
{
    const RfsKey *label = schema ? schema->label : NULL;
    return label && (label->is_one_hot || rfs_key_kind(label) == RFS_KIND_INT64);
}

static RfsLabelSet *find_labels(const RfsCollection *collection, RfsNamesFiles files,
                                GError **error)
{
    const RfsKey *key = collection->schema->label;

    g_autoptr(GPtrArray) shards = rfs_surveyed_shards(collection);
    if (key->is_one_hot || !shards->len)
        return rfs_label_set_new();

    g_autoptr(RfsLabelSet) labels =
        rfs_load_labels(collection->context, shards, collection->schema, error);
    bool is_of_tfds = key->purpose.is_class_label || (files.paths->len && !files.is_given) ||
                      rfs_collection_shard(collection, 0)->side_folder;
    if (!labels || (rfs_key_kind(key) == RFS_KIND_INT64 &&
                    !rfs_add_negative_labels(collection, shards, is_of_tfds, labels, error)))
        return NULL;
    return g_steal_pointer(&labels);
}

/* Whether metadata declares an integer label with no classes, and no classes/ could show any. */
static bool is_mere_number(const RfsCollection *collection, const GPtrArray *names_paths)
{
    const RfsKey *label = collection->schema->label;

    return collection->bounds && rfs_collection_shard(collection, 0)->side_folder &&
           rfs_key_kind(label) == RFS_KIND_INT64 && !label->is_one_hot &&
           !label->purpose.is_class_label && !names_paths->len && !collection->schema->image;
}

static bool find_classes(RfsCollection *collection, GError **error)
{
    const RfsOptions *options = &collection->context->options;
    const RfsSchema *schema = collection->schema;
    bool may_be_for_steps = rfs_collection_is_cut(collection) ||
                            (options->label_key && rfs_has_step_keys(schema, NULL));

    if (options->class_names && !collection->boxes && !may_be_for_steps &&
        !has_integer_label(schema))
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "--class-names needs an integer label; choose one with --label");
    if (!schema || !schema->label)
        return true;

    g_autoptr(GPtrArray) paths = find_names_files(collection, schema->label);
    if (is_mere_number(collection, paths) || would_number_a_part(collection, schema->label, paths))
        return true;

    RfsLabelSet *labels = find_labels(collection, names_files(collection, paths), error);
    if (!labels || !rfs_classes_load(schema, labels, names_files(collection, paths),
                                     &collection->notes, &collection->classes, error))
        return false;
    if (collection->is_lazy && !collection->classes && schema->image)
        rfs_remark(&collection->notes, "there is no classes/: the classes" NOT_DECLARED);
    collection->has_closed_classes = collection->is_lazy && collection->classes;
    return true;
}

bool rfs_find_meaning(RfsCollection *collection, GError **error)
{
    /* Steps are cut long after the start, so an outage from before then must not fail them. */
    unsigned outages = rfs_collection_is_cut(collection) ? rfs_outage_count(collection->pool) : 0;

    return check_decoding(collection, error) && find_schema(collection, error) &&
           find_boxes(collection, error) && find_classes(collection, error) &&
           rfs_check_no_outage(collection->pool, outages, error);
}

static void put_boxes(GString *out, const RfsBoxes *boxes)
{
    rfs_put_varint(out, boxes->most);
    for (unsigned i = 0; i < boxes->categories->len; i++) {
        const RfsCategory *category = boxes->categories->pdata[i];
        rfs_put_varint(out, (uint64_t)category->label);
        rfs_put_sized(out, rfs_bytes_of_text(category->name));
    }
}

void rfs_put_meaning(GString *out, const RfsCollection *collection)
{
    const RfsSchema *schema = collection->schema;

    for (size_t i = 0; schema && i < schema->key_count; i++) {
        const RfsKey *key = &schema->keys[i];
        bool is_typed = key->typing && key->typing->origin;

        if (is_typed || key == schema->audio)
            rfs_put_varint(out, i << 1 | (key == schema->audio));
        if (is_typed)
            rfs_put_type_recipe(out, &key->typing->type);
    }
    if (schema && schema->picture)
        rfs_put_varint(out, schema->picture->has_planes);
    if (schema && schema->picture && schema->image->typing->form.dtype != RFS_DTYPE_UINT8) {
        rfs_put(out, rfs_bytes(&schema->picture->shades, sizeof(RfsShades)));
        rfs_put_varint(out, schema->picture->clamps);
    }
    if (schema && schema->sound)
        rfs_put_varint(out, schema->sound->sample_rate);
    if (collection->boxes)
        put_boxes(out, collection->boxes);
}
