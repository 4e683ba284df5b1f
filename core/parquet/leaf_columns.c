#include "parquet/leaf_columns.h"

#define MIN_SPLICE 256

static unsigned kinds_of(const RfsKey *key)
{
    unsigned kinds = (key->stats.kinds | key->stats.step_kinds) & ~(1U << RFS_KIND_NONE);
    return kinds ? kinds : 1U << RFS_KIND_BYTES;
}

static uint8_t depth_of(const RfsKey *key)
{
    return key->stats.is_sequence ? 2 : key->is_list;
}

bool rfs_key_is_image_column(const RfsSchema *schema, const RfsKey *key)
{
    return key == schema->image && !schema->picture && !depth_of(key);
}

bool rfs_key_is_text(const RfsSchema *schema, const RfsKey *key)
{
    return schema->has_whole_stats && !key->stats.values.has_binary &&
           !rfs_key_is_image_column(schema, key);
}

unsigned rfs_leaves_of_key(const RfsSchema *schema, const RfsKey *key,
                           RfsLeaf leaves[RFS_KIND_COUNT])
{
    unsigned kinds = kinds_of(key), count = 0;
    bool has_path = rfs_key_is_image_column(schema, key),
         is_struct = has_path || kinds & (kinds - 1);

    for (; kinds; kinds &= kinds - 1)
        leaves[count++] = (RfsLeaf){key, (RfsKind)__builtin_ctz(kinds), depth_of(key), is_struct,
                                    rfs_key_is_text(schema, key)};
    if (has_path)
        leaves[count++] = (RfsLeaf){key, RFS_KIND_NONE, 0, true};
    return count;
}

static RfsValues values_of(const RfsLeaf *leaf, const RfsExample *example,
                           const RfsFeature *feature)
{
    const RfsStep *first = example->steps + feature->first_step;
    return rfs_values_of(leaf->kind, first, first + feature->step_count, example->runs,
                         example->pager);
}

static void put_range(GString *out, RfsSegments *segments, const RfsExample *example,
                      RfsBytes range)
{
    if (segments && range.size >= MIN_SPLICE)
        rfs_segments_splice_payload(segments, example->payload, range);
    else
        while (range.size)
            rfs_put(out, rfs_pager_take(example->pager, &range));
}

static void put_value(GString *out, RfsSegments *segments, const RfsExample *example, RfsKind kind,
                      RfsValue value)
{
    if (kind == RFS_KIND_BYTES) {
        rfs_put32(out, (uint32_t)value.bytes.size);
        put_range(out, segments, example, value.bytes);
    } else {
        rfs_put64(out, value.natural);
    }
}

static bool has_lone_value(const RfsLeaf *leaf, const RfsFeature *feature)
{
    return feature->count == 1 && feature->kind == leaf->kind;
}

void rfs_put_leaf_values(GString *out, RfsSegments *segments, const RfsLeaf *leaf,
                         const RfsExample *example, const RfsFeature *feature)
{
    bool is_real = leaf->kind == RFS_KIND_FLOAT || leaf->kind == RFS_KIND_DOUBLE;

    if (!leaf->kind || !feature->step_count)
        return;
    if (!is_real && has_lone_value(leaf, feature)) {
        put_value(out, segments, example, leaf->kind, rfs_feature_first(example, feature));
        return;
    }

    RfsValues values = values_of(leaf, example, feature);
    RfsValue value;
    while (is_real ? (value.bytes = rfs_values_take_packed(&values)).size > 0
                   : rfs_values_next(&values, &value)) {
        if (is_real)
            put_range(out, segments, example, value.bytes);
        else
            put_value(out, segments, example, leaf->kind, value);
        if (segments)
            rfs_spool_drain(&segments->spool);
    }
}

uint64_t rfs_leaf_values_size(const RfsLeaf *leaf, const RfsExample *example,
                              const RfsFeature *feature)
{
    unsigned each = leaf->kind == RFS_KIND_BYTES || leaf->kind == RFS_KIND_FLOAT ? 4 : 8;
    uint64_t size = 0;

    for (uint32_t i = 0; i < feature->step_count; i++) {
        const RfsStep *step = &example->steps[feature->first_step + i];
        size += step->kind == leaf->kind ? (uint64_t)each * step->count : 0;
    }
    if (leaf->kind != RFS_KIND_BYTES || !size)
        return size;
    if (has_lone_value(leaf, feature))
        return size + rfs_feature_first(example, feature).bytes.size;

    RfsValues values = values_of(leaf, example, feature);
    for (RfsValue value; rfs_values_next(&values, &value);)
        size += value.bytes.size;
    return size;
}
