#include "decode/example.h"

#include "base/numbers.h"
#include "decode/leaves.h"
#include "decode/message_tree.h"

/* So few are sorted sooner by insertion than qsort() can set itself up. */
#define FEW_FEATURES 12

void rfs_example_begin(RfsExample *example, RfsBytes payload, RfsPager *pager)
{
    example->payload = payload;
    example->pager = pager;
    example->looks = RFS_LOOKS_WRONG;
    example->problem = NULL;
    example->has_unknown_fields = example->is_tensor = false;
    example->feature_count = example->step_count = example->run_count = 0;
    g_clear_pointer(&example->copies, g_string_chunk_free);
}

void rfs_example_clear(RfsExample *example)
{
    g_clear_pointer(&example->copies, g_string_chunk_free);
    g_clear_pointer(&example->leaves, rfs_leaves_free);
    g_clear_pointer(&example->tree, rfs_message_tree_free);
    g_free(example->features);
    g_free(example->steps);
    g_free(example->runs);
}

RfsBytes rfs_example_keep(RfsExample *example, RfsBytes bytes)
{
    if (!example->pager)
        return bytes;

    g_autoptr(GString) copy = g_string_new(NULL);
    while (bytes.size)
        rfs_put(copy, rfs_pager_take(example->pager, &bytes));
    example->copies = example->copies ? example->copies : g_string_chunk_new(1024);
    return rfs_bytes(g_string_chunk_insert_len(example->copies, copy->str, (gssize)copy->len),
                     copy->len);
}

static inline int compare_keys(const void *first, const void *second)
{
    const RfsFeature *a = first, *b = second;

    if (a->is_sequence != b->is_sequence)
        return rfs_compare(a->is_sequence, b->is_sequence);
    if (a->key.size && b->key.size && *a->key.data != *b->key.data)
        return rfs_compare(*a->key.data, *b->key.data);
    return rfs_bytes_compare(a->key, b->key);
}

static int compare_keys_then_arrival(const void *first, const void *second)
{
    const RfsFeature *a = first, *b = second;
    int order = compare_keys(a, b);
    return order ? order : rfs_compare(a->arrival, b->arrival);
}

static void sort_by_insertion(RfsFeature *features, uint32_t count)
{
    for (uint32_t i = 1, place; i < count; i++) {
        RfsFeature next = features[i];
        for (place = i; place && compare_keys(&features[place - 1], &next) > 0; place--)
            features[place] = features[place - 1];
        features[place] = next;
    }
}

void rfs_example_sort(RfsExample *example)
{
    RfsFeature *features = example->features;
    uint32_t count = example->feature_count, kept = 0;

    if (count <= FEW_FEATURES)
        sort_by_insertion(features, count);
    else
        qsort(features, count, sizeof *features, compare_keys_then_arrival);
    for (uint32_t i = 0; i < count; i++)
        if (i + 1 == count || compare_keys(&features[i], &features[i + 1]) != 0)
            features[kept++] = features[i];
    example->feature_count = kept;
}

const RfsFeature *rfs_example_find(const RfsExample *example, RfsBytes key, bool is_sequence)
{
    RfsFeature wanted = {.key = key, .is_sequence = is_sequence};

    if (!example->feature_count)
        return NULL;
    return bsearch(&wanted, example->features, example->feature_count, sizeof wanted, compare_keys);
}

RfsValues rfs_step_values(const RfsExample *example, const RfsStep *step)
{
    return rfs_values_of(step->kind, step, step + 1, example->runs, example->pager);
}

RfsValues rfs_feature_values(const RfsExample *example, const RfsFeature *feature)
{
    if (!feature || !feature->step_count)
        return (RfsValues){0};
    const RfsStep *first = example->steps + feature->first_step;
    return rfs_values_of(feature->kind, first, first + feature->step_count, example->runs,
                         example->pager);
}

static RfsValue first_by_iterating(const RfsExample *example, const RfsFeature *feature)
{
    RfsValues values = rfs_feature_values(example, feature);
    RfsValue value = {0};

    rfs_values_next(&values, &value);
    return value;
}

RfsValue rfs_feature_first(const RfsExample *example, const RfsFeature *feature)
{
    const RfsStep *step = &example->steps[feature->first_step];
    const RfsRun *run = step->count == feature->count && step->kind == feature->kind
                            ? &example->runs[step->first_run]
                            : NULL;
    RfsParser body = {0};

    if (!run || example->pager || !rfs_run_is_one_field(*run, &body.rest))
        return first_by_iterating(example, feature);
    if (feature->kind == RFS_KIND_BYTES)
        return (RfsValue){body.rest};
    return run->type == RFS_FIELD_INT64 && body.rest.size
               ? (RfsValue){.natural = rfs_take_varint(&body)}
               : first_by_iterating(example, feature);
}

bool rfs_example_first(const RfsExample *example, RfsBytes key, RfsKind kind, RfsValue *value)
{
    RfsValues values = rfs_feature_values(example, rfs_example_find(example, key, false));
    return values.kind == kind && rfs_values_next(&values, value);
}
