/* Records as the samples of a WebDataset shard. */
#include "tree/encoding/encodings.h"

#include "schema/preview.h"
#include "syntax/ustar.h"
#include "tree/file_names.h"
#include "tree/saved_sizes.h"

static GString *sample_name(const RfsItem *item)
{
    GString *name = g_string_new(NULL);

    rfs_put_decimal(name, item->position, rfs_name_width(item->file->view->count));
    return name;
}

/* The header comes first but needs the size, so it is filled in after. */
static bool add_json(const RfsItem *item, RfsSegments *out, GError **error)
{
    g_autoptr(GString) name = sample_name(item), header = g_string_new(NULL);
    uint64_t start = rfs_spool_size(&out->spool);

    memset(rfs_extend(out->text, RFS_TAR_BLOCK), 0, RFS_TAR_BLOCK);
    if (!rfs_render_json(item, out, error))
        return false;

    uint64_t size = rfs_spool_size(&out->spool) - start - RFS_TAR_BLOCK;
    rfs_put_tar_header(header, g_string_append(name, ".json")->str, size);
    rfs_spool_overwrite(&out->spool, start, rfs_bytes_of_string(header));
    rfs_put_tar_padding(out->text, size);
    return true;
}

/* A value that makes no picture is there all the same, under its key. */
static bool add_picture(const RfsItem *item, RfsSegments *out, const RfsSchema *schema,
                        GError **error)
{
    const RfsPresenter *picture = schema->picture;
    g_autoptr(GString) name = sample_name(item);
    g_autoptr(GError) cause = NULL;
    RfsTensor tensor;
    uint64_t size;

    if (!rfs_key_tensor(schema->image, item->example, &tensor) ||
        !picture->measure(picture, &tensor.form, &size, NULL))
        return true;
    rfs_put_extension(name, picture->media);
    rfs_put_tar_header(out->text, name->str, size);
    if (!picture->render(picture, &tensor, out, &cause))
        return rfs_item_fail(item, schema->image, cause->message, error);
    rfs_put_tar_padding(out->text, size);
    return true;
}

static void add_range(const RfsItem *item, RfsSegments *out, const char *name, uint64_t offset,
                      uint64_t size)
{
    rfs_put_tar_header(out->text, name, size);
    rfs_segments_splice(out, (uint32_t)(item->record.payload_offset + offset), (uint32_t)size);
    rfs_put_tar_padding(out->text, size);
}

/* The image goes by its extension alone, and any other feature by its key too. */
static void add_values(const RfsItem *item, RfsSegments *out, const RfsKey *key, bool is_image)
{
    RfsValues values = rfs_key_values(key, item->example);
    uint64_t index = 0;

    if (!rfs_view_shows(item->file->view, key))
        return;
    for (RfsValue value; values.kind == RFS_KIND_BYTES && rfs_values_next(&values, &value);
         index++) {
        g_autoptr(GString) name = sample_name(item);
        if (!is_image)
            g_string_append_printf(name, ".%s", key->member_name);
        if (key->stats.max_bytes_count > 1)
            rfs_put_decimal(g_string_append_c(name, '-'), index,
                            rfs_value_width(key, rfs_key_feature(key, item->example)->count));
        rfs_put_extension(name, rfs_key_media(key, rfs_media_of(values.pager, value.bytes)));
        add_range(item, out, name->str, (uint64_t)(value.bytes.data - item->example->payload.data),
                  value.bytes.size);
    }
}

/* WebDataset reads .cls as an integer, so a text or a one-hot label gives its class id. */
static void add_class(const RfsItem *item, RfsSegments *out, const RfsCollection *collection)
{
    RfsValues values = rfs_key_values(collection->schema->label, item->example);
    const RfsClasses *classes = collection->classes;
    const RfsClass *class = classes ? rfs_classes_of(classes, values) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    RfsValue value;

    if (values.kind == RFS_KIND_INT64 && !collection->schema->label->is_one_hot &&
        rfs_values_next(&values, &value))
        rfs_put_signed(text, value.integer);
    else if (class)
        rfs_put_signed(text, class - classes->all);
    else
        return;

    g_autoptr(GString) name = g_string_append(sample_name(item), ".cls");
    rfs_put_tar_header(out->text, name->str, text->len);
    rfs_put(out->text, rfs_bytes_of_string(text));
    rfs_put_tar_padding(out->text, text->len);
}

static bool find_text(const RfsItem *item, const RfsKey *key, RfsValue *value)
{
    RfsValues values = rfs_key_values(key, item->example);

    return rfs_view_shows(item->file->view, key) && values.kind == RFS_KIND_BYTES &&
           rfs_values_next(&values, value) &&
           rfs_key_media(key, rfs_media_of(values.pager, value->bytes)) == RFS_MEDIA_TXT;
}

/* WebDataset fails on a .txt that is no UTF-8, and on a second member of that name. */
static void add_caption(const RfsItem *item, RfsSegments *out, const RfsSchema *schema)
{
    RfsValue value;

    if ((!schema->picture && find_text(item, schema->image, &value)) ||
        !find_text(item, schema->caption, &value))
        return;

    g_autoptr(GString) name = g_string_append(sample_name(item), ".txt");
    add_range(item, out, name->str, (uint64_t)(value.bytes.data - item->example->payload.data),
              value.bytes.size);
}

static bool render_raw(const RfsItem *item, RfsSegments *out, GError **error)
{
    g_autoptr(GString) name = sample_name(item);

    add_range(item, out, g_string_append(name, ".bin")->str, 0, item->record.size);
    return true;
}

static bool render_sample(const RfsItem *item, RfsSegments *out, GError **error)
{
    const RfsView *view = item->file->view;
    const RfsSchema *schema = view->collection->schema;
    const RfsExample *example = item->example;
    const RfsKey *key = NULL, *encoded = schema->picture ? NULL : schema->image;

    if (view->kept && !rfs_check_narrowable(item, error))
        return false;
    if (!view->kept && !example->feature_count)
        return render_raw(item, out, error);

    add_values(item, out, encoded, true);
    if (schema->picture && rfs_view_shows(view, schema->image) &&
        !add_picture(item, out, schema, error))
        return false;
    if (rfs_view_shows(view, schema->label))
        add_class(item, out, view->collection);
    if (!add_json(item, out, error))
        return false;
    for (uint32_t i = 0; i < example->feature_count; i++)
        if ((key = rfs_schema_key_after(schema, key, &example->features[i])) != encoded)
            add_values(item, out, key, false);
    if (schema->caption)
        add_caption(item, out, schema);
    return true;
}

static bool measure_sample(const RfsItem *item, uint64_t *size, GError **error)
{
    if (!rfs_sizes_measure(item, size, error))
        return false;
    *size = rfs_round_up(*size, RFS_TAR_BLOCK); /* so that damage keeps the later blocks aligned */
    return true;
}

static bool measure_raw(const RfsItem *item, uint64_t *size, GError **error)
{
    *size = RFS_TAR_BLOCK + rfs_round_up(item->record.size, RFS_TAR_BLOCK);
    return true;
}

const RfsEncoding rfs_encoding_tar = {.tail_size = 2 * RFS_TAR_BLOCK,
                                      .measure = measure_sample,
                                      .saved_sizes = {"tar", .version = 1},
                                      .render = render_sample,
                                      .parses = true};

const RfsEncoding rfs_encoding_raw_tar = {
    .tail_size = 2 * RFS_TAR_BLOCK, .measure = measure_raw, .render = render_raw};
