#include "parquet/row_outline.h"

#include "decode/leaves.h"

#define LEAF_BITS 3
#define HEAD_SIZE 4
#define MIN_HELD 16
#define MAX_HELD 256

/* How many bytes of one leaf's values an outline holds. All of them come to under an eighth of the
 * data. */
static uint64_t allowance_of(const RfsCollection *collection)
{
    uint64_t share =
        rfs_collection_frame_size(collection) / 8 / MAX(collection->schema->key_count, 1);
    return share < MIN_HELD   ? 0
           : share < MAX_HELD ? (uint64_t)1 << (g_bit_storage(share) - 1)
                              : MAX_HELD;
}

bool rfs_outlines_hold_values(const RfsCollection *collection)
{
    return allowance_of(collection);
}

void rfs_put_outline_recipe(GString *out, const RfsView *view)
{
    const RfsSchema *schema = view->collection->schema;
    RfsLeaf leaves[RFS_KIND_COUNT];

    rfs_put_varint(out, allowance_of(view->collection));
    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++) {
        unsigned count = rfs_leaves_of_key(schema, key, leaves);
        rfs_put_varint(out, count);
        for (unsigned i = 0; i < count; i++)
            rfs_put_varint(out, leaves[i].kind);
    }
}

static uint64_t length_of(const RfsLeaf *leaf, const RfsStep *step)
{
    return leaf->kind && step->kind == leaf->kind && (leaf->depth || step->count) ? step->count + 1
                                                                                  : 0;
}

static void put_runs_of_slots(GString *out, RfsSlots slots, uint32_t count)
{
    g_autoptr(GString) runs = g_string_new(NULL);
    uint32_t done = 0;

    rfs_put_varint(runs, 1);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && slots.indexes[end] - slots.indexes[first] == end - first)
            end++;
        rfs_put_varint(runs, slots.indexes[first] - done);
        rfs_put_varint(runs, end - first);
        done = slots.indexes[end - 1] + 1;
    }
    rfs_put_varint(runs, slots.count - done);
    rfs_put_sized(out, rfs_bytes_of_string(runs));
}

static void put_lengths(GString *out, const RfsLeaf *leaf, const RfsExample *example,
                        const RfsFeature *feature)
{
    const RfsStep *steps = example->steps + feature->first_step;
    uint32_t count = feature->step_count;
    RfsSlots slots = rfs_feature_slots(example, feature);

    if (slots.count && leaf->depth == 1 && leaf->kind == feature->kind) {
        put_runs_of_slots(out, slots, feature->count);
        return;
    }
    if (leaf->depth < 2) {
        size_t start = out->len;
        rfs_extend(out, 1);
        rfs_put_varint(out, length_of(leaf, steps));
        out->str[start] = (char)(out->len - start - 1);
        return;
    }

    g_autoptr(GString) pairs = g_string_new(NULL);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && length_of(leaf, &steps[end]) == length_of(leaf, &steps[first]))
            end++;
        rfs_put_varint(pairs, length_of(leaf, &steps[first]));
        rfs_put_varint(pairs, end - first);
    }
    rfs_put_sized(out, rfs_bytes_of_string(pairs));
}

/* As in JSON, a feature with no kind is null, and so is a scalar with no value. */
static bool is_null(const RfsKey *key, const RfsFeature *feature)
{
    return !feature->is_sequence && (!feature->kind || (!key->is_list && !feature->count));
}

void rfs_put_outline(GString *out, const RfsView *view, const RfsExample *example)
{
    const RfsSchema *schema = view->collection->schema;
    uint64_t allowance = allowance_of(view->collection), size = 0;
    size_t start = out->len;
    const RfsKey *key = NULL;
    bool needs_record = false;
    RfsLeaf leaves[RFS_KIND_COUNT];

    if (schema->decoder->message && example->looks != RFS_LOOKS_RIGHT)
        return;
    rfs_extend(out, HEAD_SIZE);
    for (uint32_t i = 0; i < example->feature_count; i++) {
        const RfsFeature *feature = &example->features[i];

        key = rfs_schema_key_after(schema, key, feature);
        if (!rfs_view_shows(view, key) || is_null(key, feature))
            continue;
        for (unsigned j = 0, count = rfs_leaves_of_key(schema, key, leaves); j < count; j++) {
            uint64_t values_size = rfs_leaf_values_size(&leaves[j], example, feature);
            bool has_values = values_size <= allowance;

            rfs_put_varint(out, (uint64_t)(key - schema->keys) << LEAF_BITS | j);
            put_lengths(out, &leaves[j], example, feature);
            rfs_put_varint(out, values_size << 1 | has_values);
            if (has_values)
                rfs_put_leaf_values(out, NULL, &leaves[j], example, feature);
            size += values_size + 4 * (uint64_t)feature->step_count;
            needs_record |= !has_values;
        }
    }
    rfs_store32((uint8_t *)out->str + start, (uint32_t)MIN(size, INT32_MAX) << 1 | needs_record);
}

RfsOutline rfs_outline_parse(RfsBytes cell)
{
    RfsOutline outline = {{cell}};
    uint32_t head =
        cell.size && rfs_take(&outline.parts, HEAD_SIZE).size ? rfs_load32(cell.data) : 0;

    outline.size = head >> 1;
    outline.needs_record = head & 1;
    return outline;
}

bool rfs_outline_next(RfsOutline *outline, RfsOutlinePart *part)
{
    RfsParser *parts = &outline->parts;

    if (!parts->rest.size)
        return false;

    uint64_t id = rfs_take_up_to(parts, UINT32_MAX);
    part->key = (uint32_t)(id >> LEAF_BITS);
    part->leaf = id & ((1U << LEAF_BITS) - 1);
    part->lengths = rfs_take_sized(parts);

    uint64_t size = rfs_take_up_to(parts, 32 * RFS_MAX_RECORD_SIZE);
    part->values_size = size >> 1;
    part->has_values = size & 1;
    part->values = rfs_take(parts, part->has_values ? part->values_size : 0);
    return !parts->failed;
}
