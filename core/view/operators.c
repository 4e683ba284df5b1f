#include "view/operators.h"

#include "base/numbers.h"
#include "base/text.h"
#include "view/arithmetic.h"
#include "view/curation.h"
#include "view/grouping.h"
#include "view/hash_cut.h"
#include "view/lookup.h"
#include "view/mixture.h"
#include "view/selection.h"
#include "view/steps.h"
#include "view/where.h"

#include <inttypes.h>

/* An operator gets the text after its word and dash. If that is not of its form it returns NULL,
 * and sets the error only if it has more to say than the form does. */
typedef RfsView *(*Operator)(RfsView *view, const char *text, GError **error);

static bool is_number(const char *text, uint64_t least, uint64_t *value)
{
    return rfs_eat_number(&text, value) && !*text && *value >= least;
}

static bool eat_bound(const char **text, uint64_t count, uint64_t *bound)
{
    if (!rfs_eat_number(text, bound))
        return false;
    if (rfs_eat(text, "pct"))
        *bound = rfs_scale(count, MIN(*bound, 100), 100);
    return true;
}

/* Takes A..B, where either may be left out, or else a lone A, which stands for A..A+1. */
static bool eat_range(const char **text, uint64_t count, RfsRange *range, bool *is_lone)
{
    *range = (RfsRange){0, count};
    bool has_start = eat_bound(text, count, &range->start);

    *is_lone = !rfs_eat(text, "..");
    if (*is_lone)
        range->end = range->start + 1;
    else if (g_ascii_isdigit(**text))
        return eat_bound(text, count, &range->end);
    return has_start || !*is_lone;
}

static RfsRange clamp(RfsRange range, uint64_t count)
{
    uint64_t start = MIN(range.start, count);
    return (RfsRange){start, CLAMP(range.end, start, count)};
}

static RfsView *slice(RfsView *view, uint64_t start, uint64_t end)
{
    RfsRange range = clamp((RfsRange){start, end}, view->count);
    return rfs_view_new_slice(view, range.start, 1, range.end - range.start);
}

static RfsView *fail_too_many(GError **error)
{
    return rfs_fail_null(error, RFS_ERROR_LIMIT, "past the limit of 2^36 records in a view");
}

static RfsView *apply_take(RfsView *view, const char *text, GError **error)
{
    uint64_t count;
    return is_number(text, 1, &count) ? slice(view, 0, count) : NULL;
}

static RfsView *apply_skip(RfsView *view, const char *text, GError **error)
{
    uint64_t count;
    return is_number(text, 0, &count) ? slice(view, count, UINT64_MAX) : NULL;
}

static RfsView *apply_range(RfsView *view, const char *text, GError **error)
{
    RfsRange range;
    bool is_lone;

    if (!eat_range(&text, view->count, &range, &is_lone) || is_lone || *text)
        return NULL;
    return slice(view, range.start, range.end);
}

static RfsView *apply_step(RfsView *view, const char *text, GError **error)
{
    uint64_t step;

    if (!is_number(text, 1, &step))
        return NULL;
    return rfs_view_new_slice(view, 0, step, rfs_divide_up(view->count, step));
}

static RfsView *apply_pick(RfsView *view, const char *text, GError **error)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(RfsRange));
    uint64_t count = view->count, total = 0;

    do {
        RfsRange range;
        bool is_lone;

        if (!eat_range(&text, count, &range, &is_lone))
            return NULL;
        if (range.start > count || range.end > count)
            return rfs_fail_null(error, RFS_ERROR_PATH, "the view has only %" PRIu64 " records",
                                 count);
        if (range.start > range.end)
            return rfs_fail_null(error, RFS_ERROR_PATH, "a range runs backwards");
        if ((total += range.end - range.start) > RFS_MAX_VIEW_RECORDS)
            return fail_too_many(error);
        g_array_append_val(ranges, range);
    } while (rfs_eat(&text, ","));
    return *text ? NULL : rfs_view_new_pick(view, (RfsRange *)ranges->data, ranges->len);
}

static RfsView *apply_repeat(RfsView *view, const char *text, GError **error)
{
    uint64_t times;

    if (!is_number(text, 1, &times))
        return NULL;
    if (view->count > RFS_MAX_VIEW_RECORDS / times)
        return fail_too_many(error);
    return rfs_view_new_repeat(view, times);
}

static RfsView *apply_shuffle(RfsView *view, const char *text, GError **error)
{
    uint64_t seed;
    return is_number(text, 0, &seed) ? rfs_view_new_shuffle(view, seed) : NULL;
}

static RfsView *apply_part(RfsView *view, const char *text, GError **error)
{
    uint64_t count = view->count, rank, ranks;

    if (!rfs_eat_number(&text, &rank) || !rfs_eat(&text, "-of-") ||
        !rfs_eat_number(&text, &ranks) || rank >= ranks)
        return NULL;

    uint64_t start = rfs_scale(count, rank, ranks), end = rfs_scale(count, rank + 1, ranks);
    if (rfs_eat(&text, "-drop"))
        end = start + count / ranks;
    else if (rfs_eat(&text, "-pad"))
        end = start + rfs_divide_up(count, ranks);
    return *text ? NULL : slice(view, start, end);
}

static RfsView *apply_rest(RfsView *view, const char *text, GError **error)
{
    uint64_t ranks, done;

    if (!rfs_eat_number(&text, &ranks) || !ranks || !rfs_eat(&text, "-after-") ||
        !is_number(text, 0, &done))
        return NULL;
    return rfs_view_new_rest(view, ranks, done);
}

static RfsView *apply_shard(RfsView *view, const char *text, GError **error)
{
    unsigned count = view->collection->shards->len;
    RfsRange range;
    bool is_lone;

    if (!eat_range(&text, count, &range, &is_lone) || *text)
        return NULL;
    if (is_lone && range.start >= count)
        return rfs_fail_null(error, RFS_ERROR_PATH, "the last shard is number %u", count - 1);
    return rfs_view_new_shards(view, clamp(range, count));
}

static RfsView *apply_group(RfsView *view, const char *text, GError **error)
{
    uint64_t size, block_size = 0, seed;

    if (!rfs_eat_number(&text, &size) || !size)
        return NULL;
    if (!*text)
        return rfs_view_new_group(view, size, NULL);
    if (rfs_eat(&text, "-of-") && (!rfs_eat_number(&text, &block_size) || !block_size))
        return NULL;
    if (!rfs_eat(&text, "-seed-") || !is_number(text, 0, &seed))
        return NULL;
    return block_size ? rfs_view_new_block_group(view, size, block_size, seed)
                      : rfs_view_new_group(view, size, &seed);
}

static RfsView *apply_intact(RfsView *view, const char *text, GError **error)
{
    return *text ? NULL : rfs_view_new_intact(view);
}

static RfsView *narrow(RfsView *view, const char *text, bool are_kept, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();

    for (char **name = names; *name; name++) {
        RfsKey *key = rfs_view_find_key(view, *name, error);
        if (!key)
            return NULL;
        g_ptr_array_add(keys, key);
    }

    const RfsKeySet *kept =
        keys->len ? rfs_key_set_narrow(view->collection->schema, view->kept, keys, are_kept, error)
                  : NULL;
    return kept ? rfs_view_new_narrowed(view, kept) : NULL;
}

static RfsView *apply_keep(RfsView *view, const char *text, GError **error)
{
    return narrow(view, text, true, error);
}

static RfsView *apply_drop(RfsView *view, const char *text, GError **error)
{
    return narrow(view, text, false, error);
}

typedef struct {
    const char *prefix;
    Operator apply;
    const char *form;
    const char *rule;
    RfsOperand operand;
    bool chooses_by_value;
} Row;

static const Row operators[] = {
    {"take-", apply_take, "take-N", " with N at least 1"},
    {"skip-", apply_skip, "skip-N", ""},
    {"range-", apply_range, "range-A..B", ", where each is a position, 90pct, or left out"},
    {"step-", apply_step, "step-N", " with N at least 1"},
    {"pick-", apply_pick, "pick-3,17,100..200", ""},
    {"repeat-", apply_repeat, "repeat-N", " with N at least 1"},
    {"shuffle-", apply_shuffle, "shuffle-SEED", " with a whole number below 2^64"},
    {"part-", apply_part, "part-R-of-N", " with R below N, then -drop, -pad or nothing"},
    {"rest-of-", apply_rest, "rest-of-N-after-D", " with N at least 1"},
    {"shard-", apply_shard, "shard-I", " or shard-A..B"},
    {"split-", rfs_apply_split, "split-NAME", "", RFS_OPERAND_SPLIT},
    {"group-", apply_group, "group-K",
     ", group-K-seed-S or group-K-of-B-seed-S, with K and B at least 1"},
    {"where-", rfs_view_new_where, "where-KEY-OP-VALUE", "", RFS_OPERAND_CONDITION, true},
    {"intact", apply_intact, "intact", "", RFS_OPERAND_NONE},
    {"keep-", apply_keep, "keep-KEY,...", "", RFS_OPERAND_KEYS},
    {"drop-", apply_drop, "drop-KEY,...", "", RFS_OPERAND_KEYS},
    {"has-", rfs_apply_has, "has-KEY", "", RFS_OPERAND_KEY, true},
    {"lacks-", rfs_apply_lacks, "lacks-KEY", "", RFS_OPERAND_KEY, true},
    {"by-", rfs_apply_by, "by-KEY/VALUE", "", RFS_OPERAND_KEY, true},
    {"unique-", rfs_apply_unique, "unique-KEY", "", RFS_OPERAND_KEY},
    {"sort-", rfs_apply_sort, "sort-KEY", " or sort-KEY-desc", RFS_OPERAND_KEY, true},
    {"stratify-", rfs_apply_stratify, "stratify-KEY", "", RFS_OPERAND_KEY},
    {"balance-", rfs_apply_balance, "balance-KEY", "", RFS_OPERAND_KEY, true},
    {"hash-", rfs_apply_hash, "hash-KEY-Apct..Bpct", ", where KEY- and either end can be left out",
     RFS_OPERAND_KEY, true},
    {"steps", rfs_apply_steps, "steps", "", RFS_OPERAND_NONE},
    {"window-", rfs_apply_window, "window-N", "[-shift-S][-pad] with N and S at least 1"},
    {"concat-", rfs_apply_concat, "concat-A,B", " with splits or --view names",
     RFS_OPERAND_MEMBERS},
    {"mix-", rfs_apply_mix, "mix-A.7,B.3", " with splits or --view names, and their weights",
     RFS_OPERAND_MEMBERS},
};

static const Row *row_for(const char *name)
{
    size_t size = 0;

    while (g_ascii_isalpha(name[size]))
        size++;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (strcspn(operators[i].prefix, "-") == size && !strncmp(name, operators[i].prefix, size))
            return &operators[i];
    return NULL;
}

bool rfs_is_operator(const char *name)
{
    return row_for(name);
}

RfsView *rfs_view_apply(RfsView *view, const char *name, GError **error)
{
    const Row *row = row_for(name);
    g_autoptr(GError) cause = NULL;
    uint64_t count;

    if (view->operator_count == RFS_MAX_OPERATORS)
        return rfs_fail_null(error, RFS_ERROR_LIMIT, "past the limit of 64 operators in a path");
    if (!rfs_view_count(view, &count, error))
        return NULL;

    RfsView *result = rfs_eat(&name, row->prefix) ? row->apply(view, name, &cause) : NULL;
    if (result && row->chooses_by_value && !rfs_view_check_choosable(view, &cause))
        g_clear_pointer(&result, rfs_view_unref);
    if (result)
        result->operator_count++;
    else if (cause && (cause->code != RFS_ERROR_PATH || row->operand == RFS_OPERAND_NONE ||
                       g_str_has_suffix(cause->message, "?")))
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (!cause && g_regex_match_simple("(^|[^0-9])0[0-9]", name, G_REGEX_RAW, 0))
        g_set_error(error, RFS_ERROR, RFS_ERROR_PATH, "expected %s%s, and no leading zeros",
                    row->form, row->rule);
    else
        g_set_error(error, RFS_ERROR, RFS_ERROR_PATH, "%s%sexpected %s%s",
                    cause ? cause->message : "", cause ? "; " : "", row->form, row->rule);
    return result;
}

const char *rfs_operator_prefix(size_t index, RfsOperand *operand)
{
    if (index >= G_N_ELEMENTS(operators))
        return NULL;
    *operand = operators[index].operand;
    return operators[index].prefix;
}
