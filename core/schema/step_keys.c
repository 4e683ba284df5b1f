#include "schema/step_keys.h"

#include "schema/typing.h"

#define RLDS_PREFIX "steps/"
#define FLAT_VALUES "/ragged_flat_values"
#define ROW_LENGTHS "/ragged_row_lengths_"

static void choose_by_default(RfsSchema *schema)
{
    RfsKey *end = schema->keys + schema->key_count;
    bool is_rlds = false;

    for (RfsKey *key = schema->keys; key < end; key++) {
        key->has_steps = key->stats.is_sequence || key->is_in_sequence;
        is_rlds |= key->has_steps && rfs_bytes_start_with(key->stats.key, RLDS_PREFIX);
    }
    for (RfsKey *key = schema->keys; is_rlds && key < end; key++)
        key->has_steps &= rfs_bytes_start_with(key->stats.key, RLDS_PREFIX);
}

static bool choose_by_option(RfsSchema *schema, const char *option, GError **error)
{
    g_autoptr(GError) unknown = NULL;
    RfsKey *named = rfs_schema_find_option(schema, option, &unknown);
    bool has_matched = false;

    for (size_t i = 0; schema && i < schema->key_count; i++) {
        RfsKey *key = &schema->keys[i];
        if (named ? rfs_bytes_equal(key->stats.key, named->stats.key)
                  : rfs_key_matches(key, option))
            has_matched = key->has_steps = true;
    }
    if (!has_matched)
        g_propagate_prefixed_error(error, g_steal_pointer(&unknown), "--steps %s: ", option);
    return has_matched;
}

bool rfs_choose_step_keys(RfsSchema *schema, char *const *options, GError **error)
{
    if (schema && !options)
        choose_by_default(schema);
    for (; options && *options; options++)
        if (!choose_by_option(schema, *options, error))
            return false;
    return true;
}

bool rfs_has_step_keys(const RfsSchema *schema, const RfsKeySet *kept)
{
    for (size_t i = 0; schema && i < schema->key_count; i++)
        if (schema->keys[i].has_steps && rfs_key_set_has(kept, &schema->keys[i]))
            return true;
    return false;
}

static char *text_of(const RfsKey *key)
{
    return g_strndup((const char *)key->stats.key.data, key->stats.key.size);
}

/* The plain key that has `name` in place of the last slash of `key` and what follows that. */
static const RfsKey *sibling(const RfsSchema *schema, const RfsKey *key, const char *name)
{
    g_autofree char *text = text_of(key);
    const char *slash = strrchr(text, '/');
    g_autofree char *other = g_strdup_printf("%.*s%s", slash ? (int)(slash - text) : 0, text, name);

    return rfs_schema_find_plain(schema, other);
}

const RfsKey *rfs_key_row_lengths(const RfsSchema *schema, const RfsKey *key, unsigned level)
{
    g_autofree char *name = g_strdup_printf(ROW_LENGTHS "%u", level);
    const RfsKey *lengths = sibling(schema, key, name);

    return lengths == key ? NULL : lengths;
}

static bool is_ragged(const RfsSchema *schema, const RfsKey *key)
{
    g_autofree char *text = text_of(key);

    return (g_str_has_suffix(text, FLAT_VALUES) || strstr(text, ROW_LENGTHS)) &&
           rfs_key_row_lengths(schema, key, 0);
}

RfsDivision rfs_key_division(const RfsSchema *schema, const RfsKey *key)
{
    if (!key->has_steps)
        return RFS_DIVISION_NONE;
    if (key->stats.is_sequence)
        return RFS_DIVISION_ENTRIES;
    if (is_ragged(schema, key))
        return RFS_DIVISION_RAGGED;
    /* TFDS puts the shapes of all steps' tensors in one list. */
    if (key == sibling(schema, key, "/shape") && sibling(schema, key, "/value"))
        return RFS_DIVISION_EVEN;
    if (key->purpose.step_width == RFS_ANY_STEP_WIDTH)
        return RFS_DIVISION_EVEN;
    if (!key->typing || key->typing->type.has_axis || !key->typing->form.rank ||
        (key->is_in_sequence && rfs_key_kind(key) == RFS_KIND_BYTES))
        return RFS_DIVISION_VALUES;
    if (key->typing->type.packing == RFS_PACKING_NUMBERS)
        return rfs_form_count(&key->typing->form) || !key->typing->form.dims[0] ? RFS_DIVISION_ROWS
                                                                                : RFS_DIVISION_EVEN;
    return RFS_DIVISION_VALUE_ROWS;
}

static void spell_out_dims(RfsType *type, const RfsForm *form)
{
    for (type->dim_count = 0; type->dim_count < form->rank; type->dim_count++)
        type->dims[type->dim_count] = (RfsDim){form->dims[type->dim_count]};
}

/* A key among the dims may stand for several, so then the form has to say what follows the first.
 */
static bool cut_first_dim(RfsType *type, const RfsSchema *schema, const RfsForm *form,
                          uint64_t window)
{
    if (type->dims->key.data &&
        rfs_schema_find_text(schema, type->dims->key)->stats.max_count > 1) {
        RfsForm row = rfs_form_row(*form);
        if (!rfs_form_is_fixed(&row))
            return false;
        spell_out_dims(type, form);
    }
    if (window)
        type->dims[0] = (RfsDim){(int32_t)window};
    else
        memmove(type->dims, type->dims + 1, --type->dim_count * sizeof *type->dims);
    return true;
}

/* If a dim is a feature that the steps lack, the sizes that all records share take its place. */
static bool do_without_dropped_keys(RfsType *type, const RfsSchema *steps, RfsForm form)
{
    bool lacks_key = false;

    for (const RfsDim *dim = type->dims; dim < type->dims + type->dim_count; dim++)
        lacks_key |= dim->key.data && !rfs_schema_find_text(steps, dim->key);
    if (lacks_key && form.rank != RFS_ANY_RANK)
        spell_out_dims(type, type->has_axis ? (RfsForm[]){rfs_form_row(form)} : &form);
    return !lacks_key || form.rank != RFS_ANY_RANK;
}

/* Changes the key's type into that of its steps. Fails where only the records can tell that. */
static bool cut_type(RfsType *type, const RfsSchema *schema, const RfsKey *key, uint64_t window)
{
    RfsDivision division = rfs_key_division(schema, key);

    if (!key->typing->origin && division != RFS_DIVISION_ROWS)
        return false;
    if (division == RFS_DIVISION_NONE || division == RFS_DIVISION_RAGGED)
        return true;
    type->has_steps = window;
    if (type->has_axis ||
        (division == RFS_DIVISION_VALUES && type->packing != RFS_PACKING_NUMBERS)) {
        type->has_axis = window;
        return true;
    }
    if (type->packing != RFS_PACKING_NUMBERS && type->packing != RFS_PACKING_TENSOR)
        type->packing = RFS_PACKING_RAW;
    if (!type->dim_count)
        return !window || type->packing != RFS_PACKING_NUMBERS;
    return cut_first_dim(type, schema, &key->typing->form, window);
}

void rfs_key_inherit(const RfsSchema *schema, RfsKey *key, const RfsSchema *parent,
                     const RfsKey *from, uint64_t window)
{
    RfsDivision division = rfs_key_division(parent, from);

    key->has_steps = from->has_steps && window;
    key->is_in_sequence = from->is_in_sequence && key->has_steps;
    key->purpose = from->purpose;
    key->is_list |=
        division ? window && division != RFS_DIVISION_VALUE_ROWS && division != RFS_DIVISION_ENTRIES
                 : from->is_list;
    if (!from->typing)
        return;

    RfsType type = from->typing->type;
    bool is_typed G_GNUC_UNUSED = do_without_dropped_keys(&type, schema, from->typing->form) &&
                                  cut_type(&type, parent, from, window) &&
                                  rfs_type_is_decidable(&type) &&
                                  rfs_key_set_type(schema, key, type, from->typing->origin, NULL);
}
