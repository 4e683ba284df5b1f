#include "parquet/plan.h"

#include "parquet/footer.h"
#include "view/arithmetic.h"
#include "view/view_shards.h"
#include "view/walk.h"

#define GROUP_ROWS 65536

#define MAX_GAP (256 * RFS_KIB)
#define GAP_SHARE 16
#define BAND_BYTES (32 * RFS_MIB)

/* About what a chunk takes in a plan, most of it in the footer. */
#define CHUNK_MEMORY 72

/* A plan that does not fit is measured to its end, so that the error advises enough memory. But
 * past this size the rest is only estimated, so that an endless view is still refused. */
#define MAX_MEASURED (1024 * RFS_MIB)

#define WHAT "the layout of this Parquet file"

typedef struct {
    RfsParquetPlan plan;
    RfsRange wanted;
    GArray *leaves, *positions, *facts;
    GString *scratch;
    uint64_t dropped_groups; /* once the plan has outgrown the memory, groups are only counted */

    /* The open group. */
    RfsColumnChunk *chunks;
    uint64_t rows, source_bytes, size;
    bool is_closed; /* to more rows */
} Planner;

static void clear_planner(Planner *planner)
{
    g_array_unref(planner->leaves);
    g_array_unref(planner->positions);
    g_array_unref(planner->facts);
    g_string_free(planner->scratch, true);
    g_free(planner->chunks);
    g_free(planner->plan.first_leaves);
    for (size_t i = 0; i < G_N_ELEMENTS(planner->plan.parts); i++) {
        g_free(planner->plan.parts[i].starts);
        g_free(planner->plan.parts[i].ends);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planner, clear_planner)

static void find_leaves(Planner *planner)
{
    RfsParquetPlan *plan = &planner->plan;
    const RfsSchema *schema = plan->view->collection->schema;
    RfsLeaf leaves[RFS_KIND_COUNT];

    plan->first_leaves = g_new0(uint32_t, schema->key_count + 1);
    for (size_t i = 0; i < schema->key_count; i++) {
        if (rfs_view_shows(plan->view, &schema->keys[i]))
            g_array_append_vals(planner->leaves, leaves,
                                rfs_leaves_of_key(schema, &schema->keys[i], leaves));
        plan->first_leaves[i + 1] = planner->leaves->len;
    }
    plan->leaves = (RfsLeaf *)planner->leaves->data;
    plan->leaf_count = planner->leaves->len;
    for (size_t i = 0; i < plan->leaf_count; i++)
        plan->leaves[i].is_light = rfs_outlines_hold_values(plan->view->collection);
    planner->chunks = g_new0(RfsColumnChunk, plan->leaf_count);
}

static void drop_groups_unless_they_fit(Planner *planner)
{
    uint64_t size = (uint64_t)planner->facts->len * CHUNK_MEMORY;

    if (!planner->dropped_groups &&
        rfs_cache_check_table(rfs_view_cache(planner->plan.view), size, WHAT, NULL))
        return;
    planner->dropped_groups += planner->positions->len - 1;
    g_array_set_size(planner->positions, 1);
    g_array_set_size(planner->facts, 0);
}

static bool close_group(Planner *planner, uint64_t position, GError **error)
{
    const RfsParquetPlan *plan = &planner->plan;

    for (size_t i = 0; i < plan->leaf_count; i++) {
        RfsColumnChunk *chunk = &planner->chunks[i];
        uint64_t size = rfs_column_chunk_finish(chunk, &plan->leaves[i], planner->rows,
                                                g_string_truncate(planner->scratch, 0));

        if (MAX(size, chunk->entries) > INT32_MAX)
            return rfs_fail(error, RFS_ERROR_LIMIT,
                            "a record's %s is past Parquet's limit of 2 GiB",
                            plan->leaves[i].key->name);
        g_array_append_vals(planner->facts,
                            &(RfsColumnChunkSize){(uint32_t)size, (uint32_t)chunk->entries}, 1);
        *chunk = (RfsColumnChunk){0};
    }
    g_array_append_val(planner->positions, position);
    planner->rows = planner->source_bytes = planner->size = 0;
    drop_groups_unless_they_fit(planner);
    return true;
}

/* A record with no outline gets a group to itself, so that it alone gives an error. */
static bool add_row(Planner *planner, uint64_t position, const RfsRecord *record, RfsBytes cell,
                    GError **error)
{
    RfsOutline outline = rfs_outline_parse(cell);
    uint64_t source_bytes = outline.needs_record ? record->frame_size : 0;
    RfsOutlinePart part;

    if (planner->rows &&
        (planner->is_closed || !cell.size || planner->rows == GROUP_ROWS ||
         MAX(planner->source_bytes + source_bytes, planner->size + outline.size) >
             RFS_ROW_GROUP_BYTES) &&
        !close_group(planner, position, error))
        return false;
    while (rfs_outline_next(&outline, &part)) {
        RfsLeaf *leaf = rfs_parquet_leaf(&planner->plan, &part);
        if (!leaf || !rfs_column_chunk_add(&planner->chunks[leaf - planner->plan.leaves], leaf,
                                           planner->rows, &part))
            return rfs_fail_malformed(error, &record->shard->index);
        leaf->is_light &= part.has_values;
    }
    planner->rows++;
    planner->source_bytes += source_bytes;
    planner->size += outline.size;
    planner->is_closed = !cell.size;
    return !outline.parts.failed || rfs_fail_malformed(error, &record->shard->index);
}

static bool find_groups(Planner *planner, GError **error)
{
    RfsParquetPlan *plan = &planner->plan;
    RfsRange wanted = planner->wanted;
    g_auto(RfsWalk) walk = rfs_walk(plan->view, wanted.end);
    g_auto(RfsColumnCursor) cursor = {0};

    walk.column = plan->outlines;
    walk.cells = &cursor;
    if (!rfs_walk_prepare(plan->view, wanted.start, wanted.end, plan->outlines, error))
        return false;
    g_array_append_val(planner->positions, wanted.start);
    for (uint64_t position = wanted.start; position < wanted.end; position++) {
        RfsRecord record;
        RfsBytes cell;

        if (!rfs_walk_record(&walk, position, &record, error) ||
            !rfs_column_cell(plan->outlines, &record, &cursor, &cell, error) ||
            !add_row(planner, position, &record, cell, error))
            return false;
        if (planner->dropped_groups * plan->leaf_count * CHUNK_MEMORY > MAX_MEASURED) {
            planner->dropped_groups =
                rfs_scale(planner->dropped_groups + planner->dropped_groups / 8 + 1,
                          wanted.end - wanted.start, position + 1 - wanted.start);
            break;
        }
    }
    if (planner->rows && !close_group(planner, wanted.end, error))
        return false;
    for (size_t i = 0; i < plan->leaf_count; i++)
        plan->heavy_count += !plan->leaves[i].is_light;
    plan->group_count = planner->positions->len - 1;
    plan->positions = (uint64_t *)planner->positions->data;
    plan->chunks = (RfsColumnChunkSize *)planner->facts->data;
    return true;
}

static uint64_t part_size(const RfsParquetPlan *plan, size_t group, bool is_light)
{
    uint64_t size = 0;

    for (size_t i = 0; i < plan->leaf_count; i++)
        if (plan->leaves[i].is_light == is_light)
            size += plan->chunks[group * plan->leaf_count + i].size;
    return size;
}

static uint64_t gap_size(const RfsParquetPlan *plan)
{
    uint64_t heavy = 0, light = 0;

    for (size_t group = 0; group < plan->group_count; group++) {
        heavy += part_size(plan, group, false);
        light += part_size(plan, group, true);
    }
    return light ? MIN(MAX_GAP, heavy / GAP_SHARE) : 0;
}

static size_t band_end(const RfsParquetPlan *plan, size_t group)
{
    for (uint64_t size = 0; group < plan->group_count && size < BAND_BYTES; group++)
        size += part_size(plan, group, false);
    return group;
}

/* Lays one part of each group from `offset` on, between two gaps, and returns where that ends. */
static uint64_t place_parts(RfsParquetPlan *plan, RfsRange groups, bool is_light, uint64_t offset,
                            uint64_t gap)
{
    offset += gap;
    for (size_t group = groups.start; group < groups.end; group++) {
        plan->parts[is_light].starts[group] = offset;
        offset += part_size(plan, group, is_light);
        plan->parts[is_light].ends[group] = offset;
    }
    return offset + gap;
}

static void place_groups(RfsParquetPlan *plan)
{
    size_t count = plan->group_count;
    uint64_t offset = strlen(RFS_PARQUET_MAGIC), gap = gap_size(plan);

    for (size_t i = 0; i < G_N_ELEMENTS(plan->parts); i++)
        plan->parts[i] = (RfsGroupParts){g_new(uint64_t, count), g_new(uint64_t, count)};
    if (plan->leaf_count && plan->leaves[0].is_light) {
        for (RfsRange band = {0}; band.end < count;) {
            band = (RfsRange){band.end, band_end(plan, band.end)};
            offset = place_parts(plan, band, true, offset, 0);
            offset = place_parts(plan, band, false, offset, gap);
        }
    } else {
        offset = place_parts(plan, (RfsRange){0, count}, false, offset, gap);
        offset = place_parts(plan, (RfsRange){0, count}, true, offset, 0);
    }
    plan->footer_start = offset;
}

/* Copies an array into `room` if that is not NULL, and counts its size. */
static void *move(uint8_t *room, uint64_t *size, const void *array, size_t count, size_t each)
{
    uint8_t *copy = room ? room + *size : NULL;

    *size += rfs_round_up(count * each, 8);
    return copy && count ? memcpy(copy, array, count * each) : copy;
}

static uint64_t pack(const RfsParquetPlan *plan, uint8_t *room)
{
    RfsParquetPlan packed = *plan;
    size_t keys = plan->view->collection->schema->key_count, groups = plan->group_count;
    uint64_t size = sizeof packed;

    packed.leaves = move(room, &size, plan->leaves, plan->leaf_count, sizeof(RfsLeaf));
    packed.first_leaves = move(room, &size, plan->first_leaves, keys + 1, sizeof(uint32_t));
    packed.positions = move(room, &size, plan->positions, groups + 1, sizeof(uint64_t));
    for (size_t i = 0; i < G_N_ELEMENTS(plan->parts); i++) {
        packed.parts[i].starts = move(room, &size, plan->parts[i].starts, groups, sizeof(uint64_t));
        packed.parts[i].ends = move(room, &size, plan->parts[i].ends, groups, sizeof(uint64_t));
    }
    packed.chunks =
        move(room, &size, plan->chunks, groups * plan->leaf_count, sizeof(RfsColumnChunkSize));
    packed.footer.data = move(room, &size, plan->footer.data, plan->footer.size, 1);
    if (room)
        *(RfsParquetPlan *)room = packed;
    return size;
}

/* For a plan that has dropped its groups, the most that it could take with them. */
static uint64_t size_with_dropped_groups(const Planner *planner)
{
    const RfsParquetPlan *plan = &planner->plan;
    const uint64_t longer_counts = 32; /* of rows and groups, in the footer */
    uint64_t each = sizeof *plan->positions + 4 * sizeof *plan->parts->starts +
                    plan->leaf_count * sizeof *plan->chunks + rfs_parquet_group_footer_limit(plan);

    return pack(plan, NULL) + longer_counts +
           planner->dropped_groups * MAX(each, plan->leaf_count * CHUNK_MEMORY);
}

/* Metadata does not say whether a string is text, so the shards of the file's rows decide. */
static bool find_texts(Planner *planner, RfsRange rows, GError **error)
{
    RfsView *view = planner->plan.view;
    const RfsSchema *schema = view->collection->schema;
    g_autoptr(RfsStats) stats = NULL;

    for (unsigned i = 0; i < planner->leaves->len; i++) {
        RfsLeaf *leaf = &g_array_index(planner->leaves, RfsLeaf, i);
        const RfsKeyStats *key = &leaf->key->stats;

        if (!key->is_string || !schema->has_whole_stats ||
            rfs_key_is_image_column(schema, leaf->key) || (key->was_counted && leaf->is_text))
            continue;

        g_autoptr(RfsView) part =
            rows.end - rows.start == view->count
                ? rfs_view_ref(view)
                : rfs_view_new_slice(view, rows.start, 1, rows.end - rows.start);
        if (!stats && !(stats = rfs_view_stats(part, error)))
            return false;

        const RfsKeyStats *seen = rfs_stats_find(stats, key->key, key->is_sequence);
        leaf->is_text = !seen || !seen->values.has_binary;
    }
    return true;
}

RfsBlock *rfs_parquet_plan_new(RfsView *view, RfsRange positions, RfsColumn *outlines,
                               GError **error)
{
    g_auto(Planner) planner = {
        {view, outlines},
        positions,
        g_array_new(false, false, sizeof(RfsLeaf)),
        g_array_new(false, false, sizeof(uint64_t)),
        g_array_new(false, false, sizeof(RfsColumnChunkSize)),
        g_string_new(NULL),
    };
    g_autoptr(GString) footer = g_string_new(NULL);

    find_leaves(&planner);
    if (!find_texts(&planner, positions, error) || !find_groups(&planner, error))
        return NULL;
    place_groups(&planner.plan);
    rfs_put_parquet_footer(footer, &planner.plan);
    planner.plan.footer = rfs_bytes_of_string(footer);

    /* The first of these sizes is past the one that did not fit, so it is refused. */
    uint64_t size =
        planner.dropped_groups ? size_with_dropped_groups(&planner) : pack(&planner.plan, NULL);
    RfsBlock *block = rfs_block_new_table(rfs_view_cache(view), size, WHAT, error);
    if (block)
        pack(&planner.plan, block->data);
    return block;
}
