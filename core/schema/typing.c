#include "schema/typing.h"

#include "schema/forms.h"

#include <inttypes.h>

const RfsType *rfs_flat_type(RfsKind kind)
{
    static const RfsType types[RFS_KIND_COUNT] = {
        [RFS_KIND_FLOAT] = {RFS_PACKING_NUMBERS, RFS_DTYPE_FLOAT32, 1, {{RFS_ANY_SIZE}}},
        [RFS_KIND_INT64] = {RFS_PACKING_NUMBERS, RFS_DTYPE_INT64, 1, {{RFS_ANY_SIZE}}},
        [RFS_KIND_DOUBLE] = {RFS_PACKING_NUMBERS, RFS_DTYPE_FLOAT64, 1, {{RFS_ANY_SIZE}}},
        [RFS_KIND_UINT64] = {RFS_PACKING_NUMBERS, RFS_DTYPE_UINT64, 1, {{RFS_ANY_SIZE}}},
    };
    return &types[kind];
}

void rfs_put_type_recipe(GString *out, const RfsType *type)
{
    rfs_put_varint(out, type->packing << 2 | type->has_axis << 1 | type->has_steps);
    rfs_put_type(out, type);
    rfs_put_varint(out, 0);
}

/* The form of a pattern, or NULL if not all records follow one. */
static const RfsForm *pattern_of(const RfsSchema *schema, const RfsKey *key)
{
    const RfsPattern *pattern = &key->stats.evidence.pattern;
    return schema->has_whole_stats && pattern->state == RFS_PATTERN_HOLDS ? &pattern->form : NULL;
}

static bool has_one_count(const RfsKey *key)
{
    return key->stats.min_count == key->stats.max_count;
}

static void append_dim(RfsForm *form, int32_t size)
{
    if (form->rank >= RFS_MAX_RANK)
        form->rank = RFS_ANY_RANK;
    else
        form->dims[form->rank++] = size;
}

static bool append_key_dims(const RfsSchema *schema, RfsDim *dim, RfsForm *form, GError **error)
{
    const RfsKey *sizes = rfs_schema_find_text(schema, dim->key);

    if (!sizes || sizes->stats.is_sequence || rfs_key_kind(sizes) != RFS_KIND_INT64)
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "the dim %.*s is neither a number nor a feature of integers",
                        (int)dim->key.size, dim->key.data);
    dim->key = sizes->stats.key;

    const RfsForm *known = pattern_of(schema, sizes);
    if (!has_one_count(sizes))
        form->rank = RFS_ANY_RANK;
    for (uint64_t i = 0; i < sizes->stats.max_count && form->rank != RFS_ANY_RANK; i++)
        append_dim(form, known ? known->dims[i] : RFS_ANY_SIZE);
    return true;
}

/* The length of each value or step, in bytes or numbers, if the statistics show that they have
 * one. */
static bool has_one_length(const RfsSchema *schema, const RfsKey *key, const RfsType *type,
                           uint64_t *length)
{
    const RfsForm *step = pattern_of(schema, key);

    if (type->packing == RFS_PACKING_RAW) {
        *length = key->stats.values.min_size;
        return schema->has_whole_stats && *length == key->stats.values.max_size;
    }
    if (type->packing != RFS_PACKING_NUMBERS)
        return false;
    *length = !type->has_axis ? key->stats.max_count : step ? (uint64_t)step->dims[0] : 0;
    return type->has_axis ? step && rfs_form_is_fixed(step) : has_one_count(key);
}

static bool fill_by_length(const RfsType *type, uint64_t length, RfsForm *form, GError **error)
{
    bool is_raw = type->packing == RFS_PACKING_RAW;
    unsigned size = is_raw ? rfs_dtypes[type->dtype].size : 1;

    if (form->rank == RFS_ANY_RANK || rfs_form_open_dims(form) != rfs_type_has_free_dim(type) ||
        (length % size == 0 && rfs_form_fill(form, length / size)))
        return true;

    g_autoptr(GString) text = g_string_new(NULL);
    rfs_put_form_text(text, form);
    return rfs_fail(error, RFS_ERROR_SOURCE, "no record fits: its %" PRIu64 " %s do not make %s",
                    length, is_raw ? "bytes" : "values", text->str);
}

/* The form that all records share, as far as the statistics tell. Dims that may vary are left open.
 */
static bool find_common_form(const RfsSchema *schema, const RfsKey *key, RfsType *type,
                             RfsForm *form, GError **error)
{
    const RfsForm *proto = type->packing == RFS_PACKING_TENSOR ? pattern_of(schema, key) : NULL;
    uint64_t length = 0;
    bool has_length = has_one_length(schema, key, type, &length);

    *form = proto ? *proto : (RfsForm){type->dtype, type->dtype ? 0 : RFS_ANY_RANK};
    for (RfsDim *dim = type->dims; dim < type->dims + type->dim_count; dim++) {
        if (!dim->key.data)
            append_dim(form, dim->size);
        else if (!append_key_dims(schema, dim, form, error))
            return false;
    }
    if (has_length && !fill_by_length(type, length, form, error))
        return false;

    uint64_t per_step = type->packing != RFS_PACKING_NUMBERS ? 1 : has_length ? length : 0;
    if (type->has_axis)
        rfs_form_add_axis(form, has_one_count(key) && per_step
                                    ? (int32_t)(key->stats.max_count / per_step)
                                    : RFS_ANY_SIZE);
    return !rfs_form_is_fixed(form) || rfs_form_size(form) <= RFS_MAX_TENSOR_SIZE ||
           rfs_fail(error, RFS_ERROR_SOURCE, "its shape is past the limit of 2 GiB in a tensor");
}

bool rfs_key_set_type(const RfsSchema *schema, RfsKey *key, RfsType type, const char *origin,
                      GError **error)
{
    RfsKind kind = rfs_key_kind(key);
    RfsForm form;

    if (key->typing)
        return true;
    if (!kind)
        return rfs_fail(error, RFS_ERROR_SOURCE, "it has %s",
                        key->stats.filled ? "values of several kinds" : "no values");
    if ((kind == RFS_KIND_BYTES) == (type.packing == RFS_PACKING_NUMBERS))
        return rfs_fail(error, RFS_ERROR_SOURCE, "it holds %s",
                        kind == RFS_KIND_BYTES ? "bytes, not numbers" : "numbers, not bytes");
    type.has_axis |= kind == RFS_KIND_BYTES && (key->stats.is_sequence || key->stats.max_count > 1);
    if (!find_common_form(schema, key, &type, &form, error))
        return false;
    key->typing = g_new(RfsTyping, 1);
    *key->typing = (RfsTyping){type, form, origin};
    return true;
}

bool rfs_key_may_be_raw(const RfsSchema *schema, const RfsKey *key)
{
    return schema->has_whole_stats && rfs_key_kind(key) == RFS_KIND_BYTES &&
           key->stats.values.max_size && !rfs_key_is_mostly_images(&key->stats);
}

/* No dtype has three bytes, so three bytes a pixel are three channels. */
static bool type_by_proof(const RfsSchema *schema, RfsKey *key)
{
    const RfsEvidence *evidence = &key->stats.evidence;
    RfsType type = {RFS_PACKING_RAW, RFS_DTYPE_UINT8};
    RfsNeighbours neighbours;

    if (pattern_of(schema, key))
        return rfs_key_set_type(schema, key, (RfsType){RFS_PACKING_TENSOR}, "its TensorProtos",
                                NULL);
    if (!rfs_key_may_be_raw(schema, key))
        return false;

    bool is_exact = rfs_evidence_neighbours(evidence, key->stats.key, RFS_RATIO_1, &neighbours);
    if (!is_exact && !(key->stats.values.has_binary &&
                       rfs_evidence_rgb_neighbours(evidence, key->stats.key, &neighbours)))
        return false;
    for (; type.dim_count < neighbours.count; type.dim_count++)
        type.dims[type.dim_count].key = neighbours.keys[type.dim_count];
    if (!is_exact)
        type.dims[type.dim_count++].size = 3;
    return rfs_key_set_type(schema, key, type, "its neighbours", NULL);
}

/* A feature list is flat too if the steps within a record differ in length. */
static bool type_as_numbers(const RfsSchema *schema, RfsKey *key)
{
    RfsType type = *rfs_flat_type(rfs_key_kind(key));
    const RfsForm *step = key->stats.is_sequence ? pattern_of(schema, key) : NULL;

    if (step) {
        type.has_axis = true;
        type.dims->size = step->dims[0];
    }
    return rfs_key_set_type(schema, key, type, NULL, NULL);
}

void rfs_finish_typing(RfsSchema *schema, uint64_t sound_records)
{
    for (RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        if (key->typing ||
            (rfs_key_kind(key) == RFS_KIND_BYTES ? type_by_proof : type_as_numbers)(schema, key))
            key->typing->is_everywhere = rfs_key_is_in_all(&key->stats, sound_records);
    schema->forms = rfs_forms_bundle_new(schema);
}
