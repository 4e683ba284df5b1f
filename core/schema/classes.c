#include "schema/classes.h"

#include "base/bytes_table.h"
#include "base/numbers.h"
#include "base/text.h"
#include "column/page_merge.h"
#include "syntax/json_string.h"
#include "syntax/safe_name.h"

#include <inttypes.h>

#define NO_BREAK_SPACE "\u00a0"

typedef struct {
    RfsColumn *column;
    RfsLabelSet *labels;
    RfsProgress progress;
} LabelScan;

static RfsBlock *load_page(void *data, RfsShard *shard, GError **error)
{
    LabelScan *scan = data;
    return rfs_column_labels(scan->column, shard, &scan->progress, error);
}

static bool add_page(void *scan, RfsBytes page)
{
    return rfs_label_set_merge(((LabelScan *)scan)->labels, page);
}

static void put_page(GString *out, const void *scan)
{
    rfs_put_label_set(out, ((const LabelScan *)scan)->labels);
}

RfsLabelSet *rfs_load_labels(RfsContext *context, const GPtrArray *shards, const RfsSchema *schema,
                             GError **error)
{
    g_autoptr(RfsLabelSet) labels = rfs_label_set_new();
    LabelScan scan = {
        rfs_schema_column(schema, schema->label), labels, {context, "reading labels"}};

    for (unsigned i = 0; i < shards->len; i++)
        scan.progress.total += ((const RfsShard *)shards->pdata[i])->size;

    const RfsKeyStats *key = &schema->label->stats;
    RfsPageMerge merge = {key->is_sequence ? "list labels" : "labels",
                          key->key,
                          load_page,
                          add_page,
                          put_page,
                          &scan};
    bool ok = rfs_merge_pages(context, shards, &merge, error);
    rfs_progress_end(&scan.progress);
    return ok ? g_steal_pointer(&labels) : NULL;
}

static void name_by_text(RfsClasses *classes, bool keeps_letters)
{
    g_autofree RfsNaming *namings = g_new(RfsNaming, classes->count);

    for (size_t i = 0; i < classes->count; i++)
        namings[i] = (RfsNaming){classes->all[i].label, .keeps_letters = keeps_letters};
    rfs_make_safe_names(namings, classes->count, RFS_SAFE_NAME_MAX, false);
    for (size_t i = 0; i < classes->count; i++)
        *(keeps_letters ? &classes->all[i].folder : &classes->all[i].sort_key) = namings[i].name;
}

/* However its accents and spaces were typed, a name gives the same folder. */
static char *readable_folder(const char *text)
{
    g_autofree char *composed = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
    g_autofree char *spaced = rfs_replace(composed, NO_BREAK_SPACE, " ");
    RfsNaming naming = {rfs_bytes_of_text(spaced), .keeps_letters = true};

    rfs_make_safe_names(&naming, 1, RFS_SAFE_NAME_MAX, false);
    return naming.name;
}

static int64_t label_of(const RfsClass *class)
{
    return (int64_t)rfs_load64(class->label.data);
}

/* Of those that are not negative. */
static RfsRange range_of(const GPtrArray *values)
{
    RfsRange range = {UINT64_MAX, 0};

    for (unsigned i = 0; values && i < values->len; i++) {
        const RfsBytes *value = values->pdata[i];
        int64_t label = value->size == sizeof label ? (int64_t)rfs_load64(value->data) : -1;
        if (label >= 0)
            range =
                (RfsRange){MIN(range.start, (uint64_t)label), MAX(range.end, (uint64_t)label + 1)};
    }
    return range;
}

static uint64_t magnitude(int64_t label)
{
    return label < 0 ? -(uint64_t)label : (uint64_t)label;
}

static void name_by_number(RfsClasses *classes, RfsNamesFiles files, RfsNotes *notes)
{
    uint64_t unnamed = 0, largest = 0;
    int64_t lowest_unnamed = INT64_MAX;

    for (size_t i = 0; i < classes->count; i++)
        largest = MAX(largest, magnitude(label_of(&classes->all[i])));
    for (size_t i = 0; i < classes->count; i++) {
        int64_t label = label_of(&classes->all[i]);
        const char *name = rfs_class_name(&classes->names, (uint64_t)label);
        g_autoptr(GString) text = g_string_new(label < 0 ? "-" : "");

        rfs_put_decimal(text, magnitude(label), rfs_digit_count(largest));
        if (name) {
            g_string_append_printf(text, "-%s", name);
        } else {
            unnamed++;
            lowest_unnamed = MIN(lowest_unnamed, label);
        }
        classes->all[i].sort_key = rfs_safe_name(rfs_bytes_of_string(text));
        classes->all[i].folder = readable_folder(text->str);
    }
    rfs_warn_of_unnamed(&classes->names, files, unnamed, (uint64_t)lowest_unnamed, notes);
}

static int compare_sort_keys(const void *a, const void *b)
{
    return strcmp(((const RfsClass *)a)->sort_key, ((const RfsClass *)b)->sort_key);
}

static RfsClasses *new_classes(RfsLabelSet *labels, const GPtrArray *values, RfsKind kind)
{
    RfsClasses *classes = g_new(RfsClasses, 1);

    *classes = (RfsClasses){
        .all = g_new0(RfsClass, values->len),
        .kind = kind,
        .labels = labels,
        .by_label = rfs_bytes_table_new(NULL),
        .by_folder = g_hash_table_new(g_str_hash, g_str_equal),
    };
    for (unsigned i = 0; i < values->len; i++) {
        const RfsBytes *label = values->pdata[i];
        if (kind == RFS_KIND_BYTES || label->size == sizeof(int64_t))
            classes->all[classes->count++].label = *label;
    }
    return classes;
}

static bool are_folders_sorted(const RfsClasses *classes)
{
    for (size_t i = 1; i < classes->count; i++)
        if (strcmp(classes->all[i - 1].folder, classes->all[i].folder) >= 0)
            return false;
    return true;
}

static void put_id_before_folders(RfsClasses *classes)
{
    for (size_t i = 0; i < classes->count; i++) {
        g_autofree char *bare = classes->all[i].folder;
        classes->all[i].folder =
            g_strdup_printf("%0*zu-%s", (int)rfs_digit_count(classes->count - 1), i, bare);
    }
}

/* Models are trained on class ids, so the order of classes must never change. Tools take the ids
 * from the order of the folders. Where the letters of text labels would change that, ids go first.
 */
static void put_in_order(RfsClasses *classes)
{
    RfsClass *all = classes->all;

    qsort(all, classes->count, sizeof *all, compare_sort_keys);
    if (!are_folders_sorted(classes))
        put_id_before_folders(classes);
    for (size_t i = 0; i < classes->count; i++) {
        g_hash_table_add(classes->by_label, &all[i]);
        g_hash_table_insert(classes->by_folder, all[i].folder, &all[i]);
    }
}

static void remark_on_ids(const RfsClasses *classes, RfsNotes *notes)
{
    size_t id = 0;

    while (id < classes->count && label_of(&classes->all[id]) == (int64_t)id)
        id++;
    if (id == classes->count)
        return;

    int64_t label = label_of(&classes->all[id]);
    rfs_remark(notes,
               "ImageFolder numbers the folders of classes/ from 0 with no gaps, so it calls label "
               "%" PRId64 " class %zu, while .cls and the tables say %" PRId64,
               label, id, label);
}

static void add_counted(RfsLabelSet *labels, uint64_t count)
{
    for (uint64_t label = 0; label < MIN(count, RFS_MAX_CLASSES + 1); label++)
        rfs_label_set_insert(labels, rfs_bytes(&label, sizeof label));
}

/* A class has the same id in every part of a data set only if those that a part lacks count too. */
static bool add_declared(const RfsKey *key, RfsLabelSet *labels, RfsNamesFiles files,
                         RfsClassNames *names, RfsNotes *notes, GError **error)
{
    add_counted(labels, key->is_one_hot ? key->stats.max_count : key->purpose.class_count);

    g_autoptr(GPtrArray) values = rfs_label_set_sorted(labels);
    if (values && !rfs_class_names_load(names, files, range_of(values), notes, error))
        return false;

    g_autoptr(GArray) named = rfs_named_labels(names);
    for (unsigned i = 0; i < named->len; i++)
        rfs_label_set_insert(labels, rfs_bytes(&g_array_index(named, int64_t, i), sizeof(int64_t)));
    return true;
}

bool rfs_classes_load(const RfsSchema *schema, RfsLabelSet *labels, RfsNamesFiles names_files,
                      RfsNotes *notes, RfsClasses **classes, GError **error)
{
    g_autoptr(RfsLabelSet) owned = labels;
    const RfsKey *key = schema->label;
    RfsKind kind = key->is_one_hot ? RFS_KIND_INT64 : rfs_key_kind(key);
    g_auto(RfsClassNames) names = {0};

    *classes = NULL;
    if (kind != RFS_KIND_BYTES && !add_declared(key, labels, names_files, &names, notes, error))
        return false;

    g_autoptr(GPtrArray) values = rfs_label_set_sorted(labels);
    if (!values && schema->image)
        rfs_warn(notes,
                 "%s is past the limit of 100,000 classes (or 64 KiB each, or 8 MiB in all), so "
                 "there is no classes/",
                 key->name);
    if (!values || !values->len)
        return true;

    *classes = new_classes(g_steal_pointer(&owned), values, kind);
    (*classes)->is_one_hot = key->is_one_hot;
    (*classes)->names = names;
    names.by_label = NULL;
    if (kind == RFS_KIND_BYTES) {
        name_by_text(*classes, false);
        name_by_text(*classes, true);
    } else {
        name_by_number(*classes, names_files, notes);
    }
    put_in_order(*classes);
    if (kind != RFS_KIND_BYTES && schema->image)
        remark_on_ids(*classes, notes);
    return true;
}

void rfs_classes_free(RfsClasses *classes)
{
    for (size_t i = 0; i < classes->count; i++) {
        g_free(classes->all[i].folder);
        g_free(classes->all[i].sort_key);
    }
    g_hash_table_unref(classes->by_label);
    g_hash_table_unref(classes->by_folder);
    rfs_label_set_free(classes->labels);
    rfs_class_names_clear(&classes->names);
    if (classes->name_list)
        g_string_free(classes->name_list, true);
    g_free(classes->all);
    g_free(classes);
}

/* A label with no name, or with that of another, has its number. */
static GString *make_name_list(const RfsClasses *classes)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    GString *list = g_string_new(NULL);
    uint64_t end = (uint64_t)label_of(&classes->all[classes->count - 1]) + 1;

    if (label_of(classes->all) < 0 || end > RFS_MAX_CLASSES)
        return list;
    for (uint64_t label = 0; label < end; label++) {
        const char *name = rfs_class_name(&classes->names, label);

        g_string_assign(text, name ? name : "");
        while (!text->len || !g_hash_table_add(taken, g_strdup(text->str)))
            rfs_put_decimal(g_string_append(text, text->len ? " " : ""), label, 0);
        rfs_put_json_text(g_string_append(list, label ? "," : "["), text->str);
    }
    return g_string_append(list, "]");
}

RfsBytes rfs_classes_name_list(RfsClasses *classes)
{
    if (g_once_init_enter(&classes->name_list))
        g_once_init_leave(&classes->name_list, make_name_list(classes));
    return rfs_bytes_of_string(classes->name_list);
}

int64_t rfs_hot_place(RfsValues values)
{
    int64_t place = 0;

    for (RfsValue value; rfs_values_next(&values, &value); place++)
        if (rfs_value_compare(values.kind, &value, &(RfsValue){.natural = 0}) != 0)
            return place;
    return -1;
}

const RfsClass *rfs_classes_of(const RfsClasses *classes, RfsValues values)
{
    RfsValue value;

    if (classes->is_one_hot)
        value.integer = rfs_hot_place(values);
    else if (values.kind != classes->kind || !rfs_values_next(&values, &value))
        return NULL;

    RfsBytes label = rfs_label_of(classes->kind, &value);
    return g_hash_table_lookup(classes->by_label, &label);
}

const RfsClass *rfs_classes_find(const RfsClasses *classes, const char *folder)
{
    return g_hash_table_lookup(classes->by_folder, folder);
}
