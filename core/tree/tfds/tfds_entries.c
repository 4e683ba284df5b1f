#include "tree/tfds/tfds_entries.h"

#include "present/image_size.h"
#include "view/walk.h"

#include <inttypes.h>

#define BOX_KEYS "image/object/"

json_t *rfs_tfds_node(const char *class_name, const char *field, json_t *body)
{
    return json_pack("{s:s+,s:o}", "pythonClassName", "tensorflow_datasets.core.features.",
                     class_name, field, body);
}

json_t *rfs_tfds_integer(int64_t number)
{
    return json_sprintf("%" PRId64, number);
}

bool rfs_tfds_refuse(const RfsKey *key, const char *reason, GError **error)
{
    return rfs_fail(error, RFS_ERROR_PATH, "TFDS cannot express %s, since %s; put drop-%s/ first",
                    key->name, reason, key->name);
}

/* How many values the sound records of a view have. */
typedef struct {
    uint64_t least, most;
    bool is_present;  /* in some record, even if with no value */
    uint64_t example; /* the position of a record that has a value */
} Counts;

static bool count_values(RfsView *view, RfsKey *key, Counts *counts, GError **error)
{
    const RfsCollection *collection = view->collection;
    bool is_in_all = rfs_key_is_in_all(&key->stats, collection->count - collection->damaged_count);

    *counts = (Counts){key->stats.min_count, key->stats.max_count, true};
    if (is_in_all || !key->stats.filled)
        return true;

    RfsColumn *column = rfs_schema_column(collection->schema, key);
    g_auto(RfsWalk) walk = rfs_walk(view, view->count);
    g_auto(RfsColumnCursor) cursor = {0};

    *counts = (Counts){UINT64_MAX};
    if (!rfs_walk_prepare(view, 0, view->count, column, error))
        return false;
    for (uint64_t position = 0; position < view->count; position++) {
        RfsRecord record;
        RfsFeatureCell cell;

        if (!rfs_walk_record(&walk, position, &record, error) ||
            !rfs_column_feature(column, &record, &cursor, &cell, error))
            return false;
        if (record.damage)
            continue;
        counts->example = counts->most ? counts->example : position;
        counts->least = MIN(counts->least, cell.count);
        counts->most = MAX(counts->most, cell.count);
        counts->is_present |= cell.kind != RFS_KIND_NONE;
    }
    return true;
}

/* What is being described. */
typedef struct {
    RfsView *view;
    const RfsKey *key;
    RfsKind kind;
    Counts counts;
    bool is_list;
} Subject;

static int32_t length_of(const Subject *subject)
{
    const Counts *counts = &subject->counts;
    bool is_of_boxes = rfs_bytes_start_with(subject->key->stats.key, BOX_KEYS);

    return counts->most && counts->least == counts->most && !is_of_boxes ? (int32_t)counts->most
                                                                         : RFS_ANY_SIZE;
}

static json_t *new_body(const RfsForm *form)
{
    json_t *dims = json_array();

    for (unsigned i = 0; i < form->rank; i++)
        json_array_append_new(dims, rfs_tfds_integer(form->dims[i]));
    return json_pack("{s:{s:o},s:s}", "shape", "dimensions", dims, "dtype",
                     form->dtype ? rfs_dtypes[form->dtype].name : "string");
}

static json_t *new_tensor(const RfsForm *form, const char *encoding)
{
    json_t *body = new_body(form);

    json_object_set_new(body, "encoding", json_string(encoding));
    return rfs_tfds_node("tensor_feature.Tensor", "tensor", body);
}

static json_t *new_sequence(json_t *step, int32_t length)
{
    return rfs_tfds_node(
        "sequence_feature.Sequence", "sequence",
        json_pack("{s:o,s:o}", "feature", step, "length", rfs_tfds_integer(length)));
}

/* `one` describes a single value. */
static json_t *one_or_many(const Subject *subject, json_t *one)
{
    return subject->is_list ? new_sequence(one, length_of(subject)) : one;
}

static json_t *new_image(RfsDtype dtype, int32_t channels, const char *format)
{
    json_t *body = new_body(&(RfsForm){dtype, 3, {RFS_ANY_SIZE, RFS_ANY_SIZE, channels}});

    if (format)
        json_object_set_new(body, "encodingFormat", json_string(format));
    return rfs_tfds_node("image_feature.Image", "image", body);
}

/* What is declared must not depend on which shards have been read. */
static bool holds_decodable_images(const RfsKey *key)
{
    const RfsKeyStats *stats = &key->stats;
    unsigned types = stats->values.image_types | 1U << stats->image_media;

    if (!stats->images || key->is_raw || stats->is_string)
        return false;
    return stats->is_declared || (stats->images == stats->filled &&
                                  !(types & ~(1U << RFS_MEDIA_JPG | 1U << RFS_MEDIA_PNG)));
}

/* The view's first picture decides. A gray JPEG becomes RGB, as in TFDS's own sets. A PNG keeps its
 * channels and its depth, which TFDS allows only if no format is named. */
static json_t *describe_images(const Subject *subject, GError **error)
{
    g_auto(RfsWalk) walk = rfs_walk(subject->view, subject->view->count);
    g_auto(RfsParsedRecord) parsed = {0};
    RfsRecord record;
    RfsValue picture;

    if (!rfs_walk_record(&walk, subject->counts.example, &record, error) ||
        !rfs_record_load(&record, &parsed, error))
        return NULL;

    RfsValues values = rfs_key_values(subject->key, &parsed.example);
    RfsPngPixel png = rfs_values_next(&values, &picture)
                          ? rfs_png_pixel(values.pager, picture.bytes)
                          : (RfsPngPixel){0};
    RfsDtype dtype = png.depth == 16 ? RFS_DTYPE_UINT16 : RFS_DTYPE_UINT8;
    return rfs_pager_check(values.pager, error)
               ? one_or_many(subject, new_image(dtype, png.depth ? RFS_ANY_SIZE : 3, NULL))
               : NULL;
}

static json_t *describe_untyped(const Subject *subject)
{
    const RfsKey *key = subject->key;
    RfsForm form = {rfs_dtype_of_kind(subject->kind), 0, {length_of(subject)}};

    if (subject->kind == RFS_KIND_BYTES && !key->stats.is_declared &&
        !key->stats.values.has_binary && !key->stats.images)
        return one_or_many(subject, rfs_tfds_node("text_feature.Text", "text", json_object()));
    form.rank = subject->is_list;
    return new_tensor(&form, "none");
}

/* Why TFDS has no way to read a typed key, or NULL. */
static const char *obstacle_to_type(const Subject *subject, const RfsForm *value)
{
    const RfsType *type = &subject->key->typing->type;
    bool is_float = rfs_dtypes[type->dtype].letter == 'f';

    if (type->packing == RFS_PACKING_TENSOR)
        return "it holds TensorProtos";
    if (type->packing == RFS_PACKING_BASE64)
        return "it is base64";
    if (rfs_dtypes[type->dtype].letter == 'c')
        return "it is complex";
    if (type->packing == RFS_PACKING_NUMBERS && is_float != (subject->kind == RFS_KIND_FLOAT))
        return "its type casts between integers and floats";
    if (type->packing == RFS_PACKING_PNG)
        return type->dtype == RFS_DTYPE_FLOAT32 && value->rank == 3 && value->dims[2] == 1
                   ? NULL
                   : "it is packed in a PNG, and is not one channel of float32";
    return value->rank == RFS_ANY_RANK || rfs_form_open_dims(value) > 1
               ? "more than one of its dims varies"
               : NULL;
}

static json_t *describe_value(const Subject *subject, const RfsForm *form)
{
    const RfsSchema *schema = subject->view->collection->schema;
    RfsPacking packing = subject->key->typing->type.packing;

    if (packing == RFS_PACKING_PNG)
        return new_image(RFS_DTYPE_FLOAT32, 1, "png");
    if (packing != RFS_PACKING_NUMBERS)
        return new_tensor(form, packing == RFS_PACKING_ZLIB ? "zlib" : "bytes");
    if (subject->key != schema->audio || !schema->sound || !schema->sound->sample_rate ||
        form->rank != 1)
        return new_tensor(form, "none");

    json_t *body = new_body(form);
    json_object_set_new(body, "sampleRate", rfs_tfds_integer(schema->sound->sample_rate));
    json_object_set_new(body, "encoding", json_string("none"));
    return rfs_tfds_node("audio_feature.Audio", "audio", body);
}

static json_t *describe_typed(const Subject *subject, GError **error)
{
    const RfsTyping *typing = subject->key->typing;
    RfsForm form = typing->form, row = rfs_form_row(form);
    bool has_rows = form.rank && form.rank != RFS_ANY_RANK;
    bool is_sequence =
        typing->type.has_axis || (typing->type.has_steps && has_rows && rfs_form_is_fixed(&row) &&
                                  typing->type.packing == RFS_PACKING_NUMBERS);
    const char *obstacle = obstacle_to_type(subject, is_sequence ? &row : &form);

    if (obstacle) {
        rfs_tfds_refuse(subject->key, obstacle, error);
        return NULL;
    }
    return is_sequence ? new_sequence(describe_value(subject, &row),
                                      subject->counts.least ? form.dims[0] : RFS_ANY_SIZE)
                       : describe_value(subject, &form);
}

static bool is_typed(const Subject *subject)
{
    const RfsKey *key = subject->key;
    return key->typing && (key->typing->origin || key == subject->view->collection->schema->audio);
}

/* Whether a record may have no value. */
static bool may_be_empty(const Subject *subject)
{
    const RfsTyping *typing = subject->key->typing;

    if (!is_typed(subject))
        return subject->is_list;
    return typing->type.has_axis ||
           (typing->type.packing == RFS_PACKING_NUMBERS && !rfs_form_is_fixed(&typing->form));
}

/* RFS_KIND_NONE if it has several, or one that no Example has. */
static RfsKind stored_kind(const RfsKey *key)
{
    unsigned kinds = key->stats.kinds & ~(1U << RFS_KIND_NONE);

    for (RfsKind kind = RFS_KIND_BYTES; kind <= RFS_KIND_INT64; kind++)
        if (!(kinds & ~(1U << kind)))
            return kind;
    return RFS_KIND_NONE;
}

bool rfs_tfds_entry(RfsView *view, RfsKey *key, uint64_t class_count, json_t **entry,
                    GError **error)
{
    const RfsKeyStats *stats = &key->stats;
    Subject subject = {view, key, stored_kind(key)};

    *entry = NULL;
    if (stats->is_sequence)
        return rfs_tfds_refuse(key, "it is a feature list", error);
    if (!subject.kind)
        return rfs_tfds_refuse(key, "its values are not all bytes, floats or int64s", error);
    if (!count_values(view, key, &subject.counts, error))
        return false;
    if (!subject.counts.is_present)
        return true;
    subject.is_list = stats->max_count != 1 || !stats->min_count || key->is_in_sequence ||
                      rfs_bytes_start_with(stats->key, BOX_KEYS);
    if (!subject.counts.least && !may_be_empty(&subject))
        return rfs_fail(error, RFS_ERROR_PATH,
                        "TFDS needs %s in every record, and some lack it; put has-%s/ or drop-%s/ "
                        "first",
                        key->name, key->name, key->name);

    if (class_count)
        *entry =
            one_or_many(&subject, rfs_tfds_node("class_label_feature.ClassLabel", "classLabel",
                                                json_pack("{s:o}", "numClasses",
                                                          rfs_tfds_integer((int64_t)class_count))));
    else if (is_typed(&subject))
        *entry = describe_typed(&subject, error);
    else if (holds_decodable_images(key))
        *entry = describe_images(&subject, error);
    else
        *entry = describe_untyped(&subject);
    return *entry;
}
