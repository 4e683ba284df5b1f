#include "metadata/tfds_features.h"

#include "column/key_bounds.h"

typedef struct {
    RfsDeclare declare;
    void *data;
    GString *key;
    unsigned depth;
    unsigned sequences; /* that the current feature is inside of */
    int32_t length;     /* of the outermost */
    bool is_optional;

    RfsStats *bounds;
    bool *is_understood; /* it is cleared at a feature whose keys cannot be told */
} Walk;

/* What the bytes values of a feature are. */
typedef enum {
    NO_BYTES,
    STRINGS,
    PACKED,
    IMAGES,
    SOUNDS,
} Content;

/* How one step of a feature is stored. */
typedef struct {
    RfsKind kind;
    uint64_t count;
    Content content;
    uint64_t size; /* of each value, or 0 if that varies */
} Storage;

static bool walk_feature(Walk walk, const json_t *node, GError **error);

static bool fail_at(const Walk *walk, const char *problem, GError **error)
{
    return rfs_fail(error, RFS_ERROR_SOURCE, "%s: %s", walk->key->len ? walk->key->str : "its root",
                    problem);
}

/* Protobuf's JSON has integers as strings. The older form has null for what is not known. */
static bool read_size(const json_t *json, int32_t *size)
{
    int64_t value = json_is_integer(json) ? json_integer_value(json) : RFS_ANY_SIZE;
    bool is_number = json_is_string(json)
                         ? g_ascii_string_to_signed(json_string_value(json), 10, INT64_MIN,
                                                    INT64_MAX, &value, NULL)
                         : !json || json_is_null(json) || json_is_integer(json);

    *size = (int32_t)value;
    return is_number && value >= RFS_ANY_SIZE && value <= INT32_MAX;
}

static const json_t *either(const json_t *object, const char *key, const char *other)
{
    const json_t *value = json_object_get(object, key);
    return value ? value : json_object_get(object, other);
}

static void prepend_dim(RfsType *type, int32_t size)
{
    memmove(type->dims + 1, type->dims, type->dim_count++ * sizeof *type->dims);
    type->dims[0] = (RfsDim){size};
}

static void declare_at(const Walk *walk, const char *suffix, RfsDeclaration declaration)
{
    g_autofree char *key = g_strconcat(walk->key->str, suffix, NULL);

    declaration.has_type &= rfs_type_is_decidable(&declaration.type);
    walk->declare(walk->data, key, &declaration);
}

static uint64_t times(uint64_t count, int32_t size)
{
    return count == RFS_ANY_COUNT || size < 0 ? RFS_ANY_COUNT
                                              : MIN(count * (uint64_t)size, RFS_ANY_COUNT);
}

static void bound_key(const Walk *walk, const char *key, Storage storage)
{
    RfsKeyStats *bound =
        rfs_bound_key(walk->bounds, rfs_bytes_of_text(key), false, storage.kind, storage.count);

    if (!bound) {
        *walk->is_understood = false;
        return;
    }
    bound->may_lack |= walk->is_optional;
    bound->min_count = walk->is_optional ? 0 : bound->min_count;
    bound->is_string = storage.content == STRINGS;
    bound->images = storage.content == IMAGES;
    bound->image_media = bound->images ? RFS_MEDIA_JPG : RFS_MEDIA_BIN;
    bound->values.sounds = storage.content == SOUNDS;
    bound->values.has_binary = storage.content > STRINGS;
    if (storage.size)
        bound->values = (RfsValueStats){1, 1, storage.size, storage.size, true};
}

/* Sequences in sequences are ragged: they have the lengths of their rows beside the values. */
static void store_at(const Walk *walk, const char *suffix, Storage storage)
{
    g_autofree char *key =
        g_strconcat(walk->key->str, suffix, walk->sequences > 1 ? "/ragged_flat_values" : "", NULL);

    if (!walk->key->len || (walk->sequences && storage.count == RFS_ANY_COUNT))
        *walk->is_understood = false;
    if (walk->sequences)
        storage.count = times(storage.count, walk->sequences > 1 ? RFS_ANY_SIZE : walk->length);
    bound_key(walk, key, storage);
    for (unsigned level = 0; level + 1 < walk->sequences; level++) {
        g_autofree char *lengths =
            g_strdup_printf("%s%s/ragged_row_lengths_%u", walk->key->str, suffix, level);
        bound_key(walk, lengths, (Storage){RFS_KIND_INT64, RFS_ANY_COUNT});
    }
}

static void store_tensor(const Walk *walk, const RfsType *type)
{
    int letter = type->dtype ? rfs_dtypes[type->dtype].letter : 'S';
    uint64_t count = 1;

    for (unsigned i = 0; i < type->dim_count; i++)
        count = times(count, type->dims[i].size);
    if (letter == 'c' || (!type->dtype && type->packing != RFS_PACKING_NUMBERS)) {
        *walk->is_understood = false;
    } else if (!type->dtype) {
        store_at(walk, "", (Storage){RFS_KIND_BYTES, count, STRINGS});
    } else if (type->packing == RFS_PACKING_NUMBERS) {
        store_at(walk, "", (Storage){letter == 'f' ? RFS_KIND_FLOAT : RFS_KIND_INT64, count});
    } else if (rfs_type_is_decidable(type)) {
        bool has_size = type->packing == RFS_PACKING_RAW && count < RFS_ANY_COUNT;
        store_at(walk, "",
                 (Storage){RFS_KIND_BYTES, 1, PACKED,
                           has_size ? count * rfs_dtypes[type->dtype].size : 0});
    } else {
        store_at(walk, "/shape", (Storage){RFS_KIND_INT64, type->dim_count});
        store_at(walk, "/value", (Storage){RFS_KIND_BYTES, 1, PACKED});
    }
}

/* With several unknown sizes, the shape is stored beside the value. In a sequence all steps' shapes
 * are in one list, so there the value stays flat. */
static void declare_with_own_shape(const Walk *walk, RfsDeclaration declaration)
{
    g_autofree char *shape_key = g_strconcat(walk->key->str, "/shape", NULL);

    declaration.type.dim_count = 1;
    declaration.type.dims[0] =
        walk->sequences ? (RfsDim){RFS_ANY_SIZE} : (RfsDim){.key = rfs_bytes_of_text(shape_key)};
    declare_at(walk, "/value", declaration);
}

/* In a sequence, numbers lie end to end, and bytes are one value a step. If the rows differ in
 * length they are under another key. */
static void declare_leaf(const Walk *walk, RfsDeclaration leaf)
{
    bool is_numeric = leaf.type.packing == RFS_PACKING_NUMBERS;

    leaf.type.has_steps = walk->sequences;
    leaf.type.has_axis = walk->sequences && !is_numeric;
    if (!rfs_type_is_decidable(&leaf.type))
        declare_with_own_shape(walk, leaf);

    RfsDeclaration ragged = leaf;
    if (walk->sequences && is_numeric) {
        prepend_dim(&leaf.type, walk->length);
        if (!ragged.type.dim_count || ragged.type.dims->size != RFS_ANY_SIZE)
            prepend_dim(&ragged.type, RFS_ANY_SIZE);
    }
    if (walk->sequences <= 1)
        declare_at(walk, "", leaf);
    if (walk->sequences)
        declare_at(walk, "/ragged_flat_values", ragged);
}

static bool read_tensor(const Walk *walk, const json_t *body, RfsDeclaration *leaf, GError **error)
{
    const json_t *shape = json_object_get(body, "shape");
    const json_t *dims = json_is_array(shape) ? shape : json_object_get(shape, "dimensions");
    const char *dtype = rfs_json_text(body, "dtype", ""),
               *encoding = rfs_json_text(body, "encoding", "none");
    RfsType *type = &leaf->type;

    type->dtype = rfs_dtype_named(rfs_bytes_of_text(dtype));
    leaf->has_type = type->dtype && rfs_dtypes[type->dtype].letter != 'c';
    if (!type->dtype && !g_str_has_prefix(dtype, "str") && strcmp(dtype, "object") != 0)
        return fail_at(walk, "its dtype is unknown", error);
    if (g_ascii_strcasecmp(encoding, "bytes") == 0)
        type->packing = RFS_PACKING_RAW;
    else if (g_ascii_strcasecmp(encoding, "zlib") == 0)
        type->packing = RFS_PACKING_ZLIB;
    else if (g_ascii_strcasecmp(encoding, "none") != 0)
        return fail_at(walk, "its encoding is unknown", error);
    if (dims ? !json_is_array(dims) : shape && !json_is_object(shape))
        return fail_at(walk, "its shape is no list", error);
    if (json_array_size(dims) + (walk->sequences > 0) > RFS_MAX_RANK)
        return fail_at(walk, "it is past the limit of 8 dims", error);
    for (; type->dim_count < json_array_size(dims); type->dim_count++)
        if (!read_size(json_array_get(dims, type->dim_count), &type->dims[type->dim_count].size))
            return fail_at(walk, "a dim is -1, or from 0 to 2^31 - 1", error);
    return true;
}

static uint32_t texts_in_tensor(const RfsType *type)
{
    uint64_t count = 1;

    for (unsigned i = 0; i < type->dim_count; i++) {
        if (type->dims[i].size <= 0)
            return RFS_ANY_STEP_WIDTH;
        count = MIN(count * (uint64_t)type->dims[i].size, INT32_MAX);
    }
    return count > 1 ? (uint32_t)count : 0;
}

static bool walk_tensor(Walk walk, const json_t *body, GError **error)
{
    RfsDeclaration leaf = {0};

    if (!read_tensor(&walk, body, &leaf, error))
        return false;
    if (!leaf.type.dtype && walk.sequences)
        leaf.purpose.step_width = texts_in_tensor(&leaf.type);
    walk.is_optional |= json_is_true(json_object_get(body, "optional"));
    store_tensor(&walk, &leaf.type);
    declare_leaf(&walk, leaf);
    return true;
}

static bool walk_text(Walk walk, const json_t *body, GError **error)
{
    walk.is_optional |= json_is_true(json_object_get(body, "optional"));
    if (json_is_true(json_object_get(body, "use_encoder")))
        *walk.is_understood = false;
    store_at(&walk, "", (Storage){RFS_KIND_BYTES, 1, STRINGS});
    return true;
}

static bool walk_translation(Walk walk, const json_t *body, GError **error)
{
    const json_t *languages = json_object_get(body, "languages");
    const Storage text = {RFS_KIND_BYTES, 1, STRINGS};
    const char *slash = walk.key->len ? "/" : "";
    g_autoptr(GString) key = g_string_new(NULL);
    const char *start = walk.key->str;

    walk.key = key;
    if (json_is_true(json_object_get(body, "variableLanguagesPerExample"))) {
        walk.length = walk.sequences++ ? walk.length : RFS_ANY_SIZE;
        g_string_printf(key, "%s%slanguage", start, slash);
        store_at(&walk, "", text);
        g_string_printf(key, "%s%stranslation", start, slash);
        store_at(&walk, "", text);
        return true;
    }
    for (size_t i = 0; i < json_array_size(languages); i++) {
        const char *language = json_string_value(json_array_get(languages, i));

        g_string_printf(key, "%s%s%s", start, slash, language ? language : "");
        store_at(&walk, "", text);
    }
    return true;
}

static bool walk_audio(Walk walk, const json_t *body, GError **error)
{
    RfsDeclaration leaf = {.purpose.is_sound = !walk.sequences};
    int32_t rate;

    if (!read_tensor(&walk, body, &leaf, error))
        return false;
    if (!read_size(either(body, "sampleRate", "sample_rate"), &rate) || rate > RFS_MAX_SAMPLE_RATE)
        return fail_at(&walk, "its sample rate is unusable", error);
    leaf.purpose.sample_rate = (uint32_t)MAX(rate, 0);
    if (json_is_true(either(body, "lazyDecode", "lazy_decode")))
        store_at(&walk, "", (Storage){RFS_KIND_BYTES, 1, SOUNDS});
    else
        store_tensor(&walk, &leaf.type);
    declare_leaf(&walk, leaf);
    return true;
}

static bool walk_label(Walk walk, const json_t *body, GError **error)
{
    int32_t count;

    if (!read_size(either(body, "numClasses", "num_classes"), &count))
        return fail_at(&walk, "its number of classes is unusable", error);
    store_at(&walk, "", (Storage){RFS_KIND_INT64, 1});
    declare_leaf(
        &walk, (RfsDeclaration){true,
                                {RFS_PACKING_NUMBERS, RFS_DTYPE_INT64},
                                {.is_class_label = true, .class_count = (uint32_t)MAX(count, 0)}});
    return true;
}

/* TFDS stores a picture of floats as a PNG that has the four bytes of each as its channels. */
static bool walk_image(Walk walk, const json_t *body, GError **error)
{
    RfsDeclaration leaf = {0};

    store_at(&walk, "", (Storage){RFS_KIND_BYTES, 1, IMAGES});
    if (strcmp(rfs_json_text(body, "dtype", ""), "float32") != 0)
        return true;
    if (!read_tensor(&walk, body, &leaf, error))
        return false;
    leaf.type.packing = RFS_PACKING_PNG;
    declare_leaf(&walk, leaf);
    return true;
}

static bool walk_box(Walk walk, const json_t *body, GError **error)
{
    const char *format = json_string_value(either(body, "bboxFormat", "bbox_format"));

    store_at(&walk, "", (Storage){RFS_KIND_FLOAT, 4});
    declare_leaf(&walk, (RfsDeclaration){true,
                                         {RFS_PACKING_NUMBERS, RFS_DTYPE_FLOAT32, 1, {{4}}},
                                         {.is_foreign_box = format && *format &&
                                                            strcmp(format, "REL_YXYX") != 0}});
    return true;
}

static bool walk_members(Walk walk, const json_t *members, GError **error)
{
    size_t size = walk.key->len;
    const char *name;
    json_t *member;

    json_object_foreach ((json_t *)members, name, member) {
        g_string_append_printf(walk.key, "%s%s", size ? "/" : "", name);
        if (!walk_feature(walk, member, error))
            return false;
        g_string_truncate(walk.key, size);
    }
    return true;
}

static bool walk_dict(Walk walk, const json_t *body, GError **error)
{
    return walk_members(walk, json_object_get(body, "features"), error);
}

static bool walk_wrapped(Walk walk, const json_t *body, GError **error)
{
    return walk_feature(walk, json_object_get(body, "feature"), error);
}

static bool walk_optional(Walk walk, const json_t *body, GError **error)
{
    walk.is_optional = true;
    return walk_wrapped(walk, body, error);
}

static bool walk_video(Walk walk, const json_t *body, GError **error)
{
    const json_t *shape = json_object_get(body, "shape");
    const json_t *dims = json_is_array(shape) ? shape : json_object_get(shape, "dimensions");

    declare_at(&walk, "", (RfsDeclaration){.is_sequence = true});
    if (!walk.sequences++ && !read_size(json_array_get(dims, 0), &walk.length))
        walk.length = RFS_ANY_SIZE;
    store_at(&walk, "", (Storage){RFS_KIND_BYTES, 1, IMAGES});
    return true;
}

static bool walk_sequence(Walk walk, const json_t *body, GError **error)
{
    if (!walk.sequences++ && !read_size(json_object_get(body, "length"), &walk.length))
        return fail_at(&walk, "its length is unusable", error);
    declare_at(&walk, "", (RfsDeclaration){.is_sequence = true});
    return walk_wrapped(walk, body, error);
}

/* TFDS has written a feature in three forms:
 *
 *     today   {"pythonClassName": CLASS, FIELD: BODY}
 *     before  {"type": CLASS, "proto_cls": MESSAGE, "content": BODY}
 *     first   {"type": CLASS, "content": BODY}
 *
 * The first two share their bodies, which are protobuf's JSON. The last has bodies of its own, and
 * today's form holds such a body as the text of a "jsonFeature". */
static const struct {
    const char *field;
    const char *message, *class_name; /* their ends, with the dot before them */
    bool (*walk)(Walk walk, const json_t *body, GError **error);
} kinds[] = {
    {"featuresDict", ".FeaturesDict", NULL, walk_dict},
    {NULL, NULL, ".FeaturesDict", walk_members},
    {"sequence", ".Sequence", ".Sequence", walk_sequence},
    {NULL, NULL, ".Dataset", walk_sequence},
    {"video", ".VideoFeature", ".Video", walk_video},
    {"tensor", ".TensorFeature", ".Tensor", walk_tensor},
    {"scalar", NULL, ".Scalar", walk_tensor},
    {"audio", ".AudioFeature", ".Audio", walk_audio},
    {"image", ".ImageFeature", ".Image", walk_image},
    {"classLabel", ".ClassLabel", ".ClassLabel", walk_label},
    {"boundingBox", ".BoundingBoxFeature", ".BBoxFeature", walk_box},
    {"optional", ".Optional", NULL, walk_optional},
    {"text", ".TextFeature", ".Text", walk_text},
    {"translation", ".TranslationFeature", ".Translation", walk_translation},
};

json_t *rfs_tfds_body(json_t *content)
{
    return json_is_string(content) ? json_loads(json_string_value(content), 0, NULL)
                                   : json_incref(content);
}

static bool walk_feature(Walk walk, const json_t *node, GError **error)
{
    const char *class_name =
        rfs_json_text(node, "type", rfs_json_text(node, "pythonClassName", ""));
    const char *message = rfs_json_text(node, "proto_cls", "");
    json_t *embedded = json_object_get(json_object_get(node, "jsonFeature"), "json");
    json_t *given = embedded ? embedded : json_object_get(node, "content");
    g_autoptr(json_t) content = rfs_tfds_body(given);

    if (!json_is_object(node) || (given && !content))
        return fail_at(&walk, "it is no feature", error);
    if (++walk.depth > RFS_MAX_NESTING || walk.key->len > RFS_MAX_NESTED_KEY)
        return rfs_fail(error, RFS_ERROR_LIMIT,
                        "it is past the limit of 100 levels, or of 4,096 bytes in a key");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const json_t *body = kinds[i].field ? json_object_get(node, kinds[i].field) : NULL;
        const char *ending = *message ? kinds[i].message : kinds[i].class_name;

        if (content && ending && g_str_has_suffix(*message ? message : class_name, ending))
            body = content;
        if (body)
            return json_is_object(body) ? kinds[i].walk(walk, body, error)
                                        : fail_at(&walk, "it is no feature", error);
    }
    *walk.is_understood = false;
    return walk.depth > 1 || *class_name || fail_at(&walk, "it is no feature", error);
}

static void ignore(void *data, const char *key, const RfsDeclaration *declaration)
{
}

bool rfs_tfds_parse_features(const json_t *root, RfsDeclare declare, void *data, GError **error)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(RfsStats) bounds = rfs_stats_new();
    Walk walk = {declare ? declare : ignore, data, key, .bounds = bounds, &(bool){true}};

    return walk_feature(walk, root, error);
}

RfsStats *rfs_tfds_bounds(const json_t *root)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(RfsStats) bounds = rfs_stats_new();
    bool is_understood = true;

    if (!walk_feature((Walk){ignore, NULL, key, .bounds = bounds, &is_understood}, root, NULL))
        return NULL;
    return is_understood && rfs_stats_key_count(bounds) ? g_steal_pointer(&bounds) : NULL;
}
