/* A record as one line of JSON. */
#include "tree/encoding/encodings.h"

#include "base/text.h"
#include "decode/narrowing.h"
#include "present/message_json.h"
#include "schema/image_role.h"
#include "syntax/json_string.h"
#include "tree/file_names.h"
#include "tree/saved_sizes.h"

#define FILE_NAME_KEY "file_name"

/* How a line of metadata.jsonl differs from the record's own. All zeros for the latter. */
typedef struct {
    const char *column;       /* that Hugging Face makes of the file */
    const RfsFeature *file;   /* is left out */
    const GString *file_name; /* is put in; NULL once it has been */
} Metadata;

static bool ends_with(RfsBytes text, const char *ending)
{
    size_t size = strlen(ending);
    return text.size >= size && memcmp(text.data + text.size - size, ending, size) == 0;
}

/* Hugging Face takes these for paths of files, at any depth, and a column called image or audio for
 * the file. A key that is such a name plus tildes gets one more too, so that no two meet. */
static bool is_reserved(RfsBytes key, const char *column, bool is_outermost)
{
    while (ends_with(key, "~"))
        key.size--;
    if (is_outermost && rfs_bytes_equal(key, rfs_bytes_of_text(column)))
        return true;
    key.size -= ends_with(key, "s");
    return rfs_bytes_equal(key, rfs_bytes_of_text(FILE_NAME_KEY)) ||
           ends_with(key, "_" FILE_NAME_KEY);
}

static void begin_member(GString *out, RfsBytes key, bool with_tilde)
{
    if (out->str[out->len - 1] != '{')
        rfs_put_text(out, ",");
    rfs_put_json_string(out, key);
    if (with_tilde)
        g_string_insert_c(out, (gssize)out->len - 1, '~');
    rfs_put_text(out, ":");
}

static void put_file_name(GString *out, Metadata *metadata)
{
    if (!metadata->file_name)
        return;
    begin_member(out, rfs_bytes_of_text(FILE_NAME_KEY), false);
    rfs_put_json_string(out, rfs_bytes_of_string(g_steal_pointer(&metadata->file_name)));
}

static bool has_sequences(const RfsView *view)
{
    return view->kept ? view->kept->has_sequences : view->collection->schema->has_sequences;
}

/* Arrow refuses a column whose values differ in their JSON type. */
static void put_in_one_type(RfsSpool *spool, const RfsKey *key, const RfsExample *example,
                            const RfsFeature *feature, RfsJsonStyle style)
{
    bool names_kind = rfs_key_mixes_kinds(key) && feature->kind;

    style.hides_text = rfs_key_may_mix_text(key);
    style.hides_binary = key->stats.is_string && !key->is_raw;
    if (names_kind)
        g_string_append_printf(spool->text, "{\"%s\":", rfs_kind_name(feature->kind));
    rfs_put_json_feature(spool, example, feature, style);
    if (names_kind)
        rfs_put_text(spool->text, "}");
}

static void put_features(RfsSpool *spool, const RfsView *view, const RfsExample *example,
                         bool are_sequences, Metadata *metadata)
{
    GString *out = spool->text;
    const RfsSchema *schema = view->collection->schema;
    bool is_outermost = !has_sequences(view);
    const RfsKey *key = NULL;

    for (uint32_t i = 0; i < example->feature_count; i++) {
        const RfsFeature *feature = &example->features[i];
        if (feature->is_sequence != are_sequences)
            continue;
        key = rfs_schema_key_after(schema, key, feature);
        if (feature == metadata->file || (view->kept && !rfs_view_shows(view, key)))
            continue;
        if (metadata->file_name && is_outermost &&
            rfs_bytes_compare(feature->key, rfs_bytes_of_text(FILE_NAME_KEY)) >= 0)
            put_file_name(out, metadata);

        RfsJsonStyle style = {are_sequences || !key || key->is_list, key && key->is_raw,
                              schema->nan_as_null || metadata->column};
        begin_member(out, feature->key,
                     metadata->column && is_reserved(feature->key, metadata->column, is_outermost));
        if (metadata->column && key)
            put_in_one_type(spool, key, example, feature, style);
        else
            rfs_put_json_feature(spool, example, feature, style);
    }
}

static void put_line(RfsSpool *spool, const RfsView *view, const RfsExample *example,
                     Metadata *metadata)
{
    GString *out = spool->text;

    rfs_put_text(out, has_sequences(view) ? "{\"context\":{" : "{");
    put_features(spool, view, example, false, metadata);
    if (has_sequences(view)) {
        rfs_put_text(out, "},\"feature_lists\":{");
        put_features(spool, view, example, true, metadata);
        rfs_put_text(out, "}");
    }
    put_file_name(out, metadata);
    rfs_put_text(out, "}\n");
}

static bool is_raw(const void *schema, RfsBytes text)
{
    const RfsKey *key = rfs_schema_find_key(schema, text, false);
    return key && key->is_raw;
}

bool rfs_render_json(const RfsItem *item, RfsSegments *out, GError **error)
{
    const RfsSchema *schema = item->file->view->collection->schema;
    const RfsExample *example = item->example;

    if (!schema->decoder->message) {
        put_line(&out->spool, item->file->view, example, &(Metadata){0});
        return true;
    }
    if (example->looks != RFS_LOOKS_RIGHT) {
        const char *problem = example->problem ? example->problem : "it is not such a message";
        return rfs_item_fail(item, NULL, problem, error);
    }
    if (item->file->view->kept) {
        RfsFeatureFilter filter = rfs_key_set_filter(item->file->view->kept);
        rfs_prune_message(example, &filter);
    }
    rfs_put_message_json(&out->spool, example,
                         &(RfsMessageStyle){schema->nan_as_null, is_raw, schema});
    rfs_put_text(out->text, "\n");
    return true;
}

const RfsEncoding rfs_encoding_json = {.saved_sizes = {"json", .version = 1},
                                       .render = rfs_render_json,
                                       .parses = true,
                                       .is_table = true};

static void put_metadata(const RfsItem *item, const char *column, const RfsKey *key,
                         const RfsPresenter *presenter, RfsSegments *out)
{
    g_autoptr(GString) file_name = g_string_new(NULL);

    if (rfs_put_record_file_name(file_name, item, key, presenter))
        put_line(&out->spool, item->file->view, item->example,
                 &(Metadata){column, rfs_key_feature(key, item->example), file_name});
}

static bool render_image_metadata(const RfsItem *item, RfsSegments *out, GError **error)
{
    const RfsSchema *schema = item->file->view->collection->schema;

    put_metadata(item, "image", schema->image, schema->picture, out);
    return true;
}

static bool render_key_image_metadata(const RfsItem *item, RfsSegments *out, GError **error)
{
    put_metadata(item, "image", item->file->key, rfs_key_picture(item->file->key), out);
    return true;
}

static bool render_audio_metadata(const RfsItem *item, RfsSegments *out, GError **error)
{
    const RfsSchema *schema = item->file->view->collection->schema;

    put_metadata(item, "audio", schema->audio, schema->sound, out);
    return true;
}

const RfsEncoding rfs_encoding_image_metadata = {.measure = rfs_sizes_measure_with_name,
                                                 .saved_sizes = {"image-metadata", .version = 2},
                                                 .render = render_image_metadata,
                                                 .parses = true};

const RfsEncoding rfs_encoding_key_image_metadata = {
    .measure = rfs_sizes_measure_with_name,
    .saved_sizes = {"key-image-metadata", .version = 1, .shows_meaning = true, .is_per_key = true},
    .render = render_key_image_metadata,
    .parses = true};

const RfsEncoding rfs_encoding_audio_metadata = {
    .measure = rfs_sizes_measure_with_name,
    .saved_sizes = {"audio-metadata", .version = 1, .shows_meaning = true},
    .render = render_audio_metadata,
    .parses = true};
