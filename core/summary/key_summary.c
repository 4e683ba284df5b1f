#include "summary/key_summary.h"

#include "base/bytes_table.h"
#include "base/text.h"
#include "parquet/leaf_columns.h"
#include "present/value_text.h"
#include "syntax/json_layout.h"

#include <math.h>

#define MAX_DISTINCT 1000
#define MAX_COUNTED_TEXT (4 * RFS_KIB)
#define TABLE_OVERHEAD 48 /* for each entry */

typedef struct {
    RfsBytes value;
    uint64_t count;
} Count;

void rfs_key_summary_clear(RfsKeySummary *summary)
{
    g_clear_pointer(&summary->counts, g_hash_table_unref);
    summary->counts_size = 0;
}

static bool has_counts(const RfsSchema *schema, const RfsKey *key)
{
    RfsKind kind = rfs_key_kind(key);
    return kind == RFS_KIND_INT64 || kind == RFS_KIND_UINT64 ||
           (kind == RFS_KIND_BYTES && (key->stats.is_string || rfs_key_is_text(schema, key)));
}

static uint64_t counts_size_of(uint64_t distinct, uint64_t longest)
{
    return MIN(distinct, MAX_DISTINCT) * (sizeof(Count) + longest + TABLE_OVERHEAD);
}

uint64_t rfs_key_summary_peak(const RfsKeySummary *summary, const RfsKey *key)
{
    long double span = summary->most.exact - summary->least.exact + 1;
    bool is_narrow = rfs_key_kind(key) != RFS_KIND_BYTES && span < (long double)summary->counted;

    return counts_size_of(is_narrow ? (uint64_t)span : summary->counted, summary->longest);
}

uint64_t rfs_key_summary_limit(const RfsSchema *schema, const RfsKey *key)
{
    return counts_size_of(has_counts(schema, key) ? MAX_DISTINCT : 0,
                          rfs_key_kind(key) == RFS_KIND_BYTES ? MAX_COUNTED_TEXT : sizeof(int64_t));
}

static void count_value(RfsKeySummary *summary, RfsBytes value, uint64_t copies)
{
    summary->counted++;
    summary->longest = MAX(summary->longest, MIN(value.size, MAX_COUNTED_TEXT));
    if (summary->only_measures)
        return;
    summary->counts = summary->counts ? summary->counts : rfs_bytes_table_new(g_free);

    Count *count =
        value.size > MAX_COUNTED_TEXT ? NULL : g_hash_table_lookup(summary->counts, &value);
    if (!count &&
        (value.size > MAX_COUNTED_TEXT || g_hash_table_size(summary->counts) == MAX_DISTINCT)) {
        summary->has_too_many = true;
        rfs_key_summary_clear(summary);
        return;
    }
    if (!count) {
        count = g_malloc(sizeof *count + value.size);
        *count = (Count){rfs_bytes(memcpy(count + 1, value.data, value.size), value.size)};
        g_hash_table_add(summary->counts, count);
        summary->counts_size += counts_size_of(1, value.size);
    }
    count->count += copies;
}

static void add_number(RfsKeySummary *summary, RfsKind kind, const RfsValue *value, uint64_t copies)
{
    long double exact = kind == RFS_KIND_INT64    ? (long double)value->integer
                        : kind == RFS_KIND_UINT64 ? (long double)value->natural
                        : kind == RFS_KIND_FLOAT  ? (long double)value->real
                                                  : (long double)value->precise;

    if (isnan(exact)) {
        summary->nans += copies;
        return;
    }
    if (!summary->numbers || exact < summary->least.exact)
        summary->least = (RfsExtreme){kind, {.natural = value->natural}, exact};
    if (!summary->numbers || exact > summary->most.exact)
        summary->most = (RfsExtreme){kind, {.natural = value->natural}, exact};
    summary->numbers += copies;
    summary->sum += exact * (long double)copies;
}

static bool is_counted(const RfsSchema *schema, const RfsKey *key, const RfsStep *step)
{
    return step->kind == rfs_key_kind(key) && has_counts(schema, key);
}

static void add_step(RfsKeySummary *summary, uint64_t count, bool is_counted, uint64_t copies)
{
    summary->values += count * copies;
    summary->has_too_many |= count && !is_counted;
}

static void add_value(RfsKeySummary *summary, RfsKind kind, const RfsValue *value, uint64_t copies)
{
    if (kind != RFS_KIND_BYTES)
        add_number(summary, kind, value, copies);
    /* Of a key that is declared as a string, only its values can show that it is no text. */
    if (kind == RFS_KIND_BYTES && !summary->has_too_many && value->bytes.size <= MAX_COUNTED_TEXT &&
        !rfs_is_text(value->bytes)) {
        summary->has_too_many = true;
        rfs_key_summary_clear(summary);
    }
    if (!summary->has_too_many)
        count_value(summary, rfs_label_of(kind, value), copies);
}

void rfs_key_summary_add(RfsKeySummary *summary, const RfsSchema *schema, const RfsKey *key,
                         const RfsExample *example, const RfsFeature *feature, uint64_t copies)
{
    summary->records += copies;
    for (uint32_t i = 0; i < feature->step_count; i++) {
        const RfsStep *step = &example->steps[feature->first_step + i];
        RfsValues values = rfs_step_values(example, step);

        add_step(summary, step->count, is_counted(schema, key, step), copies);
        if (step->kind == RFS_KIND_BYTES && summary->has_too_many)
            continue;
        for (RfsValue value; rfs_values_next(&values, &value);)
            add_value(summary, step->kind, &value, copies);
    }
}

static void put_value(GString *out, RfsKind kind, const RfsValue *value)
{
    if (kind == RFS_KIND_BYTES)
        rfs_put_sized(out,
                      rfs_bytes(value->bytes.data, MIN(value->bytes.size, MAX_COUNTED_TEXT + 1)));
    else
        rfs_put64(out, value->natural);
}

void rfs_put_feature_values(GString *out, const RfsSchema *schema, const RfsKey *key,
                            const RfsExample *example, const RfsFeature *feature)
{
    rfs_put_varint(out, feature->step_count);
    for (uint32_t i = 0; i < feature->step_count; i++) {
        const RfsStep *step = &example->steps[feature->first_step + i];
        bool is_listed = is_counted(schema, key, step);

        rfs_put_varint(out, step->kind << 1 | is_listed);
        rfs_put_varint(out, step->count);
        if (step->kind == RFS_KIND_BYTES && !is_listed)
            continue;
        if (feature->step_count == 1 && step->count == 1) {
            RfsValue value = rfs_feature_first(example, feature);
            put_value(out, step->kind, &value);
            continue;
        }

        RfsValues values = rfs_step_values(example, step);
        for (RfsValue value; rfs_values_next(&values, &value);)
            put_value(out, step->kind, &value);
    }
}

void rfs_key_summary_take(RfsKeySummary *summary, RfsParser *values, uint64_t copies)
{
    summary->records += copies;
    for (uint64_t steps = rfs_take_varint(values); steps; steps--) {
        uint64_t tag = rfs_take_varint(values), count = rfs_take_varint(values);
        RfsKind kind = (RfsKind)(tag >> 1);

        add_step(summary, count, tag & 1, copies);
        for (; count && (kind != RFS_KIND_BYTES || tag & 1); count--) {
            RfsValue value;
            if (kind == RFS_KIND_BYTES)
                value.bytes = rfs_take_sized(values);
            else
                value.natural = rfs_load64(rfs_take(values, 8).data);
            add_value(summary, kind, &value, copies);
        }
    }
}

static void put_number(GString *out, const char *name, RfsKind kind, RfsValue value,
                       const RfsSchema *schema)
{
    rfs_json_member(out, RFS_JSON_INLINE, name, kind ? "" : "null");
    if (kind)
        rfs_put_json_value(&(RfsSpool){out}, NULL, kind, value,
                           (RfsJsonStyle){.nan_as_null = schema->nan_as_null});
}

static RfsValue value_of(RfsKind kind, const Count *count)
{
    return kind == RFS_KIND_BYTES ? (RfsValue){count->value}
                                  : (RfsValue){.natural = rfs_load64(count->value.data)};
}

static int compare_counts(const void *first, const void *second, void *data)
{
    RfsKind kind = GPOINTER_TO_UINT(data);
    RfsValue a = value_of(kind, *(Count *const *)first),
             b = value_of(kind, *(Count *const *)second);

    return rfs_value_compare(kind, &a, &b);
}

static void put_counts(GString *out, GHashTable *table, RfsKind kind)
{
    g_autoptr(GPtrArray) counts = g_ptr_array_new();

    if (table)
        rfs_bytes_table_list(table, counts);
    g_ptr_array_sort_with_data(counts, compare_counts, GUINT_TO_POINTER(kind));
    rfs_json_member(out, RFS_JSON_INLINE, "counts", "{");
    for (unsigned i = 0; i < counts->len; i++) {
        const Count *count = counts->pdata[i];

        rfs_put_text(out, i ? ", \"" : "\"");
        if (kind == RFS_KIND_BYTES)
            rfs_put_json_characters(out, count->value);
        else
            rfs_put_number(out, kind, value_of(kind, count));
        rfs_put_decimal(g_string_append(out, "\": "), count->count, 0);
    }
    rfs_put_text(out, "}");
}

void rfs_put_key_summary(GString *out, const RfsKeySummary *summary, const RfsSchema *schema,
                         const RfsKey *key)
{
    rfs_put_text(out, "{");
    rfs_json_count_member(out, RFS_JSON_INLINE, "records", summary->records);
    rfs_json_count_member(out, RFS_JSON_INLINE, "values", summary->values);
    if ((key->stats.kinds | key->stats.step_kinds) >> RFS_KIND_FLOAT) {
        RfsValue mean = {.precise = (double)(summary->sum / (long double)MAX(summary->numbers, 1))};

        put_number(out, "min", summary->least.kind, summary->least.value, schema);
        put_number(out, "max", summary->most.kind, summary->most.value, schema);
        put_number(out, "mean", summary->numbers ? RFS_KIND_DOUBLE : RFS_KIND_NONE, mean, schema);
        rfs_json_count_member(out, RFS_JSON_INLINE, "nan", summary->nans);
    }
    if (has_counts(schema, key) && !summary->has_too_many)
        put_counts(out, summary->counts, rfs_key_kind(key));
    rfs_put_text(out, "}");
}
