#include "tree/tfds/tfds_side_files.h"

#include "discovery/beside.h"
#include "metadata/tfds_features.h"
#include "schema/type_options.h"
#include "storage/neighbours.h"
#include "syntax/json_string.h"
#include "tree/tfds/tfds_entries.h"

#include <inttypes.h>

void rfs_put_side_file(GString *out, const char *name, RfsBytes content)
{
    rfs_put_sized(out, rfs_bytes_of_text(name));
    rfs_put_sized(out, content);
}

void rfs_put_json_file(GString *out, const char *name, const json_t *json)
{
    g_autofree char *dumped = json_dumps(json, JSON_INDENT(2));
    g_autofree char *text = g_strconcat(dumped, "\n", NULL);

    rfs_put_side_file(out, name, rfs_bytes_of_text(text));
}

json_t *rfs_load_common_json(const RfsCollection *collection, const char *name)
{
    g_autoptr(json_t) first = NULL;
    g_autofree char *folder = NULL;

    for (unsigned i = 0; i < collection->shards->len; i++) {
        if (!rfs_enter_folder(&folder, rfs_collection_shard(collection, i)))
            continue;

        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(json_t) json = rfs_load_json(collection->pool, path, NULL);

        if (!json || (first && !json_equal(first, json)))
            return NULL;
        first = first ? first : json_incref(json);
    }
    return g_steal_pointer(&first);
}

typedef struct {
    RfsView *view;
    const RfsCollection *collection;
    GString *out;
    bool *is_described; /* for each key */
} Writer;

static bool are_boxes_numbered_from_0(const RfsBoxes *boxes)
{
    for (unsigned i = 0; i < boxes->categories->len; i++)
        if (((const RfsCategory *)boxes->categories->pdata[i])->label != i)
            return false;
    return boxes->categories->len;
}

/* A ClassLabel's names must all differ. */
static json_t *box_names(const RfsBoxes *boxes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) names = json_array();

    for (unsigned i = 0; i < boxes->categories->len; i++) {
        char *name = ((const RfsCategory *)boxes->categories->pdata[i])->name;

        if (!g_hash_table_add(seen, name) || json_array_append_new(names, json_string(name)) != 0)
            return NULL;
    }
    return are_boxes_numbered_from_0(boxes) ? g_steal_pointer(&names) : NULL;
}

/* The classes whose numbers a key holds, or NULL. */
static RfsClasses *classes_of(const RfsCollection *collection, const RfsKey *key)
{
    RfsClasses *classes = key == collection->schema->label ? collection->classes : NULL;
    return classes && classes->kind == RFS_KIND_INT64 && !classes->is_one_hot ? classes : NULL;
}

static bool is_box_label(const RfsCollection *collection, const RfsKey *key)
{
    return collection->boxes && key == collection->boxes->label &&
           rfs_key_kind(key) == RFS_KIND_INT64;
}

/* The names of the labels from 0 up, or NULL. */
static json_t *class_names_of(const RfsCollection *collection, const RfsKey *key)
{
    RfsClasses *classes = classes_of(collection, key);

    if (!classes)
        return is_box_label(collection, key) ? box_names(collection->boxes) : NULL;

    RfsBytes list = rfs_classes_name_list(classes);
    return json_loadb((const char *)list.data, list.size, 0, NULL);
}

/* `stem` has a dash for each level of nesting, and a dot for each other slash. */
static void put_names_file(const Writer *writer, const char *stem, RfsBytes content)
{
    g_autofree char *name = g_strconcat(stem, ".labels.txt", NULL);
    rfs_put_side_file(writer->out, name, content);
}

static void put_names(const Writer *writer, const RfsKey *key, const char *stem,
                      const json_t *names)
{
    const RfsClasses *classes = classes_of(writer->collection, key);
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(names); i++) {
        g_autofree char *name = g_strdup(json_string_value(json_array_get(names, i)));
        g_string_append_printf(text, "%s\n", g_strdelimit(name, "\r\n", ' '));
    }
    if (!classes || classes->names.by_label)
        put_names_file(writer, stem, rfs_bytes_of_string(text));
}

static void put_label_map(const Writer *writer, const GPtrArray *categories)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < categories->len; i++) {
        const RfsCategory *category = categories->pdata[i];

        g_string_append_printf(text, "item {\n  id: %" PRId64 "\n  name: ", category->label);
        rfs_put_json_text(text, category->name);
        rfs_put_text(text, "\n}\n");
    }
    rfs_put_side_file(writer->out, "label_map.pbtxt", rfs_bytes_of_string(text));
}

/* The source's file of names serves, unless an option or a join may have changed the classes. */
static bool keep_class_label(const Writer *writer, const RfsKey *key, const char *stem,
                             json_t *body, GError **error)
{
    const RfsCollection *collection = writer->collection;
    g_autoptr(json_t) names =
        classes_of(collection, key) || collection->context->options.class_names
            ? class_names_of(collection, key)
            : NULL;

    if (names) {
        json_object_set_new(body, "numClasses", rfs_tfds_integer((int64_t)json_array_size(names)));
        put_names(writer, key, stem, names);
        return true;
    }

    g_autoptr(GPtrArray) paths = rfs_find_labels_files(collection->shards, rfs_bytes_of_text(stem));
    g_autofree char *text =
        paths->len ? rfs_read_side_file(collection->pool, paths->pdata[0], error) : NULL;
    if (text)
        put_names_file(writer, stem, rfs_bytes_of_text(text));
    return text || !paths->len;
}

/* A feature is stored under its path, or else under several keys below that. */
static GPtrArray *keys_of_leaf(const RfsSchema *schema, const char *path)
{
    GPtrArray *keys = g_ptr_array_new();
    RfsKey *own = rfs_schema_find_plain(schema, path);
    g_autofree char *below = g_strconcat(path, "/", NULL);

    if (own)
        g_ptr_array_add(keys, own);
    for (RfsKey *key = schema->keys; !own && key < schema->keys + schema->key_count; key++)
        if (!key->stats.is_sequence && rfs_bytes_start_with(key->stats.key, below))
            g_ptr_array_add(keys, key);
    return keys;
}

/* Whether the source's entry still says all that is known of the key. */
static bool is_as_declared(const Writer *writer, const RfsKey *key, bool is_class_label)
{
    const RfsClasses *classes = classes_of(writer->collection, key);

    return rfs_view_shows(writer->view, key) &&
           !(key->typing && g_strcmp0(key->typing->origin, RFS_TYPE_OPTION) == 0) &&
           (is_class_label || !classes || !classes->names.by_label);
}

typedef struct {
    const char *path, *stem; /* of its keys, and of its file of names */
    json_t *node;
} Entry;

static bool keep_members(const Writer *writer, Entry dict, json_t *members, GError **error);

static bool keep_entry(const Writer *writer, Entry entry, bool *is_kept, GError **error)
{
    const RfsSchema *schema = writer->collection->schema;
    json_t *members = json_object_get(json_object_get(entry.node, "featuresDict"), "features");
    json_t *label = json_object_get(entry.node, "classLabel");
    json_t *step = json_object_get(json_object_get(entry.node, "sequence"), "feature");

    if (step)
        return keep_entry(writer, (Entry){entry.path, entry.stem, step}, is_kept, error);
    if (members) {
        bool was_empty = !json_object_size(members);
        bool ok = keep_members(writer, entry, members, error);

        *is_kept = was_empty || json_object_size(members);
        return ok;
    }

    g_autoptr(GPtrArray) keys = keys_of_leaf(schema, entry.path);
    *is_kept = keys->len;
    for (unsigned i = 0; i < keys->len; i++)
        *is_kept &= is_as_declared(writer, keys->pdata[i], label);
    for (unsigned i = 0; *is_kept && i < keys->len; i++)
        writer->is_described[(const RfsKey *)keys->pdata[i] - schema->keys] = true;
    return !*is_kept || !label ||
           keep_class_label(writer, keys->pdata[0], entry.stem, label, error);
}

static char *below(const char *parent, const char *separator, const char *name)
{
    return g_strconcat(parent, *parent ? separator : "", name, NULL);
}

/* Removes the entries that no longer hold. */
static bool keep_members(const Writer *writer, Entry dict, json_t *members, GError **error)
{
    const char *name;
    json_t *member;
    void *next;

    json_object_foreach_safe(members, next, name, member)
    {
        g_autofree char *path = below(dict.path, "/", name);
        g_autofree char *stem = g_strdelimit(below(dict.stem, "-", name), "/", '.');
        bool is_kept;

        if (!keep_entry(writer, (Entry){path, stem, member}, &is_kept, error))
            return false;
        if (!is_kept)
            json_object_del(members, name);
    }
    return true;
}

/* The entries of the source's features.json, if they have today's form; see tfds_features.c. */
static json_t *source_entries(const RfsCollection *collection)
{
    g_autoptr(json_t) root = rfs_collection_is_cut(collection)
                                 ? NULL
                                 : rfs_load_common_json(collection, "features.json");
    json_t *content = json_object_get(root, "proto_cls") ? json_object_get(root, "content") : NULL;
    g_autoptr(json_t) dict =
        rfs_tfds_body(content ? content : json_object_get(root, "featuresDict"));
    json_t *members = json_object_get(dict, "features");

    return json_is_object(members) ? json_incref(members) : json_object();
}

static bool add_entry(const Writer *writer, RfsKey *key, json_t *members, GError **error)
{
    const RfsCollection *collection = writer->collection;
    const RfsClasses *classes = classes_of(collection, key);
    RfsBytes bytes = key->stats.key;
    g_autofree char *text = g_strndup((const char *)bytes.data, bytes.size);
    g_autoptr(json_t) names = class_names_of(collection, key), entry = NULL;

    if (!bytes.size || !g_utf8_validate_len((const char *)bytes.data, bytes.size, NULL))
        return rfs_tfds_refuse(key, "its key is no text", error);
    if (classes && classes->names.by_label && !names)
        return rfs_tfds_refuse(key, "it has named classes below 0 or past 100,000", error);
    if (classes && !classes->names.by_label && json_array_size(names) != classes->count)
        g_clear_pointer(&names, json_decref); /* numbers with gaps stay mere numbers */
    if (!rfs_tfds_entry(writer->view, key, json_array_size(names), &entry, error))
        return false;
    if (!entry)
        return true;
    if (json_object_get(members, text))
        return rfs_tfds_refuse(key, "other features are nested under its key", error);
    json_object_set(members, text, entry);
    if (names)
        put_names(writer, key, g_strdelimit(text, "/", '.'), names);
    else if (is_box_label(collection, key))
        put_label_map(writer, collection->boxes->categories);
    return true;
}

bool rfs_put_tfds_side_files(GString *out, RfsView *view, GError **error)
{
    const RfsSchema *schema = view->collection->schema;
    g_autofree bool *is_described = g_new0(bool, schema->key_count);
    g_autoptr(json_t) members = source_entries(view->collection);
    Writer writer = {view, view->collection, out, is_described};

    if (!keep_members(&writer, (Entry){"", ""}, members, error))
        return false;
    for (size_t i = 0; i < schema->key_count; i++)
        if (!is_described[i] && rfs_view_shows(view, &schema->keys[i]) &&
            !add_entry(&writer, &schema->keys[i], members, error))
            return false;

    g_autoptr(json_t) root = rfs_tfds_node("features_dict.FeaturesDict", "featuresDict",
                                           json_pack("{s:O}", "features", members));
    rfs_put_json_file(out, "features.json", root);
    return true;
}
