/* Class names in JSON. */
#include "lists/name_readers.h"

/* As Hugging Face's config.json, COCO's annotations and others keep them. */
static json_t *find_names(json_t *json)
{
    static const char *const keys[] = {"id2label",    "label2id", "class_to_idx", "categories",
                                       "class_names", "classes",  "names",        "labels"};

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_t *member = json_object_get(json, keys[i]);
        bool is_column = json_is_array(member) && !json_is_object(json_array_get(member, 0));

        if (json_is_object(member) || (json_is_array(member) && !is_column))
            return member;
        /* Lists beside it may hold the ids. */
        if (is_column)
            return json;
    }
    return json;
}

/* Names can be digits, as in torchvision's {"1": 0, "10": 1}, so a JSON number is always the id. */
static bool has_ids_as_keys(json_t *map)
{
    size_t keys = 0, numbers = 0;
    const char *key;
    json_t *value;

    json_object_foreach (map, key, value) {
        keys += rfs_read_whole_number(key, &(int64_t){0});
        numbers += json_is_number(value);
    }
    return 2 * keys >= json_object_size(map) && 2 * numbers <= json_object_size(map);
}

/* Keras gives a WordNet id and a name for each label. */
static const json_t *name_in(const json_t *value)
{
    const char *first = json_string_value(json_array_get(value, 0));

    if (first && json_array_size(value) == 2 &&
        g_regex_match_simple("^n\\d+$", first, G_REGEX_RAW, 0))
        return json_array_get(value, 1);
    return json_object_get(value, "name") ? json_object_get(value, "name") : value;
}

static bool read_map(const RfsNamesInput *input, json_t *map, GError **error)
{
    g_autoptr(RfsTextTable) table = rfs_text_table_new(2, "item");
    int ids = !has_ids_as_keys(map);
    const char *key;
    json_t *member;

    json_object_foreach (map, key, member) {
        const json_t *value = ids ? member : name_in(member);
        g_autofree char *cell = rfs_json_cell(value);

        if (json_is_array(value) || json_is_object(value))
            return rfs_fail(error, RFS_ERROR_SOURCE, "'%.200s' holds neither a name nor an id",
                            key);
        rfs_text_table_add_row(table, rfs_row_count(table) + 1);
        rfs_text_table_add_cell(table, key);
        rfs_text_table_add_cell(table, cell);
    }
    return rfs_add_names_by_id(input->names, table, ids, !ids, 0, error);
}

static bool has_columns(json_t *object)
{
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value)
        if (json_is_array(value))
            return !has_ids_as_keys(object);
    return false;
}

static bool read_list(const RfsNamesInput *input, json_t *json, GError **error)
{
    g_autoptr(RfsTextTable) table = rfs_text_table_of_json(json, error);
    RfsNamesInput as_table = *input;

    if (!table)
        return false;
    as_table.form = RFS_TEXT_JSON;
    if (table->width == 1 && !table->has_header)
        rfs_add_names_in_order(input->names, table, 0, 0);
    return rfs_read_name_table(&as_table, table, error);
}

bool rfs_read_name_json(const RfsNamesInput *input, json_t *json, GError **error)
{
    json_t *names = find_names(json);

    if (json_is_object(names) && !has_columns(names) ? !read_map(input, names, error)
                                                     : !read_list(input, names, error))
        return false;
    return rfs_has_names(input) || rfs_fail(error, RFS_ERROR_SOURCE, "its JSON has no names");
}
