#include "schema/roles.h"

#include "schema/image_role.h"

#define LABEL_ENDING "/label"

static const char *const caption_keys[] = {"caption", "image/caption", NULL};
static const char *const rate_keys[] = {"sample_rate", "audio/sample_rate", "sampling_rate", NULL};

static bool can_be_label(const RfsKey *key)
{
    RfsKind kind = rfs_key_kind(key);

    return key->is_one_hot ||
           ((kind == RFS_KIND_INT64 || kind == RFS_KIND_BYTES) && key->stats.max_count == 1);
}

static bool holds_sound_files(const RfsKey *key)
{
    return rfs_key_holds_one_bytes_value(key) && !key->is_raw &&
           2 * key->stats.values.sounds > key->stats.filled;
}

static bool can_be_samples(const RfsKey *key)
{
    const RfsForm *form = key->typing ? &key->typing->form : NULL;
    return form && form->dtype && strchr("fiu", rfs_dtypes[form->dtype].letter) &&
           (form->rank == 1 || form->rank == 2);
}

static bool can_be_spare_label(const RfsKey *key)
{
    return can_be_label(key) && rfs_key_kind(key) == RFS_KIND_INT64;
}

static bool ends_in_label(const RfsKey *key)
{
    RfsBytes text = key->stats.key;
    size_t size = strlen(LABEL_ENDING);

    return text.size >= size && memcmp(text.data + text.size - size, LABEL_ENDING, size) == 0;
}

static bool is_class_label(const RfsKey *key)
{
    return key->purpose.is_class_label;
}

/* The only key of some sort, if it can be the label. That of boxes or of steps is no record's, even
 * where each record happens to have one. */
static RfsKey *find_lone_label(const RfsSchema *schema, bool (*is_of_sort)(const RfsKey *key))
{
    RfsKey *found = NULL;

    for (RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++) {
        if (!is_of_sort(key) || key->is_in_sequence || key->stats.is_sequence ||
            rfs_bytes_start_with(key->stats.key, "image/object/") ||
            rfs_bytes_start_with(key->stats.key, "objects/"))
            continue;
        if (found)
            return NULL;
        found = key;
    }
    return found && can_be_label(found) && !found->stats.values.has_binary ? found : NULL;
}

static RfsKey *choose_label(const RfsSchema *schema)
{
    RfsKey *label = rfs_schema_find_first(schema, rfs_usual_label_keys, can_be_label);

    label = label ? label : rfs_schema_find_first(schema, rfs_spare_label_keys, can_be_spare_label);
    label = label ? label : find_lone_label(schema, ends_in_label);
    return label ? label : find_lone_label(schema, is_class_label);
}

static void choose_audio(RfsSchema *schema)
{
    RfsKey *usual = rfs_schema_find_plain(schema, "audio");

    if (usual && holds_sound_files(usual))
        schema->audio = usual;
    for (RfsKey *key = schema->keys; !schema->audio && key < schema->keys + schema->key_count;
         key++)
        if (holds_sound_files(key) || (key->purpose.is_sound && can_be_samples(key)))
            schema->audio = key;
    if (!schema->audio && usual && can_be_samples(usual))
        schema->audio = usual;
}

static bool can_be_caption(const RfsKey *key)
{
    return rfs_key_holds_one_bytes_value(key) && !key->is_raw && !key->typing &&
           !key->stats.images && !key->stats.values.sounds;
}

static bool is_fit_as_audio(const RfsKey *key)
{
    return holds_sound_files(key) || can_be_samples(key);
}

typedef struct {
    const char *option;
    bool (*qualifies)(const RfsKey *key); /* NULL if any does */
    const char *requirement;
} Role;

/* Leaves `*key` alone if `text` is NULL. A key with steps may qualify only in those, and then the
 * role is left empty here. */
static bool find_named(const RfsSchema *schema, const Role *role, const char *text, RfsKey **key,
                       GError **error)
{
    if (!text)
        return true;
    if (schema && schema->is_derived && !rfs_schema_find_text(schema, rfs_bytes_of_text(text))) {
        *key = NULL;
        return true;
    }
    if ((*key = rfs_schema_find_option(schema, text, error))) {
        if (!role->qualifies || role->qualifies(*key))
            return true;
        if ((*key)->has_steps) {
            *key = NULL;
            return true;
        }
        g_set_error(error, RFS_ERROR, RFS_ERROR_SOURCE, "it must hold %s", role->requirement);
    }
    g_prefix_error(error, "%s %s: ", role->option, text);
    return false;
}

static bool apply_options(RfsSchema *schema, const RfsOptions *options, GError **error)
{
    static const Role list = {"--list"};
    static const Role image = {"--image", rfs_key_can_be_image,
                               "one encoded image a record, or have a --type such as uint8:H,W,3"};
    static const Role label = {"--label", can_be_label,
                               "one integer or one text a record, or be one-hot"};
    static const Role audio = {"--audio", is_fit_as_audio,
                               "one sound file a record, or samples; --type makes those of bytes"};
    static const Role caption = {"--caption", can_be_caption, "one text a record"};
    RfsKey *key = NULL;

    for (char **text = options->list_keys; text && *text; text++) {
        if (!find_named(schema, &list, *text, &key, error))
            return false;
        if (key)
            key->is_list = true;
    }
    return find_named(schema, &image, options->image_key, schema ? &schema->image : &key, error) &&
           find_named(schema, &label, options->label_key, schema ? &schema->label : &key, error) &&
           find_named(schema, &audio, options->audio_key, schema ? &schema->audio : &key, error) &&
           find_named(schema, &caption, options->caption_key, schema ? &schema->caption : &key,
                      error);
}

static bool can_be_rate(const RfsKey *key)
{
    return rfs_key_kind(key) == RFS_KIND_INT64 || rfs_key_kind(key) == RFS_KIND_FLOAT;
}

/* Samples are no sound without their rate. */
static bool present_samples(RfsSchema *schema, const RfsOptions *options, RfsNotes *notes,
                            GError **error)
{
    const RfsKey *audio = schema->audio;
    const RfsKey *rate_key = rfs_schema_find_first(schema, rate_keys, can_be_rate);
    uint32_t rate =
        options->sample_rate ? (uint32_t)options->sample_rate : audio->purpose.sample_rate;

    if (rate || rate_key) {
        schema->sound = rfs_presenter_copy(&rfs_presenter_wav);
        schema->sound->sample_rate = rate;
        schema->sound->rate_key = rate ? (RfsBytes){0} : rate_key->stats.key;
        return true;
    }
    schema->audio = NULL;
    rfs_remark(notes, "%s would be in audio/ with --sample-rate N", audio->name);
    return !options->audio_key ||
           rfs_fail(error, RFS_ERROR_SOURCE, "--audio %s: its samples need --sample-rate N",
                    options->audio_key);
}

bool rfs_assign_roles(RfsSchema *schema, const RfsOptions *options, RfsNotes *notes, GError **error)
{
    if (!schema)
        return apply_options(NULL, options, error);
    schema->label = choose_label(schema);
    choose_audio(schema);
    schema->caption = rfs_schema_find_first(schema, caption_keys, can_be_caption);
    if (!apply_options(schema, options, error))
        return false;
    rfs_settle_image(schema, notes);
    return !schema->audio || !can_be_samples(schema->audio) ||
           present_samples(schema, options, notes, error);
}
