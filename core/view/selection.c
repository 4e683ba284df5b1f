#include "view/selection.h"

#include "base/numbers.h"
#include "shard/assembly.h"
#include "shard/deferral.h"
#include "view/arithmetic.h"
#include "view/bitmap.h"
#include "view/scores.h"
#include "view/view_shards.h"

#define MAX_NAMED_SPLITS 8

typedef struct Selection Selection;

struct Selection {
    RfsView view;
    /* Appends the start and the end of each range of record numbers to keep, in order. */
    void (*add_bounds)(const Selection *selection, GArray *bounds);
    union {
        RfsRange shards;
        const RfsSplit *split;
    };
};

static void add_range(GArray *bounds, uint64_t start, uint64_t end)
{
    if (bounds->len && g_array_index(bounds, uint64_t, bounds->len - 1) == start)
        g_array_index(bounds, uint64_t, bounds->len - 1) = end;
    else
        g_array_append_vals(bounds, (uint64_t[]){start, end}, 2);
}

static GArray *bounds_of(const RfsView *view)
{
    const Selection *selection = (const Selection *)view;
    GArray *bounds = g_array_new(false, false, sizeof(uint64_t));

    selection->add_bounds(selection, bounds);
    return bounds;
}

/* The table is the view's count, and then the starts and sources of rfs_map_ranges(). Those mean
 * something only if the parent is ascending, for then each range of records is one of positions. */
static RfsBlock *build_ranges(void *data, GError **error)
{
    RfsView *view = data;
    g_autoptr(GArray) bounds = bounds_of(view);
    g_autofree uint64_t *below = g_new(uint64_t, bounds->len);
    size_t range_count = bounds->len / 2;

    if (!rfs_view_rank(view->parent, (uint64_t *)bounds->data, bounds->len, below, error))
        return NULL;
    RfsBlock *table =
        rfs_block_new_table(rfs_view_cache(view), (1 + 2 * range_count) * 8, "this filter", error);
    if (!table)
        return NULL;

    uint64_t *count = (uint64_t *)table->data, *starts = count + 1, *sources = starts + range_count;
    for (size_t i = 0; i < range_count; i++) {
        starts[i] = *count;
        sources[i] = below[2 * i];
        *count += below[2 * i + 1] - below[2 * i];
    }
    return table;
}

static const RfsBlockKind range_tables = {build_ranges, .is_costly = true};

static bool is_within(const void *data, uint64_t number, RfsScoreCursors *cursors, uint32_t *score,
                      GError **error)
{
    const GArray *bounds = data;

    *score = rfs_count_up_to((const uint64_t *)bounds->data, bounds->len, number) % 2;
    return true;
}

static RfsBlock *build_bitmap(void *data, GError **error)
{
    RfsView *view = data;
    g_autoptr(GArray) bounds = bounds_of(view);

    return rfs_filter_by_score(view->parent,
                               (RfsScorer){is_within, bounds, 1, .reads_nothing = true}, error);
}

static const RfsBlockKind bitmaps = {build_bitmap, .is_costly = true};

static bool count_selection(RfsView *view, uint64_t *count, GError **error)
{
    g_autoptr(RfsBlock) table = build_ranges(view, error);

    if (table)
        *count = *(uint64_t *)table->data;
    return table;
}

static bool map_selection(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    if (view->count == view->parent->count)
        return true;

    g_autoptr(RfsBlock) table =
        rfs_view_table(view, view->is_ascending ? &range_tables : &bitmaps, error);
    if (table && view->is_ascending) {
        const uint64_t *starts = (uint64_t *)table->data + 1;
        size_t range_count = table->size / 16;
        rfs_map_ranges(starts, starts + range_count, range_count, positions, count);
    } else if (table) {
        rfs_bitmap_select(table, positions, count);
    }
    return table;
}

static Selection *new_selection(RfsView *parent, void (*add_bounds)(const Selection *, GArray *))
{
    static const RfsViewType type = {map_selection, count_selection, .keeps_order = true};
    Selection *selection = rfs_view_derive(parent, &type, sizeof *selection, RFS_UNCOUNTED);

    selection->add_bounds = add_bounds;
    return selection;
}

static void add_shard_bounds(const Selection *selection, GArray *bounds)
{
    const uint64_t *firsts = selection->view.collection->first_records;
    add_range(bounds, firsts[selection->shards.start], firsts[selection->shards.end]);
}

RfsView *rfs_view_new_shards(RfsView *parent, RfsRange shards)
{
    Selection *selection = new_selection(parent, add_shard_bounds);

    selection->shards = shards;
    return &selection->view;
}

static void add_split_bounds(const Selection *selection, GArray *bounds)
{
    const RfsCollection *collection = selection->view.collection;

    for (size_t i = 0; i < collection->shards->len; i++)
        if (g_strcmp0(collection->split_names[i], selection->split->name) == 0)
            add_range(bounds, collection->first_records[i], collection->first_records[i + 1]);
}

RfsView *rfs_apply_split(RfsView *view, const char *text, GError **error)
{
    const GArray *splits = view->collection->splits;
    g_autoptr(GString) names = g_string_new(
        splits->len ? "the splits are " : "there are none; --split NAME=GLOB makes one");
    g_auto(RfsNearest) nearest = {text};

    for (unsigned i = 0; i < splits->len; i++) {
        const RfsSplit *split = &g_array_index(splits, RfsSplit, i);
        if (strcmp(split->name, text) == 0) {
            Selection *selection = new_selection(view, add_split_bounds);
            selection->split = split;
            return &selection->view;
        }
        rfs_nearest_offer(&nearest, split->name);
        if (i <= MAX_NAMED_SPLITS)
            g_string_append_printf(names, "%s%s", i ? ", " : "",
                                   i < MAX_NAMED_SPLITS ? split->name : "...");
    }
    return rfs_fail_null(error, RFS_ERROR_PATH, "no such split; %s",
                         rfs_nearest_advice(&nearest, names->str));
}

static void add_intact_bounds(const Selection *selection, GArray *bounds)
{
    const RfsCollection *collection = selection->view.collection;
    uint64_t start = 0;

    for (size_t i = 0; i < collection->shards->len; i++) {
        const RfsShard *shard = rfs_collection_shard(collection, i);
        if (collection->is_lazy && !rfs_shard_is_open(shard)) /* so the parent has none of it */
            continue;
        for (size_t j = 0; j < shard->info->damage_count; j++) {
            const RfsDamage *damage = &shard->info->damage[j];
            add_range(bounds, start, rfs_collection_number(collection, shard, damage->record));
            start = rfs_collection_number(collection, shard, damage->record) + damage->count;
        }
    }
    add_range(bounds, start, collection->count);
}

static bool count_intact(RfsView *view, uint64_t *count, GError **error)
{
    if (view->collection->is_lazy) {
        g_autoptr(GPtrArray) shards = rfs_view_shards(view->parent, error);

        if (!shards || !rfs_shards_open(shards, error))
            return false;
    }
    return count_selection(view, count, error);
}

RfsView *rfs_view_new_intact(RfsView *parent)
{
    static const RfsViewType type = {map_selection, count_intact, .keeps_order = true};
    Selection *selection = rfs_view_derive(parent, &type, sizeof *selection, RFS_UNCOUNTED);

    selection->add_bounds = add_intact_bounds;
    return &selection->view;
}

/* A damaged step hides records if its episode does. */
static bool hides_records(RfsShard *shard, const RfsDamage *damage, bool *is_so, GError **error)
{
    g_auto(RfsCursor) cursor = {0};
    RfsRecord record, origin;
    uint64_t step;

    *is_so = false;
    if (!damage->count)
        return true;
    if (!rfs_shard_locate(shard, damage->record, &cursor, &record, error) ||
        !rfs_record_origin(&record, &origin, &step, error))
        return false;
    *is_so = origin.damage && rfs_damage_may_hide_records(origin.damage);
    return true;
}

static bool add_hiding_bounds(const RfsCollection *collection, GArray *bounds, GError **error)
{
    for (size_t i = 0; i < collection->shards->len; i++) {
        RfsShard *shard = rfs_collection_shard(collection, i);

        for (size_t j = 0; j < shard->info->damage_count; j++) {
            const RfsDamage *damage = &shard->info->damage[j];
            uint64_t start = rfs_collection_number(collection, shard, damage->record);
            bool is_hiding;

            if (!hides_records(shard, damage, &is_hiding, error))
                return false;
            if (is_hiding)
                add_range(bounds, start, start + damage->count);
        }
    }
    return true;
}

bool rfs_view_check_choosable(RfsView *view, GError **error)
{
    const RfsCollection *collection = view->collection;

    if (!rfs_collection_root(collection)->may_hide_records)
        return true;

    g_autoptr(GArray) bounds = g_array_new(false, false, sizeof(uint64_t));
    if (!add_hiding_bounds(collection, bounds, error) ||
        !rfs_view_count(view, &(uint64_t){0}, error))
        return false;

    const uint64_t *numbers = (uint64_t *)bounds->data;
    g_autofree uint64_t *below = g_new(uint64_t, bounds->len);
    if (!rfs_view_rank(view, numbers, bounds->len, below, error))
        return false;
    for (size_t i = 0; i < bounds->len; i += 2)
        if (below[i] != below[i + 1])
            return rfs_fail(error, RFS_ERROR_DAMAGE,
                            "damage in %s may hide records that would be chosen; to choose among "
                            "the others, put intact/ first",
                            rfs_collection_shard_of(collection, numbers[i])->source->path);
    return true;
}
