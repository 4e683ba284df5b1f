#include "view/where.h"

#include "view/operands.h"
#include "view/scores.h"
#include "view/tabled.h"

#include <stdatomic.h>

#define MAX_SUGGESTED 12

typedef struct {
    const char *text;
    unsigned outcomes;
    bool is_negated;
    bool takes_set;
} Comparison;

static const Comparison comparisons[] = {
    {"-eq-", RFS_EQUAL},
    {"-ne-", RFS_EQUAL, true},
    {"-lt-", RFS_LESS},
    {"-le-", RFS_LESS | RFS_EQUAL},
    {"-gt-", RFS_GREATER},
    {"-ge-", RFS_GREATER | RFS_EQUAL},
    {"-in-", RFS_EQUAL, .takes_set = true},
    {"-notin-", RFS_EQUAL, true, .takes_set = true},
    {"-prefix-", RFS_AT_START},
    {"-contains-", RFS_INSIDE},
};

/* With no outcomes, any value will do. */
static const Comparison has = {""}, lacks = {"", .is_negated = true};

typedef struct {
    RfsTabled tabled;
    const Comparison *comparison;
    _Atomic bool was_built;
    char operands[]; /* as written, which takes the least room */
} Where;

static RfsValueSet *set_of(const Where *where)
{
    return rfs_value_set_find(where->tabled.view.collection->sets, where->operands);
}

static RfsOperands *parse_operands(const Where *where, GError **error)
{
    if (where->comparison->outcomes >= RFS_AT_START &&
        !rfs_key_has_kind(where->tabled.key, RFS_KIND_BYTES))
        return rfs_fail_null(error, RFS_ERROR_PATH, "%s holds no bytes", where->tabled.key->name);
    if (!where->comparison->takes_set)
        return rfs_operands_parse(where->tabled.key, where->operands,
                                  where->comparison->outcomes == RFS_EQUAL, error);

    const RfsValueSet *set = set_of(where);
    if (!set)
        return rfs_fail_null(error, RFS_ERROR_PATH,
                             "no set is named '%s'; --set NAME=FILE gives one", where->operands);
    return rfs_operands_of_set(where->tabled.view.collection->schema, where->tabled.key, set,
                               error);
}

/* Why a value may differ from what it looks like, or "". */
static const char *hidden_difference(const RfsValueSet *set, const char *value)
{
    if (!g_utf8_validate(value, -1, NULL))
        return "; it is not UTF-8";

    g_autofree char *composed = g_utf8_normalize(value, -1, G_NORMALIZE_NFC);
    if (strcmp(composed, value) != 0)
        return "; its accents are separate characters (NFD)";
    if (set->form == RFS_TEXT_LINES && (strchr("\"[{", *value) || strpbrk(value, ",;\t")))
        return "; only a .csv, .tsv or .json file is read as such";
    return "";
}

/* Each part of a collection lacks some values, so only the first part that does is reported. */
static void warn_of_unmatched(const Where *where, const RfsOperands *operands)
{
    RfsValueSet *set = set_of(where);
    RfsSetUse use = rfs_operands_use(operands);
    const RfsView *base = where->tabled.view.parent;

    while (base->type->copies)
        base = base->parent;
    if (!use.count)
        g_message("warning: %s has no values", set->path);
    else if (use.unmatched && (rfs_view_is_whole(base) || !atomic_exchange(&set->has_warned, true)))
        g_message("warning: %s: %u of %u value%s match%s no record%s, such as '%.200s'%s",
                  set->path, use.unmatched, use.count, use.count == 1 ? "" : "s",
                  use.unmatched == 1 ? "es" : "", rfs_view_is_whole(base) ? "" : " of this view",
                  use.example, hidden_difference(set, use.example));
}

typedef struct {
    const RfsCollection *collection;
    const Comparison *comparison;
    RfsOperands *operands;
    RfsColumn *column;
} Test;

static bool test_values(const void *data, uint64_t number, RfsScoreCursors *cursors,
                        uint32_t *score, GError **error)
{
    const Test *test = data;
    RfsRecord record;
    RfsValues values;

    if (!rfs_collection_locate(test->collection, number, &cursors->index, &record, error) ||
        !rfs_column_values(test->column, &record, cursors->columns, &values, error))
        return false;
    *score =
        !record.damage && rfs_operands_match(test->operands, values, test->comparison->outcomes) !=
                              test->comparison->is_negated;
    return rfs_pager_check(values.pager, error);
}

static bool test_presence(const void *data, uint64_t number, RfsScoreCursors *cursors,
                          uint32_t *score, GError **error)
{
    const Test *test = data;
    RfsRecord record;
    RfsFeatureCell cell;

    if (!rfs_collection_locate(test->collection, number, &cursors->index, &record, error) ||
        !rfs_column_feature(test->column, &record, cursors->columns, &cell, error))
        return false;
    *score = !record.damage && !cell.count == test->comparison->is_negated;
    return true;
}

static RfsBlock *build_bitmap(const RfsTabled *tabled, GError **error)
{
    Where *where = (Where *)tabled;
    const RfsCollection *collection = tabled->view.collection;
    g_autoptr(RfsOperands) operands =
        where->comparison->outcomes ? parse_operands(where, NULL) : NULL;
    Test test = {collection, where->comparison, operands,
                 rfs_schema_column(collection->schema, tabled->key)};
    RfsScorer scorer = {operands ? test_values : test_presence, &test, 1, test.column};
    RfsBlock *bitmap = rfs_filter_by_score(tabled->view.parent, scorer, error);

    if (bitmap && where->comparison->takes_set && !atomic_exchange(&where->was_built, true))
        warn_of_unmatched(where, operands);
    return bitmap;
}

static RfsView *new_where(RfsView *parent, RfsKey *key, const Comparison *comparison,
                          const char *text, GError **error)
{
    Where *where = rfs_view_new_filter(parent, build_bitmap, key, sizeof *where + strlen(text) + 1);
    g_autoptr(RfsView) view = &where->tabled.view;

    where->comparison = comparison;
    memcpy(where->operands, text, strlen(text) + 1);
    g_autoptr(RfsOperands) operands = parse_operands(where, error);
    return operands ? g_steal_pointer(&view) : NULL;
}

static RfsView *new_presence(RfsView *parent, const char *name, const Comparison *comparison,
                             GError **error)
{
    RfsKey *key = rfs_view_find_key(parent, name, error);

    if (!key)
        return NULL;

    Where *where = rfs_view_new_filter(parent, build_bitmap, key, sizeof *where);
    where->comparison = comparison;
    return &where->tabled.view;
}

RfsView *rfs_apply_has(RfsView *view, const char *text, GError **error)
{
    return new_presence(view, text, &has, error);
}

RfsView *rfs_apply_lacks(RfsView *view, const char *text, GError **error)
{
    return new_presence(view, text, &lacks, error);
}

void rfs_put_comparisons(GString *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
        g_string_append_printf(out, "%s%.*s", i ? ", " : "", (int)strlen(comparisons[i].text) - 2,
                               comparisons[i].text + 1);
}

/* A key that was typed with its slashes has been cut at the first. */
static RfsView *fail_without_comparison(const RfsSchema *schema, const char *condition,
                                        GError **error)
{
    g_autofree char *start = g_strconcat(condition, "/", NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;

    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        if (rfs_bytes_start_with(key->stats.key, start) && count++ < MAX_SUGGESTED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", key->name);
    if (count)
        return rfs_fail_null(error, RFS_ERROR_PATH, "a key's / is written as a dot: %s%s",
                             names->str, count > MAX_SUGGESTED ? " and more" : "");
    rfs_put_comparisons(names);
    return rfs_fail_null(error, RFS_ERROR_PATH, "OP is one of %s", names->str);
}

RfsView *rfs_view_new_where(RfsView *parent, const char *condition, GError **error)
{
    const RfsSchema *schema = parent->collection->schema;
    g_autofree char *name = NULL;

    if (!schema)
        return rfs_fail_null(error, RFS_ERROR_PATH, "these records have no features");
    /* From the right, so that the longest key wins. */
    for (size_t end = strlen(condition); end > 0; end--) {
        for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++) {
            if (!g_str_has_prefix(condition + end, comparisons[i].text))
                continue;
            g_free(name);
            name = g_strndup(condition, end);
            RfsKey *key = rfs_view_find_key(parent, name, NULL);
            if (key)
                return new_where(parent, key, &comparisons[i],
                                 condition + end + strlen(comparisons[i].text), error);
        }
    }
    if (name && !rfs_view_find_key(parent, name, error))
        return NULL;
    return fail_without_comparison(schema, condition, error);
}
