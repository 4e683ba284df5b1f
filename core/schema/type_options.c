#include "schema/type_options.h"

#include "column/record_pass.h"
#include "schema/typing.h"
#include "tensor/elements.h"

/* A type that no record has fitted yet. */
typedef struct {
    const char *option;
    const RfsKey *key;
    GError *first_misfit;
} Trial;

static void clear_trial(void *trial)
{
    g_clear_error(&((Trial *)trial)->first_misfit);
}

/* Returns the key or glob. A key may have an = of its own, and a type has none. */
static char *parse_option(const char *option, RfsType *type, GError **error)
{
    const char *equals = strrchr(option, '=');

    if (!equals)
        return rfs_fail_null(error, RFS_ERROR_USAGE, "expected KEY=TYPE");
    return rfs_type_parse(type, equals + 1, error) ? g_strndup(option, (size_t)(equals - option))
                                                   : NULL;
}

bool rfs_check_type_options(char *const *options, GError **error)
{
    for (RfsType type; options && *options; options++) {
        g_autofree char *key = parse_option(*options, &type, error);
        if (!key) {
            g_prefix_error(error, "--type %s: ", *options);
            return false;
        }
    }
    return true;
}

static bool give_type(const RfsSchema *schema, Trial trial, RfsType type, GArray *trials,
                      GError **error)
{
    RfsKey *key = (RfsKey *)trial.key;

    if (key->typing)
        return true;
    if (type.packing == RFS_PACKING_RAW && rfs_key_kind(key) != RFS_KIND_BYTES) {
        type.packing = RFS_PACKING_NUMBERS;
        type.has_axis = key->stats.is_sequence;
    }
    if (!rfs_key_set_type(schema, key, type, RFS_TYPE_OPTION, error)) {
        g_prefix_error(error, "%s: ", key->name);
        return false;
    }
    g_array_append_val(trials, trial);
    return true;
}

static bool matches(const char *glob, const RfsKey *key)
{
    return key->stats.filled && rfs_key_matches(key, glob);
}

static bool apply_option(const RfsSchema *schema, const char *option, bool are_globs_due,
                         GArray *trials, GError **error)
{
    RfsType type;
    g_autofree char *text = parse_option(option, &type, error);
    g_autoptr(GError) unknown = NULL;
    bool has_matched = false;

    if (!text)
        return false;
    const RfsKey *named = rfs_schema_find_option(schema, text, &unknown);
    if (named || !are_globs_due)
        return !named || give_type(schema, (Trial){option, named}, type, trials, error);
    for (size_t i = 0; schema && i < schema->key_count; i++) {
        if (!matches(text, &schema->keys[i]))
            continue;
        has_matched = true;
        if (!give_type(schema, (Trial){option, &schema->keys[i]}, type, trials, error))
            return false;
    }
    return has_matched || rfs_fail_with(error, &unknown);
}

/* Only reading it to its end shows that a packed value has its length, or that a cast holds. An
 * empty list fits almost any type, so it shows nothing. */
static bool fits(const RfsKey *key, const RfsExample *example, GError **error)
{
    const RfsFeature *feature = rfs_key_feature(key, example);
    RfsTensor tensor;
    g_auto(RfsElements) elements = {&tensor};

    return feature && (feature->count || !key->stats.filled) &&
           rfs_tensor_fit(&tensor, &key->typing->type, example, feature, error) == RFS_FIT_OK &&
           rfs_elements_read(&elements, RFS_DTYPE_NONE, NULL, rfs_form_count(&tensor.form), error);
}

static bool try_record(void *data, const RfsRecord *record, const RfsExample *example)
{
    GArray *trials = data;

    for (unsigned i = trials->len; i-- > 0;) {
        Trial *trial = &g_array_index(trials, Trial, i);
        if (fits(trial->key, example, trial->first_misfit ? NULL : &trial->first_misfit))
            g_array_remove_index(trials, i);
    }
    return !trials->len;
}

bool rfs_apply_type_options(RfsSchema *schema, const GPtrArray *shards, char *const *options,
                            GError **error)
{
    g_autoptr(GArray) trials = g_array_new(false, false, sizeof(Trial));

    g_array_set_clear_func(trials, clear_trial);
    for (int are_globs_due = 0; options && are_globs_due <= 1; are_globs_due++) {
        for (char *const *option = options; *option; option++) {
            if (!apply_option(schema, *option, are_globs_due, trials, error)) {
                g_prefix_error(error, "--type %s: ", *option);
                return false;
            }
        }
    }
    if (trials->len && !rfs_seek_records(shards, try_record, trials, error))
        return false;
    if (!trials->len)
        return true;

    const Trial *failed = &g_array_index(trials, Trial, 0);
    return rfs_fail(error, RFS_ERROR_SOURCE, "--type %s: %s: no record fits: %s", failed->option,
                    failed->key->name,
                    failed->first_misfit ? failed->first_misfit->message : "it has no values");
}
