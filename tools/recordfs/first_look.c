#include "first_look.h"

#include "base/text.h"
#include "column/record_pass.h"
#include "console.h"
#include "derived/events.h"
#include "describe.h"
#include "schema/preview.h"
#include "step_hints.h"
#include "type_hints.h"

#include <inttypes.h>

#define MAX_SHARDS 8
#define MAX_KEYS 100
#define MAX_CLASSES 20
#define MAX_NOTES 8
#define LINE_WIDTH 100
#define MAX_SAMPLED_RECORDS 100
#define MAX_SAMPLED_BYTES (16 * RFS_MIB)

static void print_shards(const RfsCollection *collection)
{
    size_t count = collection->shards->len, shown = count > MAX_SHARDS ? MAX_SHARDS / 2 : count;

    console_print("shards:");
    for (size_t i = 0; i < shown; i++) {
        const RfsShard *shard = rfs_collection_file_shard(collection, i);
        console_print("  %5zu %10" PRIu64 " %-8s %-5s %-10s %s", i, shard->count,
                      shard->count == 1 ? "record" : "records",
                      shard->compression ? rfs_codec(shard->compression)->name : "plain",
                      collection->split_names[i] ? collection->split_names[i] : "-",
                      shard->source->path);
    }
    print_left_out(count - shown);
}

static char *sample_of(const RfsKey *key, const RfsExample *example)
{
    GString *text = g_string_new(NULL);
    bool has_values = rfs_put_preview(text, key, example,
                                      (RfsPreview){.numbers = 4, .texts = 1, .text_size = 32});

    return g_string_free(text, !has_values);
}

typedef struct {
    const RfsSchema *schema;
    GPtrArray *samples;
    uint64_t records, bytes; /* so far */
} Search;

static bool look_at(void *data, const RfsRecord *record, const RfsExample *example)
{
    Search *search = data;
    bool has_all = true;

    for (unsigned i = 0; i < search->samples->len; i++) {
        void **sample = &search->samples->pdata[i];
        *sample = *sample ? *sample : sample_of(&search->schema->keys[i], example);
        has_all &= *sample || !search->schema->keys[i].stats.filled;
    }
    search->records++;
    search->bytes += record->size;
    return has_all || search->records == MAX_SAMPLED_RECORDS || search->bytes > MAX_SAMPLED_BYTES;
}

/* A glimpse of each feature's values: a short text for each of the first `count` keys, or NULL for
 * one that the first records lack. */
static GPtrArray *find_samples(const RfsCollection *collection, size_t count, GError **error)
{
    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_set_size(samples, (int)count);
    return collection->is_lazy || rfs_seek_records(collection->shards, look_at,
                                                   &(Search){collection->schema, samples}, error)
               ? g_steal_pointer(&samples)
               : NULL;
}

static void print_key(const RfsCollection *collection, const RfsKey *key, const char *sample,
                      const char *hint)
{
    const RfsTyping *typing = key->typing;
    g_autoptr(GString) text = g_string_new(NULL);

    rfs_put_key_description(text, collection->schema, key, collection->count, true);
    if (typing && typing->origin)
        g_string_append_printf(text, " from %s", typing->origin);
    if (!rfs_bytes_equal(key->stats.key, rfs_bytes_of_text(key->name)))
        rfs_put_printable(g_string_append(text, ", key "), key->stats.key);
    console_print("  %-28s %s%s%s", key->name, text->str, sample ? ": " : "", sample ? sample : "");
    if (hint)
        console_print("  %-28s for tensors/, give %s", "", hint);
}

static bool print_features(const RfsCollection *collection, GError **error)
{
    const RfsSchema *schema = collection->schema;
    size_t shown = MIN(schema->key_count, MAX_KEYS);
    g_autoptr(GPtrArray) samples = find_samples(collection, shown, error);
    g_autoptr(GPtrArray) hints = samples ? find_type_hints(collection, shown, error) : NULL;

    if (!hints)
        return false;
    console_print("features:");
    for (size_t i = 0; i < shown; i++)
        print_key(collection, &schema->keys[i], samples->pdata[i], hints->pdata[i]);
    print_left_out(schema->key_count - shown);
    return true;
}

static bool count_classes(const RfsCollection *collection, uint64_t *counts, GError **error)
{
    const RfsClasses *classes = collection->classes;
    RfsColumn *column = rfs_schema_column(collection->schema, collection->schema->label);
    g_auto(RfsColumnCursor) labels = {0};
    g_auto(RfsCursor) records = {0};

    for (uint64_t number = 0; number < collection->count; number++) {
        RfsRecord record;
        RfsValues label;

        if (!rfs_collection_locate(collection, number, &records, &record, error) ||
            !rfs_column_values(column, &record, &labels, &label, error))
            return false;

        const RfsClass *class = rfs_classes_of(classes, label);
        if (class)
            counts[class - classes->all]++;
    }
    return true;
}

/* Adds to a list that wraps. */
static void add_item(GString *line, const char *item)
{
    if (line->len && line->len + strlen(item) + 2 > LINE_WIDTH) {
        console_print("%s,", line->str);
        g_string_truncate(line, 0);
    }
    g_string_append_printf(line, "%s%s", line->len ? ", " : "  ", item);
}

static bool print_classes(const RfsCollection *collection, GError **error)
{
    const RfsClasses *classes = collection->classes;
    g_autofree uint64_t *counts = g_new0(uint64_t, classes->count);
    g_autoptr(GString) line = g_string_new(NULL);
    size_t shown = MIN(classes->count, MAX_CLASSES);

    if (!collection->is_lazy && !count_classes(collection, counts, error))
        return false;
    console_print("classes (%zu)%s:", classes->count,
                  collection->is_lazy ? "" : ", with their records");
    for (size_t i = 0; i < shown; i++) {
        g_autofree char *item = g_strdup_printf("%s: %" PRIu64, classes->all[i].folder, counts[i]);
        add_item(line, collection->is_lazy ? classes->all[i].folder : item);
    }
    console_print("%s", line->str);
    if (shown == classes->count || collection->is_lazy) {
        print_left_out(classes->count - shown);
        return true;
    }

    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = shown; i < classes->count; i++) {
        least = MIN(least, counts[i]);
        most = MAX(most, counts[i]);
    }
    console_print("  ... and %zu more, of %" PRIu64 " to %" PRIu64 " records; --json lists all",
                  classes->count - shown, least, most);
    return true;
}

static void print_categories(const GPtrArray *categories)
{
    g_autoptr(GString) line = g_string_new(NULL);
    size_t shown = MIN(categories->len, MAX_CLASSES);

    console_print("boxes, in coco/ and yolo/, with %u label%s:", categories->len,
                  categories->len == 1 ? "" : "s");
    for (size_t i = 0; i < shown; i++) {
        const RfsCategory *category = categories->pdata[i];
        g_autofree char *number = g_strdup_printf("%" PRId64, category->label),
                        *both = g_strjoin(" ", number, category->name, NULL);
        add_item(line, strcmp(number, category->name) ? both : number);
    }
    console_print("%s%s", line->str, shown < categories->len ? " ..." : "");
}

static void print_notes(const RfsCollection *collection)
{
    const RfsNotes *notes = &collection->notes;
    size_t shown = MIN(notes->skipped->len, MAX_NOTES);

    if (collection->is_lazy)
        console_print("note: each shard is indexed when it is first read; --scan reads all now, "
                      "and finds any damage");
    if (collection->is_undecoded)
        console_print("note: %s", rfs_advice_on_decoding(collection));
    for (unsigned i = 0; i < notes->remarks->len; i++)
        console_print("note: %s", (const char *)notes->remarks->pdata[i]);
    for (size_t i = 0; i < shown; i++) {
        const RfsSkipped *skipped = &g_array_index(notes->skipped, RfsSkipped, i);
        console_print("skipped: %s: %s", skipped->path, skipped->reason);
    }
    print_left_out(notes->skipped->len - shown);
    print_problems(collection, MAX_NOTES);
    if (notes->gap)
        console_print("note: the collection is incomplete, so reading it takes --partial");
}

bool print_first_look(const RfsCollection *collection, bool *has_steps, GError **error)
{
    g_autofree char *size = describe_size(collection), *splits = describe_splits(collection);

    console_print("%s", size);
    if (splits)
        console_print("splits: %s", splits);
    print_shards(collection);
    if (collection->schema && (!print_features(collection, error) ||
                               (collection->classes && !print_classes(collection, error))))
        return false;
    if (collection->boxes)
        print_categories(collection->boxes->categories);
    if (!print_steps(collection, has_steps, error))
        return false;
    print_notes(collection);
    return true;
}
