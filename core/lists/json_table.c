#include "lists/json_table.h"

/* Absent members are empty cells, so a small file could make a vast table. */
#define MAX_CELLS_A_MEMBER 64

json_t *rfs_parse_json(const char *text, GError **error)
{
    json_error_t problem;
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, &problem);

    return json ? json
                : rfs_fail_null(error, RFS_ERROR_SOURCE, "line %d is not valid JSON: %s",
                                problem.line, problem.text);
}

char *rfs_json_cell(const json_t *value)
{
    if (!value || json_is_null(value) || json_is_string(value))
        return g_strdup(json_string_value(value));

    size_t size = json_dumpb(value, NULL, 0, JSON_ENCODE_ANY);
    char *text = g_malloc0(size + 1);
    json_dumpb(value, text, size, JSON_ENCODE_ANY);
    return text;
}

static void add_value(RfsTextTable *table, const json_t *value)
{
    g_autofree char *cell = rfs_json_cell(value);
    rfs_text_table_add_cell(table, cell);
}

static bool is_nested(const json_t *value)
{
    return json_is_array(value) || json_is_object(value);
}

/* A table whose header is the keys of `columns`. */
static RfsTextTable *new_titled(json_t *columns, size_t rows, size_t members, GError **error)
{
    const char *title;
    json_t *column;

    if (!members || json_object_size(columns) * rows > members * MAX_CELLS_A_MEMBER)
        return rfs_fail_null(error, RFS_ERROR_SOURCE, "its JSON is no list or table");

    RfsTextTable *table = rfs_text_table_new((unsigned)json_object_size(columns), "item");
    table->has_header = true;
    rfs_text_table_add_row(table, 0);
    json_object_foreach (columns, title, column)
        rfs_text_table_add_cell(table, title);
    return table;
}

static RfsTextTable *of_objects(const json_t *list, GError **error)
{
    g_autoptr(json_t) columns = json_object();
    size_t rows = json_array_size(list), members = 0;
    const char *title;
    json_t *column;

    for (size_t row = 0; row < rows; row++) {
        json_object_update(columns, json_array_get(list, row));
        members += json_object_size(json_array_get(list, row));
    }

    RfsTextTable *table = new_titled(columns, rows, members, error);
    for (unsigned row = 0; table && row < rows; row++) {
        rfs_text_table_add_row(table, row + 1);
        json_object_foreach (columns, title, column)
            add_value(table, json_object_get(json_array_get(list, row), title));
    }
    return table;
}

static RfsTextTable *of_list(const json_t *list, GError **error)
{
    const json_t *first = json_array_get(list, 0);
    size_t rows = json_array_size(list), width = json_array_size(first);

    for (size_t row = 0; row < rows; row++) {
        const json_t *item = json_array_get(list, row);
        if (is_nested(item) != is_nested(first) || json_is_object(item) != json_is_object(first) ||
            json_array_size(item) != width)
            return rfs_fail_null(error, RFS_ERROR_SOURCE,
                                 "item %zu of its list has another form than the first", row + 1);
    }
    if (json_is_object(first))
        return of_objects(list, error);

    RfsTextTable *table = rfs_text_table_new((unsigned)MAX(width, 1), "item");
    for (unsigned row = 0; row < rows; row++) {
        const json_t *item = json_array_get(list, row);
        rfs_text_table_add_row(table, row + 1);
        for (size_t column = 0; column < table->width; column++)
            add_value(table, json_is_array(item) ? json_array_get(item, column) : item);
    }
    return table;
}

/* A member that is no list is a column with one value. */
static RfsTextTable *of_columns(json_t *object, GError **error)
{
    size_t rows = 0, members = 0;
    const char *title;
    json_t *column;

    json_object_foreach (object, title, column) {
        rows = MAX(rows, json_array_size(column));
        members += json_is_array(column) ? MAX(json_array_size(column), 1) : 0;
    }

    RfsTextTable *table = new_titled(object, rows, members, error);
    for (unsigned row = 0; table && row < rows; row++) {
        rfs_text_table_add_row(table, row + 1);
        json_object_foreach (object, title, column)
            add_value(table, json_is_array(column) || row ? json_array_get(column, row) : column);
    }
    return table;
}

RfsTextTable *rfs_text_table_of_json(json_t *json, GError **error)
{
    const json_t *only =
        json_object_size(json) == 1 ? json_object_iter_value(json_object_iter(json)) : NULL;

    if (is_nested(json_array_get(only, 0)))
        return of_list(only, error);
    return json_is_array(json) ? of_list(json, error) : of_columns(json, error);
}
