#include "tree/saved_sizes.h"

#include "collection/meaning.h"
#include "tree/file_names.h"
#include "tree/tree.h"
#include "view/arithmetic.h"

#include <stdatomic.h>

/* Raise it for a change to any rendering that only messages other than Examples see. */
#define MESSAGE_VERSION 2

#define MAX_ITEM_SIZE ((uint64_t)1 << 42)

typedef struct Entry {
    RfsFile model; /* the file at the root whose items are measured */
    RfsColumn *column;
    struct Entry *_Atomic next;
} Entry;

struct RfsSizes {
    Entry *_Atomic lists[RFS_MAX_KEY_SETS + 1]; /* by the view's keys; they only grow */
};

/* The first names were released as numbers, which their saved files keep. Never add to this. */
static void put_name(GString *recipe, const char *name)
{
    static const char *const numbered[] = {"json",           "image-metadata",   "tar",
                                           "audio-metadata", "coco-annotations", "coco-images",
                                           "yolo-labels",    "narrowed-payload", "csv",
                                           "parquet"};
    size_t number = 0;

    while (number < G_N_ELEMENTS(numbered) && !g_str_equal(numbered[number], name))
        number++;
    rfs_put_varint(recipe, number);
    if (number == G_N_ELEMENTS(numbered))
        rfs_put_sized(recipe, rfs_bytes_of_text(name));
}

RfsDigest rfs_sizes_recipe(const RfsView *view, unsigned version)
{
    const RfsCollection *collection = view->collection;
    const RfsSchema *schema = collection->schema;
    const RfsClasses *classes = collection->classes;
    g_autoptr(GString) recipe = g_string_new(NULL);

    rfs_put_varint(recipe, version);
    rfs_put_varint(recipe, rfs_name_width(collection->count));
    for (size_t i = 0; schema && i < schema->key_count; i++) {
        const RfsKey *key = &schema->keys[i];
        bool is_overruled = key->is_raw && key->stats.values.opaque < key->stats.values.count;
        rfs_put_sized(recipe, key->stats.key);
        rfs_put_varint(recipe, key->stats.is_sequence | key->is_list << 1 |
                                   (key == schema->image) << 2 | (key == schema->label) << 3 |
                                   is_overruled << 4 | schema->nan_as_null << 5 |
                                   (key == schema->caption) << 6 | rfs_key_may_mix_text(key) << 7 |
                                   rfs_key_mixes_kinds(key) << 8 | key->is_one_hot << 9 |
                                   key->stats.is_string << 10);
    }
    rfs_put_varint(recipe, classes != NULL);
    for (size_t i = 0; classes && classes->kind == RFS_KIND_BYTES && i < classes->count; i++)
        rfs_put_sized(recipe, classes->all[i].label);
    if (schema && schema->decoder->message) {
        rfs_put_digest(recipe, &schema->decoder->lessons);
        rfs_put_varint(recipe, MESSAGE_VERSION);
    }
    if (view->kept)
        rfs_put_sized(recipe, view->kept->identity);
    return rfs_digest(rfs_bytes_of_string(recipe));
}

/* It stays empty for a record that cannot be rendered. */
static void make_cell(const void *model, const RfsRecord *record, const RfsExample *example,
                      GString *cell)
{
    RfsItem item = {.file = model, .record = *record, .example = example};

    if (item.file->encoding->saved_sizes.put_cell) {
        item.file->encoding->saved_sizes.put_cell(cell, item.file->view, example);
        return;
    }

    g_auto(RfsSegments) segments = rfs_segments(RFS_SPOOL_COUNTS);
    if (item.file->encoding->render(&item, &segments, NULL))
        rfs_put_varint(cell, rfs_segments_size(&segments));
}

RfsColumn *rfs_file_only_column(const RfsFile *file)
{
    const RfsKeySet *kept = file->view->kept;
    const RfsSchema *schema = file->view->collection->schema;

    if (!file->encoding->is_table || !kept || kept->count != 1 || schema->decoder->message ||
        !rfs_key_set_has(kept, schema->label) || schema->label->stats.is_sequence ||
        schema->label->is_one_hot)
        return NULL;
    return rfs_schema_column(schema, schema->label);
}

static Entry *new_entry(RfsView *root, const RfsKeySet *kept, const RfsEncoding *encoding,
                        RfsKey *key)
{
    RfsView *view = rfs_view_new_narrowed(root, kept);
    RfsDigest shaping = rfs_sizes_recipe(view, encoding->saved_sizes.version);
    g_autoptr(GString) recipe = g_string_new("sizes");
    Entry *entry = g_new0(Entry, 1);

    put_name(recipe, encoding->saved_sizes.name);
    rfs_put_digest(recipe, &shaping);
    if (encoding->saved_sizes.shows_meaning || root->collection->schema->picture)
        rfs_put_meaning(recipe, root->collection);
    if (encoding->saved_sizes.put_recipe)
        encoding->saved_sizes.put_recipe(recipe, view);
    if (key)
        rfs_put64(recipe, rfs_key_id(key->stats.key, key->stats.is_sequence));
    entry->model = (RfsFile){.encoding = encoding, .view = view, .key = key};
    entry->column = rfs_column_new(root->collection->shards->len, rfs_bytes_of_string(recipe),
                                   make_cell, &entry->model);
    rfs_column_rest_on(entry->column, rfs_file_only_column(&entry->model));
    return entry;
}

static void free_entry(Entry *entry)
{
    if (!entry)
        return;
    free_entry(entry->next);
    rfs_column_free(entry->column);
    rfs_view_unref(entry->model.view);
    g_free(entry);
}

RfsSizes *rfs_sizes_new(void)
{
    return g_new0(RfsSizes, 1);
}

void rfs_sizes_free(RfsSizes *sizes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sizes->lists); i++)
        free_entry(sizes->lists[i]);
    g_free(sizes);
}

static void assert_name_is_free(const Entry *entry, const RfsEncoding *encoding)
{
    for (; entry; entry = entry->next)
        g_assert(entry->model.encoding == encoding ||
                 !g_str_equal(entry->model.encoding->saved_sizes.name, encoding->saved_sizes.name));
}

RfsColumn *rfs_sizes_column_of(const RfsFile *file, const RfsEncoding *encoding)
{
    RfsSizes *sizes = file->tree->sizes;
    const RfsKeySet *kept = file->view->kept;
    RfsKey *key = encoding->saved_sizes.is_per_key ? file->key : NULL;
    Entry *_Atomic *list = &sizes->lists[kept ? kept->number : 0];

    for (Entry *_Atomic *link = list;; link = &(*link)->next) {
        if (!*link) {
            assert_name_is_free(*list, encoding);
            Entry *none = NULL, *made = new_entry(rfs_view_root(file->view), kept, encoding, key);
            if (!atomic_compare_exchange_strong(link, &none, made))
                free_entry(made);
        }

        const Entry *entry = *link;
        if (entry->model.encoding == encoding && entry->model.key == key &&
            entry->model.view->collection == file->view->collection)
            return entry->column;
    }
}

RfsColumn *rfs_file_column(const RfsFile *file)
{
    if (file->encoding->saved_sizes.name)
        return rfs_sizes_column_of(file, file->encoding);
    return file->encoding->column ? file->encoding->column(file) : NULL;
}

bool rfs_sizes_measure(const RfsItem *item, uint64_t *size, GError **error)
{
    RfsParser cell = {0};

    if (!rfs_column_cell(rfs_file_column(item->file), &item->record, item->cursor, &cell.rest,
                         error))
        return false;
    *size = cell.rest.size ? rfs_take_up_to(&cell, MAX_ITEM_SIZE) : 1;
    return !cell.failed || rfs_fail_malformed(error, &item->record.shard->index);
}

bool rfs_sizes_measure_with_name(const RfsItem *item, uint64_t *size, GError **error)
{
    const RfsView *view = item->file->view;

    if (!rfs_sizes_measure(item, size, error))
        return false;
    if (*size > 1)
        *size = *size + rfs_name_width(view->count) - rfs_name_width(view->collection->count);
    return true;
}
