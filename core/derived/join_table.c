#include "derived/join_table.h"

#include "base/text.h"
#include "derived/join_cells.h"
#include "lists/text_form.h"

#include <inttypes.h>
#include <stdio.h>

/* In bytes, at the peak of reading. JSON is first parsed into a tree. */
#define COST_OF_BYTE 2
#define COST_OF_CELL 24
#define COST_OF_ROW 48
#define COST_OF_JSON_VALUE 120
#define COST_OF_JSON_OBJECT 280

#define MAX_KEY_SIZE RFS_PAGER_PAGE

/* It goes by the punctuation, so that a table which is too large is never held. */
static bool estimate_cost(RfsJoinTable *join, bool is_json, uint64_t *cost, GError **error)
{
    FILE *file = fopen(join->path, "re");
    struct stat status;
    uint64_t counts[UINT8_MAX + 1] = {0};

    if (!file)
        return rfs_fail_system(error, RFS_ERROR_PATH, "cannot read it");

    bool is_regular = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
    for (int byte; is_regular && (byte = getc_unlocked(file)) != EOF;)
        counts[byte]++;
    fclose(file);
    if (!is_regular)
        return rfs_fail(error, RFS_ERROR_SOURCE, "it is no regular file");

    uint64_t lines = MAX(counts['\n'], counts['\r']);
    uint64_t separators = MAX(counts[','], MAX(counts[';'], counts['\t']));
    *cost = COST_OF_BYTE * (uint64_t)status.st_size +
            (is_json ? COST_OF_JSON_VALUE * counts[','] +
                           COST_OF_JSON_OBJECT * (counts['{'] + counts['['])
                     : COST_OF_CELL * (separators + lines) + COST_OF_ROW * lines);
    join->access =
        rfs_access_meet(rfs_file_access(join->path, &status), rfs_path_access(join->path));
    return true;
}

/* A quarter of the memory stays for the records. */
static bool read_table(RfsJoinTable *join, const RfsOptions *options, uint64_t spent,
                       GError **error)
{
    RfsTextForm form = rfs_text_form(join->path);
    uint64_t cost;

    if (!estimate_cost(join, form == RFS_TEXT_JSON, &cost, error))
        return false;

    uint64_t needed = rfs_divide_up((spent + cost) / 3 * 4, RFS_MIB);
    if (needed * RFS_MIB > options->memory)
        return rfs_fail(error, RFS_ERROR_MEMORY, "the table needs --memory %" PRIu64 "M", needed);
    rfs_cache_charge(join->cache, (int64_t)(join->cost = cost));

    g_autofree char *text = rfs_read_text(join->path, error);
    if (!text || !(join->table = rfs_text_table_of_form(text, form ? form : RFS_TEXT_CSV, error)))
        return false;
    join->digest = rfs_digest(rfs_bytes_of_text(text));
    return (rfs_row_count(join->table) > 1 && join->table->width > 1) ||
           rfs_fail(
               error, RFS_ERROR_SOURCE,
               "expected a CSV, TSV or JSON table with a header, a row, and two columns or more");
}

static bool fail_in_row(const RfsJoinTable *join, unsigned row, const char *cell,
                        const char *problem, const char *name, GError **error)
{
    return rfs_fail(error, RFS_ERROR_SOURCE, "%s %u: '%.100s' %s %s", join->table->unit,
                    rfs_row_place(join->table, row), cell, problem, name);
}

/* A title is a key, its name in paths, or one name but for case and punctuation. */
static const RfsKey *key_of_title(const RfsSchema *schema, const char *title)
{
    const RfsKey *exact = rfs_schema_find_text(schema, rfs_bytes_of_text(title)), *like = NULL;

    for (size_t i = 0; !exact && i < schema->key_count; i++) {
        if (!g_str_is_ascii(title) ||
            !rfs_is_title(title, (const char *[]){schema->keys[i].name, NULL}))
            continue;
        if (like)
            return NULL;
        like = &schema->keys[i];
    }
    return exact ? exact : like;
}

static bool holds_one_value(const RfsKey *key)
{
    RfsKind kind = rfs_key_kind(key);
    return kind && kind <= RFS_KIND_INT64 && key->stats.max_count <= 1 && !key->stats.is_sequence;
}

static bool check_replacement(const RfsJoinTable *join, const RfsJoinColumn *column,
                              const RfsKey *key, GError **error)
{
    if (!holds_one_value(key) || key->stats.images || key->stats.values.has_binary)
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s is not one number or text a record, so no cell can replace it; remove "
                        "that column",
                        key->name);
    for (unsigned row = 1; row < rfs_row_count(join->table); row++) {
        const char *cell = rfs_table_cell(join->table, row, column->number);

        if (cell && !rfs_read_cell(join->table, cell, column->kind, &(RfsValue){0}))
            return fail_in_row(join, row, cell,
                               column->kind == RFS_KIND_INT64 ? "is no integer for"
                                                              : "is no float for",
                               key->name, error);
    }
    return true;
}

static bool add_column(RfsJoinTable *join, RfsJoinColumn column, const RfsKey *replaced,
                       GError **error)
{
    for (unsigned i = 0; i < join->columns->len; i++)
        if (rfs_bytes_equal(g_array_index(join->columns, RfsJoinColumn, i).key, column.key))
            return rfs_fail(error, RFS_ERROR_SOURCE, "two columns are for %.*s",
                            (int)column.key.size, column.key.data);
    g_array_append_val(join->columns, column);
    return !replaced || check_replacement(join, &column, replaced, error);
}

/* A column with no title, such as the index that pandas writes, is left out. */
static bool choose_columns(RfsJoinTable *join, const RfsSchema *schema, int *of_key, GError **error)
{
    *of_key = RFS_NO_COLUMN;
    for (int number = 0; number < (int)join->table->width; number++) {
        const char *title = rfs_table_cell(join->table, 0, number);
        const RfsKey *key = title ? key_of_title(schema, title) : NULL;

        if (!title)
            continue;
        if (key == join->key && *of_key != RFS_NO_COLUMN)
            return rfs_fail(error, RFS_ERROR_SOURCE, "two columns are for %s", key->name);
        if (key == join->key) {
            *of_key = number;
            continue;
        }

        const RfsKey *replaced = key && key->stats.filled ? key : NULL;
        RfsJoinColumn column = {number, key ? key->stats.key : rfs_bytes_of_text(title),
                                replaced ? rfs_key_kind(key)
                                         : rfs_column_kind(join->table, number)};
        if (!add_column(join, column, replaced, error))
            return false;
    }
    return *of_key != RFS_NO_COLUMN ||
           rfs_fail(error, RFS_ERROR_SOURCE,
                    "its first row must be a header that calls a column %s", join->key->name);
}

/* Integers are looked up in their usual spelling. */
static bool index_rows(RfsJoinTable *join, int column, GError **error)
{
    RfsTextTable *table = join->table;
    g_autoptr(GString) digits = g_string_new(NULL);

    for (unsigned row = 1; row < rfs_row_count(table); row++) {
        const char *text = rfs_table_cell(table, row, column);
        RfsValue value;

        if (!text)
            continue;
        if (!rfs_read_cell(table, text, rfs_key_kind(join->key), &value))
            return fail_in_row(join, row, text, "is no integer for", join->key->name, error);
        if (rfs_key_kind(join->key) == RFS_KIND_INT64) {
            rfs_put_signed(g_string_truncate(digits, 0), value.integer);
            text =
                strcmp(text, digits->str) ? g_string_chunk_insert(table->texts, digits->str) : text;
        }
        if (!g_hash_table_insert(join->rows, (char *)text, GUINT_TO_POINTER(row)))
            return fail_in_row(join, row, text, "comes a second time as the", join->key->name,
                               error);
    }
    return true;
}

static bool find_key(RfsJoinTable *join, const RfsCollection *records, const char *name,
                     GError **error)
{
    if (records->decoder->message || !records->schema || rfs_has_tensor_records(records))
        return rfs_fail(error, RFS_ERROR_SOURCE, "only Examples can be joined");
    if (!(join->key = rfs_schema_find_option(records->schema, name, error)))
        return false;
    return (holds_one_value(join->key) && rfs_key_kind(join->key) != RFS_KIND_FLOAT) ||
           rfs_fail(error, RFS_ERROR_SOURCE, "%s must hold one integer or one text a record",
                    join->key->name);
}

static void add_choices_to_digest(RfsJoinTable *join)
{
    g_autoptr(GString) recipe = g_string_new(NULL);

    rfs_put_digest(recipe, &join->digest);
    rfs_put_varint(recipe, (uint8_t)join->table->separator);
    rfs_put_sized(recipe, join->key->stats.key);
    rfs_put_varint(recipe, rfs_key_kind(join->key));
    for (unsigned i = 0; i < join->columns->len; i++) {
        rfs_put_sized(recipe, g_array_index(join->columns, RfsJoinColumn, i).key);
        rfs_put_varint(recipe, g_array_index(join->columns, RfsJoinColumn, i).kind);
    }
    join->digest = rfs_digest(rfs_bytes_of_string(recipe));
}

RfsJoinTable *rfs_join_table_read(const RfsCollection *records, const char *option, uint64_t spent,
                                  GError **error)
{
    const char *colon = strrchr(option, ':');
    int key_column;

    if (!colon || colon == option || !colon[1])
        return rfs_fail_null(error, RFS_ERROR_USAGE, "expected FILE:KEY");

    g_autoptr(RfsJoinTable) join = g_new(RfsJoinTable, 1);
    *join =
        (RfsJoinTable){records->context->cache, .path = g_strndup(option, (size_t)(colon - option)),
                       .rows = g_hash_table_new(g_str_hash, g_str_equal),
                       .columns = g_array_new(false, false, sizeof(RfsJoinColumn))};
    if (!find_key(join, records, colon + 1, error) ||
        !read_table(join, &records->context->options, spent, error) ||
        !choose_columns(join, records->schema, &key_column, error) ||
        !index_rows(join, key_column, error))
        return NULL;
    add_choices_to_digest(join);
    return g_steal_pointer(&join);
}

void rfs_join_table_free(RfsJoinTable *join)
{
    rfs_cache_charge(join->cache, -(int64_t)join->cost);
    g_clear_pointer(&join->table, rfs_text_table_free);
    g_hash_table_unref(join->rows);
    g_array_unref(join->columns);
    g_free(join->path);
    g_free(join);
}

/* all.csv puts an apostrophe before a text that a spreadsheet would run. */
static bool is_guarded(const char *text)
{
    return *text == '\'' && rfs_starts_formula(text[1]);
}

unsigned rfs_join_row(const RfsJoinTable *join, const RfsExample *example)
{
    g_autoptr(GString) guarded = g_string_new("'");
    RfsKind kind = rfs_key_kind(join->key);
    RfsValue value;

    if (!rfs_example_first(example, join->key->stats.key, kind, &value))
        return 0;
    if (kind == RFS_KIND_INT64)
        rfs_put_signed(guarded, value.integer);
    else if (value.bytes.size <= MAX_KEY_SIZE && !memchr(value.bytes.data, 0, value.bytes.size))
        rfs_put(guarded, value.bytes);

    void *row = g_hash_table_lookup(join->rows, guarded->str + 1);
    return GPOINTER_TO_UINT(
        row || !is_guarded(guarded->str) ? row : g_hash_table_lookup(join->rows, guarded->str));
}

bool rfs_join_value(const RfsJoinTable *join, unsigned row, const RfsJoinColumn *column,
                    const RfsExample *example, RfsValue *value)
{
    const char *cell = rfs_table_cell(join->table, row, column->number);
    RfsValue old;

    if (!cell || !rfs_read_cell(join->table, cell, column->kind, value))
        return false;
    return !is_guarded(cell) || !rfs_example_first(example, column->key, RFS_KIND_BYTES, &old) ||
           old.bytes.size > MAX_KEY_SIZE ||
           !rfs_bytes_equal(old.bytes, rfs_bytes_of_text(cell + 1));
}
