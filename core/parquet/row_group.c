#include "parquet/row_group.h"

#include "view/walk.h"

/* Values are collected outside the memory cap, until a leaf has this much. */
#define MAX_PENDING (16 * RFS_KIB)

typedef struct {
    RfsColumnChunk chunk;
    GString *values; /* that are not in the block yet; NULL for a leaf that is not wanted */
    uint8_t *target;
    uint64_t written, size; /* of its chunk */
} Draft;

/* What does not fit is only counted. */
static void flush(Draft *draft, GString *bytes)
{
    if (draft->written + bytes->len <= draft->size)
        memcpy(draft->target + draft->written, bytes->str, bytes->len);
    draft->written += bytes->len;
    g_string_truncate(bytes, 0);
}

typedef struct {
    const RfsRowGroup *group;
    Draft *drafts; /* for each leaf */
} Making;

static Making begin_making(const RfsRowGroup *group)
{
    Making making = {group, g_new0(Draft, group->plan->leaf_count)};

    for (size_t i = 0; i < group->plan->leaf_count; i++)
        if (group->plan->leaves[i].is_light == group->is_light)
            making.drafts[i] =
                (Draft){{{g_string_new(NULL)}, {g_string_new(NULL)}}, g_string_new(NULL)};
    return making;
}

static void clear_making(Making *making)
{
    for (size_t i = 0; making->drafts && i < making->group->plan->leaf_count; i++) {
        Draft *draft = &making->drafts[i];
        if (!draft->values)
            continue;
        g_string_free(draft->chunk.repetitions.out, true);
        g_string_free(draft->chunk.definitions.out, true);
        g_string_free(draft->values, true);
    }
    g_free(making->drafts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Making, clear_making)

static bool add_outline(const Making *making, uint64_t row, const RfsRecord *record, RfsBytes cell,
                        GError **error)
{
    const RfsParquetPlan *plan = making->group->plan;
    RfsOutline outline = rfs_outline_parse(cell);
    RfsOutlinePart part;

    if (!cell.size)
        return rfs_record_check(record, error) &&
               rfs_record_fail(record, "it is not such a message", error);
    while (rfs_outline_next(&outline, &part)) {
        const RfsLeaf *leaf = rfs_parquet_leaf(plan, &part);
        Draft *draft = leaf ? &making->drafts[leaf - plan->leaves] : NULL;

        if (!draft || (draft->values && !rfs_column_chunk_add(&draft->chunk, leaf, row, &part)))
            return rfs_fail_malformed(error, &record->shard->index);
        if (draft->values && leaf->is_light)
            rfs_put(draft->values, part.values);
    }
    return true;
}

static void add_values(const Making *making, const RfsExample *example)
{
    const RfsParquetPlan *plan = making->group->plan;
    const RfsSchema *schema = plan->view->collection->schema;
    const RfsKey *key = NULL;

    for (uint32_t i = 0; i < example->feature_count; i++) {
        if (!(key = rfs_schema_key_after(schema, key, &example->features[i])))
            continue;

        const uint32_t *first = &plan->first_leaves[key - schema->keys];
        for (uint32_t leaf = first[0]; leaf < first[1]; leaf++) {
            Draft *draft = &making->drafts[leaf];
            if (!draft->values)
                continue;
            rfs_put_leaf_values(draft->values, NULL, &plan->leaves[leaf], example,
                                &example->features[i]);
            if (draft->values->len >= MAX_PENDING)
                flush(draft, draft->values);
        }
    }
}

static bool add_outlines(const Making *making, GError **error)
{
    const RfsParquetPlan *plan = making->group->plan;
    uint64_t first = plan->positions[making->group->index];
    g_auto(RfsWalk) walk = rfs_walk(plan->view, plan->positions[making->group->index + 1]);
    g_auto(RfsColumnCursor) cursor = {0};

    walk.column = plan->outlines;
    walk.cells = &cursor;
    for (uint64_t position = first; position < walk.end; position++) {
        RfsRecord record;
        RfsBytes cell;

        if (!rfs_walk_record(&walk, position, &record, error) ||
            !rfs_column_cell(plan->outlines, &record, &cursor, &cell, error) ||
            !add_outline(making, position - first, &record, cell, error))
            return false;
    }
    return true;
}

static void put_chunk_head(GString *out, const Making *making, size_t leaf)
{
    const RfsParquetPlan *plan = making->group->plan;
    const uint64_t *positions = plan->positions + making->group->index;

    rfs_column_chunk_finish(&making->drafts[leaf].chunk, &plan->leaves[leaf],
                            positions[1] - positions[0], out);
}

/* The outlines give the head of each chunk, so its values can go straight to their place. */
static void write_heads(const Making *making, uint8_t *target)
{
    const RfsParquetPlan *plan = making->group->plan;
    g_autoptr(GString) head = g_string_new(NULL);

    for (size_t i = 0; i < plan->leaf_count; i++) {
        Draft *draft = &making->drafts[i];
        if (!draft->values)
            continue;
        draft->target = target;
        draft->size = plan->chunks[making->group->index * plan->leaf_count + i].size;
        target += draft->size;
        put_chunk_head(head, making, i);
        flush(draft, head);
    }
}

static bool finish_chunks(const Making *making, GError **error)
{
    const RfsParquetPlan *plan = making->group->plan;

    for (size_t i = 0; i < plan->leaf_count; i++) {
        Draft *draft = &making->drafts[i];
        if (draft->values)
            flush(draft, draft->values);
        if (draft->written != draft->size)
            return rfs_fail(error, RFS_ERROR_DAMAGE, "the size of %s is not the one that was saved",
                            plan->leaves[i].key->name);
    }
    return true;
}

RfsBlock *rfs_row_group_make(const RfsRowGroup *group, GError **error)
{
    const uint64_t *positions = group->plan->positions + group->index;
    RfsRange bytes = rfs_row_group_bytes(group);
    g_auto(Making) making = begin_making(group);
    g_auto(RfsWalk) walk = rfs_walk(group->plan->view, positions[1]);
    g_auto(RfsRecordIterator) records = rfs_records_of_walk(&walk, positions[0]);

    records.read = rfs_scheduler_read;
    records.reader = &group->reading;
    if (!add_outlines(&making, error)) /* so no record is damaged */
        return NULL;

    /* The first record may have to wait for a sweep, so the block is made only after that. */
    bool has_record = !group->is_light && rfs_records_next(&records);
    g_autoptr(RfsBlock) block =
        rfs_block_new(rfs_view_cache(group->plan->view),
                      sizeof(RfsRowGroupBlock) + bytes.end - bytes.start, error);
    if (!block)
        return NULL;

    RfsRowGroupBlock *made = (RfsRowGroupBlock *)block->data;
    made->served = 0;
    write_heads(&making, made->bytes);
    for (; has_record; has_record = rfs_records_next(&records))
        add_values(&making, records.example);
    return rfs_records_check(&records, error) && finish_chunks(&making, error)
               ? g_steal_pointer(&block)
               : NULL;
}

bool rfs_row_group_is_in_row_order(const RfsRowGroup *group)
{
    const RfsParquetPlan *plan = group->plan;
    const uint64_t *positions = plan->positions + group->index;

    return !group->is_light && (plan->heavy_count == 1 || positions[1] - positions[0] == 1);
}

/* The first row brings the heads, which take the outlines of all rows. */
static bool is_first_row(const RfsRowGroup *group, uint64_t position)
{
    return position == group->plan->positions[group->index];
}

static bool add_head_sizes(const RfsRowGroup *group, uint64_t *size, GError **error)
{
    g_auto(Making) making = begin_making(group);
    g_autoptr(GString) heads = g_string_new(NULL);

    if (!add_outlines(&making, error))
        return false;
    for (size_t i = 0; i < group->plan->leaf_count; i++)
        if (making.drafts[i].values)
            put_chunk_head(heads, &making, i);
    *size += heads->len;
    return true;
}

bool rfs_row_measure(const RfsRowGroup *group, uint64_t position, RfsBytes cell, uint64_t *size,
                     GError **error)
{
    RfsOutline outline = rfs_outline_parse(cell);
    RfsOutlinePart part;

    for (*size = 0; rfs_outline_next(&outline, &part);) {
        const RfsLeaf *leaf = rfs_parquet_leaf(group->plan, &part);
        *size += leaf && !leaf->is_light ? part.values_size : 0;
    }
    return !is_first_row(group, position) || add_head_sizes(group, size, error);
}

bool rfs_row_render(const RfsRowGroup *group, uint64_t position, const RfsExample *example,
                    RfsSegments *out, GError **error)
{
    const RfsParquetPlan *plan = group->plan;
    g_auto(Making) making = is_first_row(group, position) ? begin_making(group) : (Making){0};

    if (making.group && !add_outlines(&making, error))
        return false;
    for (size_t i = 0; i < plan->leaf_count; i++) {
        const RfsLeaf *leaf = &plan->leaves[i];
        if (leaf->is_light)
            continue;
        if (making.group)
            put_chunk_head(out->text, &making, i);

        const RfsFeature *feature = rfs_key_feature(leaf->key, example);
        if (feature)
            rfs_put_leaf_values(out->text, out, leaf, example, feature);
    }
    return true;
}
