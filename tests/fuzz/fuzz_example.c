/* The Example walker: counts agree with iteration, cells read back, and the JSON is valid. */
#include "fuzz/target.h"

#include "present/value_text.h"
#include "syntax/json_string.h"

#include <jansson.h>

static uint32_t count_values(RfsValues values)
{
    uint32_t count = 0;

    for (RfsValue value; rfs_values_next(&values, &value);)
        count++;
    return count;
}

static void check_feature(const RfsExample *example, const RfsFeature *feature)
{
    g_autoptr(GString) text = g_string_new(NULL);
    RfsFeatureCell cell;

    g_assert_true(rfs_example_find(example, feature->key, feature->is_sequence) == feature);
    g_assert_cmpuint(count_values(rfs_feature_values(example, feature)), ==, feature->count);
    rfs_put_feature_cell(text, example, feature);
    g_assert_true(rfs_feature_cell_parse(&cell, rfs_bytes_of_string(text), example->payload.size));
    g_assert_cmpuint(cell.count, ==, feature->count);
    g_assert_true(!cell.list.size ||
                  count_values(rfs_list_values(cell.kind, cell.list)) == cell.count);

    rfs_put_json_string(g_string_assign(text, "["), feature->key);
    for (uint32_t i = 0; i < feature->step_count; i++)
        rfs_put_json_step(&(RfsSpool){g_string_append_c(text, ',')}, example,
                          &example->steps[feature->first_step + i],
                          (RfsJsonStyle){.as_list = true});
    json_t *parsed = json_loads(g_string_append_c(text, ']')->str, JSON_ALLOW_NUL, NULL);
    g_assert_cmpuint(json_array_size(parsed), ==, 1 + feature->step_count);
    json_decref(parsed);
}

static bool fetch(void *payload, uint64_t offset, size_t size, uint8_t *target, GError **error)
{
    memcpy(target, ((GString *)payload)->str + offset, size);
    return true;
}

static void put_all(GString *out, const RfsExample *example)
{
    for (const RfsFeature *feature = example->features;
         feature != example->features + example->feature_count; feature++) {
        rfs_put_sized(out, feature->key);
        rfs_put_feature_cell(out, example, feature);
        for (uint32_t i = 0; i < feature->step_count; i++)
            rfs_put_json_step(&(RfsSpool){out}, example, &example->steps[feature->first_step + i],
                              (RfsJsonStyle){.as_list = true});
    }
}

/* Behind an unknown field that puts the seam of two pieces somewhere inside it, a payload gives the
 * same whether it is paged or not. */
static void check_paged(RfsBytes payload, size_t seam)
{
    static const uint8_t zeros[RFS_PAGER_PAGE];
    g_autoptr(GString) whole = g_string_new(NULL), held = g_string_new(NULL),
                       paged = g_string_new(NULL);
    g_auto(RfsExample) example = {0};
    RfsCache *cache = rfs_cache_new(RFS_MIB);

    put_field(whole, 3, rfs_bytes(zeros, sizeof zeros - 4 - seam));
    rfs_put(whole, payload);
    rfs_decode(&rfs_example_decoder, &example, rfs_bytes_of_string(whole), NULL);
    if (example.feature_count)
        put_all(held, &example);

    RfsPager *pager = rfs_pager_new(cache, whole->len, fetch, whole, NULL);
    rfs_decode(&rfs_example_decoder, &example, (RfsBytes){0}, pager);
    if (example.feature_count)
        put_all(paged, &example);
    g_assert_true(g_string_equal(held, paged));
    rfs_pager_free(pager);
    rfs_cache_free(cache);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) built = follow_recipe(rfs_bytes(data, size), nest_in_fields);
    g_autoptr(GBytes) exact = g_bytes_new(built->str, built->len); /* so that an overrun shows */
    RfsBytes payloads[] = {rfs_bytes(data, size),
                           rfs_bytes(g_bytes_get_data(exact, NULL), built->len)};
    g_auto(RfsExample) example = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(payloads); i++) {
        rfs_decode(&rfs_example_decoder, &example, payloads[i], NULL);
        for (uint32_t j = 0; j < example.feature_count; j++)
            check_feature(&example, &example.features[j]);
        if (example.feature_count)
            check_paged(payloads[i], size * 7 % MIN(payloads[i].size, 1000));
    }
    return 0;
}
