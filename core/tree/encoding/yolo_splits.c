/* data.yaml, and the lists of pictures that keep its splits apart. */
#include "tree/encoding/encodings.h"

#include "schema/forms.h"
#include "syntax/json_string.h"
#include "tree/file_names.h"

static const char *const keys[] = {
    [RFS_USE_TRAINING] = "train", [RFS_USE_VALIDATION] = "val", [RFS_USE_TESTING] = "test"};

/* Where no split is named for training, all that is not held out is for that. */
static RfsSplitUse use_of_shard(const RfsCollection *collection, size_t number)
{
    RfsSplitUse use = rfs_split_use(collection->split_names[number]);
    return use || rfs_collection_training_split(collection) ? use : RFS_USE_TRAINING;
}

bool rfs_has_yolo_list(const RfsCollection *collection, RfsSplitUse use)
{
    bool has_it = false, has_other = false;

    for (size_t i = 0; i < collection->shards->len && !(has_it && has_other); i++) {
        has_it |= use_of_shard(collection, i) == use;
        has_other |= use_of_shard(collection, i) != use;
    }
    return has_it && has_other;
}

static RfsColumn *image_column(const RfsFile *file)
{
    const RfsSchema *schema = file->view->collection->schema;

    return schema->picture ? rfs_forms_column(schema, schema->image)
                           : rfs_schema_column(schema, schema->image);
}

/* Sets `*media` to RFS_MEDIA_COUNT for a record that has no picture. */
static bool find_media(const RfsItem *item, RfsMedia *media, GError **error)
{
    const RfsSchema *schema = item->file->view->collection->schema;
    RfsFeatureCell cell;
    RfsFormCell form;

    *media = RFS_MEDIA_COUNT;
    if (schema->picture) {
        if (!rfs_record_form(schema, schema->image, &item->record, item->cursor, &form, error))
            return false;
        *media = form.fit == RFS_FIT_ABSENT ? *media : schema->picture->media;
        return true;
    }
    if (!rfs_column_feature(image_column(item->file), &item->record, item->cursor, &cell, error))
        return false;
    if (cell.kind == RFS_KIND_BYTES && cell.count)
        *media = rfs_key_media(schema->image, rfs_cell_extent(&cell, 0).media);
    return true;
}

/* Ultralytics takes ./ for the folder of the list. */
static bool render_line(const RfsItem *item, RfsSegments *out, GError **error)
{
    const RfsView *view = item->file->view;
    RfsMedia media;

    if (item->record.damage ||
        use_of_shard(view->collection, item->record.shard->number) != item->file->value)
        return true;
    if (!find_media(item, &media, error))
        return false;
    if (media == RFS_MEDIA_COUNT)
        return true;
    rfs_put_text(out->text, "./images/");
    rfs_put_decimal(out->text, item->position, rfs_name_width(view->count));
    rfs_put_extension(out->text, media);
    rfs_put_text(out->text, "\n");
    return true;
}

const RfsEncoding rfs_encoding_yolo_list = {
    .column = image_column, .render = render_line, .shows_damaged = true};

/* Gives a mask of the uses that the view has records for. */
static bool find_uses(RfsView *view, unsigned *uses, GError **error)
{
    const RfsCollection *collection = view->collection;
    size_t count = collection->shards->len;
    g_autofree uint64_t *below = g_new(uint64_t, count + 1);

    if (!rfs_view_count(view, &(uint64_t){0}, error) ||
        !rfs_view_rank(view, collection->first_records, count + 1, below, error))
        return false;
    *uses = 0;
    for (size_t i = 0; i < count; i++)
        *uses |= below[i] < below[i + 1] ? 1U << use_of_shard(collection, i) : 0;
    return true;
}

/* A JSON string is one in YAML too. */
static RfsBlock *yolo_data(const RfsFile *file, GError **error)
{
    const GPtrArray *categories = file->view->collection->boxes->categories;
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned uses;

    if (!find_uses(file->view, &uses, error))
        return NULL;
    for (RfsSplitUse use = RFS_USE_TRAINING; use < G_N_ELEMENTS(keys); use++) {
        if (uses == 1U << use)
            g_string_append_printf(text, "%s: images\n", keys[use]);
        else if (uses & 1U << use)
            g_string_append_printf(text, "%s: %s.txt\n", keys[use], keys[use]);
    }
    rfs_put_text(text, "names:");
    for (unsigned i = 0; i < categories->len; i++) {
        g_string_append_printf(text, "\n  %u: ", i);
        rfs_put_json_text(text, ((const RfsCategory *)categories->pdata[i])->name);
    }
    rfs_put_text(text, categories->len ? "\n" : " {}\n");
    return rfs_head_new(file, rfs_bytes_of_string(text), error);
}

const RfsEncoding rfs_encoding_yolo_data = {yolo_data};
