#include "view/grouping.h"

#include "base/numbers.h"
#include "view/arithmetic.h"
#include "view/partition.h"
#include "view/permutation.h"

#define BATCH 128

/* The view takes its *units*, which are shards or blocks, in some order. A unit's *place* is its
 * number in that order. In the parent, each unit's records are adjacent. */
typedef struct {
    RfsView view;
    uint64_t size; /* in units */
    uint64_t seed;
    bool is_seeded;

    uint64_t block_size; /* 0 for shards */
    RfsPermutation blocks;
    uint64_t short_place, shortage; /* of the parent's last block */
} Group;

/* The arrays are by place. Blocks have none. */
typedef struct {
    const Group *group;
    uint64_t count;
    uint64_t *starts; /* in the view, and then its count */
    uint64_t *sources;
    uint64_t *numbers;
    RfsBlock *table;
} Order;

static void clear_order(Order *order)
{
    g_clear_pointer(&order->table, rfs_block_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, clear_order)

static Order order_in(const Group *group, RfsBlock *table)
{
    uint64_t *words = (uint64_t *)table->data;
    size_t count = table->size / sizeof *words / 3;

    return (Order){group, count, words, words + count + 1, words + 2 * count + 1, table};
}

static RfsBlock *build_order(void *data, GError **error)
{
    Group *group = data;
    const RfsCollection *collection = group->view.collection;
    size_t shard_count = collection->shards->len, count = 0;
    g_autofree uint64_t *below = g_new(uint64_t, shard_count + 1);
    g_autofree uint32_t *present = g_new(uint32_t, shard_count);

    if (!rfs_view_rank(group->view.parent, collection->first_records, shard_count + 1, below,
                       error))
        return NULL;
    for (uint32_t shard = 0; shard < shard_count; shard++)
        if (below[shard] < below[shard + 1])
            present[count++] = shard;
    RfsBlock *table =
        rfs_block_new_table(rfs_view_cache(data), (3 * count + 1) * 8, "this grouping", error);
    if (!table)
        return NULL;

    Order order = order_in(group, table);
    RfsPermutation permutation = rfs_permutation(count, group->seed);
    for (size_t i = 0; i < count; i++) {
        uint32_t shard = present[group->is_seeded ? rfs_permute(&permutation, i) : i];
        order.numbers[i] = shard;
        order.sources[i] = below[shard];
        order.starts[i + 1] = order.starts[i] + below[shard + 1] - below[shard];
    }
    return table;
}

static bool find_order(RfsView *view, Order *order, GError **error)
{
    static const RfsBlockKind orders = {build_order, .is_costly = true};
    const Group *group = (Group *)view;

    if (group->block_size) {
        *order = (Order){group, group->blocks.count};
        return true;
    }

    RfsBlock *table = rfs_view_table(view, &orders, error);
    if (table)
        *order = order_in(group, table);
    return table;
}

static uint64_t start_of(const Order *order, uint64_t place)
{
    const Group *group = order->group;

    if (order->table)
        return order->starts[place];
    return place * group->block_size - (place > group->short_place ? group->shortage : 0);
}

static uint64_t place_at(const Order *order, uint64_t position)
{
    const Group *group = order->group;

    if (order->table)
        return rfs_count_up_to(order->starts, order->count, position) - 1;

    bool is_past_short = position >= start_of(order, group->short_place + 1);
    return (position + (is_past_short ? group->shortage : 0)) / group->block_size;
}

static RfsRange places_of(const Order *order, uint64_t index)
{
    uint64_t first = index * order->group->size;
    return (RfsRange){first, first + MIN(order->group->size, order->count - first)};
}

static RfsRange positions_of(const Order *order, uint64_t index)
{
    RfsRange places = places_of(order, index);
    return (RfsRange){start_of(order, places.start), start_of(order, places.end)};
}

static void shuffle_within_groups(const Order *order, uint64_t *positions, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        uint64_t index = place_at(order, positions[first]) / order->group->size;
        RfsRange range = positions_of(order, index);
        RfsPermutation permutation =
            rfs_permutation(range.end - range.start, rfs_mix(order->group->seed) + index + 1);

        for (end = first; end < count && positions[end] - range.start < permutation.count; end++)
            positions[end] -= range.start;
        rfs_permute_all(&permutation, positions + first, end - first);
        for (size_t i = first; i < end; i++)
            positions[i] += range.start;
    }
}

/* For at most BATCH positions. */
static void map_blocks(const Order *order, uint64_t *positions, size_t count)
{
    uint64_t blocks[BATCH];

    for (size_t i = 0; i < count; i++) {
        blocks[i] = place_at(order, positions[i]);
        positions[i] -= start_of(order, blocks[i]);
    }
    rfs_permute_all(&order->group->blocks, blocks, count);
    for (size_t i = 0; i < count; i++)
        positions[i] += blocks[i] * order->group->block_size;
}

static bool map_group(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    g_auto(Order) order = {0};

    if (!find_order(view, &order, error))
        return false;
    if (order.group->is_seeded)
        shuffle_within_groups(&order, positions, count);
    if (order.table)
        rfs_map_ranges(order.starts, order.sources, order.count, positions, count);
    else
        for (size_t done = 0; done < count; done += BATCH)
            map_blocks(&order, positions + done, MIN(count - done, BATCH));
    return true;
}

static const RfsViewType group_type = {map_group, .copies = rfs_view_one_copy};

static Group *new_group(RfsView *parent, uint64_t size, const uint64_t *seed)
{
    Group *group = rfs_view_derive(parent, &group_type, sizeof *group, parent->count);

    group->view.grouping = &group->view;
    group->view.is_ascending = parent->is_ascending && !seed;
    group->size = size;
    group->seed = seed ? *seed : 0;
    group->is_seeded = seed;
    return group;
}

RfsView *rfs_view_new_group(RfsView *parent, uint64_t size, const uint64_t *seed)
{
    g_autoptr(RfsView) sorted =
        parent->is_ascending ? rfs_view_ref(parent) : rfs_view_new_by_shard(parent);

    return &new_group(sorted, size, seed)->view;
}

/* Whether a shuffle or a sort has parted records from their neighbours in the shards. */
static bool is_reordered(const RfsView *view)
{
    for (; !view->is_ascending; view = view->parent)
        if (view->type->copies == rfs_view_one_copy && !view->type->keeps_order)
            return true;
    return false;
}

RfsView *rfs_view_new_block_group(RfsView *parent, uint64_t size, uint64_t block_size,
                                  uint64_t seed)
{
    Group *group = new_group(parent, size, &seed);
    uint64_t count = parent->count, block_count = rfs_divide_up(count, block_size);

    group->view.grouping = is_reordered(parent) ? NULL : &group->view;
    group->block_size = MIN(block_size, MAX(count, 1));
    group->blocks = rfs_permutation(block_count, seed);
    group->short_place = count ? rfs_unpermute(&group->blocks, block_count - 1) : 0;
    group->shortage = block_count * group->block_size - count;
    return &group->view;
}

bool rfs_view_has_groups(const RfsView *view)
{
    return view->type == &group_type;
}

bool rfs_group_count(RfsView *view, uint64_t *count, GError **error)
{
    g_auto(Order) order = {0};

    if (!find_order(view, &order, error))
        return false;
    *count = rfs_divide_up(order.count, order.group->size);
    return true;
}

bool rfs_group_describe(RfsView *view, uint64_t index, RfsRange *positions, GPtrArray *shards,
                        GError **error)
{
    g_auto(Order) order = {0};

    if (!find_order(view, &order, error))
        return false;

    RfsRange places = places_of(&order, index);
    *positions = positions_of(&order, index);
    for (uint64_t i = places.start; shards && order.table && i < places.end; i++)
        g_ptr_array_add(shards, rfs_collection_shard(view->collection, order.numbers[i]));
    return true;
}

RfsEvenGroups rfs_even_groups(const RfsView *view)
{
    const Group *group = (const Group *)view;

    return (RfsEvenGroups){MIN(group->size, group->blocks.count) * group->block_size,
                           group->short_place / group->size};
}
