#include "column/label_set.h"

#include "base/bytes_table.h"
#include "base/limits.h"

#define MAX_LABEL_SIZE (64 * RFS_KIB)
#define MAX_LABEL_BYTES (8 * RFS_MIB)

struct RfsLabelSet {
    GHashTable *values; /* a set of RfsBytes */
    size_t bytes;
    bool has_too_many;
};

RfsLabelSet *rfs_label_set_new(void)
{
    RfsLabelSet *labels = g_new0(RfsLabelSet, 1);

    labels->values = rfs_bytes_table_new(g_free);
    return labels;
}

void rfs_label_set_free(RfsLabelSet *labels)
{
    g_hash_table_unref(labels->values);
    g_free(labels);
}

void rfs_label_set_insert(RfsLabelSet *labels, RfsBytes label)
{
    if (labels->has_too_many || g_hash_table_contains(labels->values, &label))
        return;
    if (g_hash_table_size(labels->values) == RFS_MAX_CLASSES || label.size > MAX_LABEL_SIZE ||
        (labels->bytes += label.size) > MAX_LABEL_BYTES) {
        labels->has_too_many = true;
        g_hash_table_remove_all(labels->values);
        return;
    }

    RfsBytes *copy = g_malloc(sizeof *copy + label.size);
    *copy = rfs_bytes(memcpy(copy + 1, label.data, label.size), label.size);
    g_hash_table_add(labels->values, copy);
}

bool rfs_label_set_has(const RfsLabelSet *labels, RfsBytes label)
{
    return g_hash_table_contains(labels->values, &label);
}

static bool find_label(const RfsExample *example, const RfsFeature *feature, RfsValue *value)
{
    if (!feature || feature->count != 1 ||
        (feature->kind != RFS_KIND_BYTES && feature->kind != RFS_KIND_INT64))
        return false;
    *value = rfs_feature_first(example, feature);
    return feature->kind == RFS_KIND_BYTES || value->integer >= 0;
}

void rfs_label_set_add(RfsLabelSet *labels, const RfsExample *example, const RfsFeature *feature)
{
    RfsValue value;

    if (find_label(example, feature, &value))
        rfs_label_set_insert(labels, rfs_label_of(feature->kind, &value));
}

void rfs_put_label(GString *out, const RfsExample *example, const RfsFeature *feature)
{
    RfsValue value;
    bool has_label = find_label(example, feature, &value);

    rfs_put_varint(out, has_label);
    if (has_label) {
        RfsBytes label = rfs_label_of(feature->kind, &value);
        rfs_put_sized(out, rfs_bytes(label.data, MIN(label.size, MAX_LABEL_SIZE + 1)));
    }
}

void rfs_label_set_take(RfsLabelSet *labels, RfsParser *parser)
{
    if (rfs_take_varint(parser))
        rfs_label_set_insert(labels, rfs_take_sized(parser));
}

GPtrArray *rfs_label_set_sorted(const RfsLabelSet *labels)
{
    if (labels->has_too_many)
        return NULL;

    GPtrArray *sorted = g_ptr_array_new();
    rfs_bytes_table_list(labels->values, sorted);
    return sorted;
}

void rfs_put_label_set(GString *out, const RfsLabelSet *labels)
{
    g_autoptr(GPtrArray) sorted = rfs_label_set_sorted(labels);

    rfs_put_varint(out, labels->has_too_many);
    for (unsigned i = 0; sorted && i < sorted->len; i++)
        rfs_put_sized(out, *(RfsBytes *)sorted->pdata[i]);
}

bool rfs_label_set_merge(RfsLabelSet *labels, RfsBytes page)
{
    RfsParser parser = {.rest = page};

    labels->has_too_many |= rfs_take_up_to(&parser, 1);
    while (parser.rest.size)
        rfs_label_set_insert(labels, rfs_take_sized(&parser));
    return !parser.failed;
}
