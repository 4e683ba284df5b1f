#include "view/steps.h"

#include "base/lock.h"
#include "base/text.h"
#include "derived/step_collection.h"
#include "view/arithmetic.h"
#include "view/view_shards.h"
#include "view/walk.h"

#define TABLE_SHARE_OF_MEMORY 16

typedef struct {
    RfsCut cut;
    GPtrArray *shards;
    RfsView *_Atomic root; /* NULL until it is open; it owns its collection */
} Slot;

struct RfsCuts {
    GMutex lock; /* guards the array */
    GPtrArray *slots;
};

static void free_slot(void *data)
{
    Slot *slot = data;

    if (slot->root) {
        RfsCollection *collection = (RfsCollection *)slot->root->collection;
        rfs_view_unref(slot->root);
        rfs_collection_free(collection);
    }
    g_ptr_array_unref(slot->shards);
    g_free(slot);
}

RfsCuts *rfs_cuts_new(void)
{
    RfsCuts *cuts = g_new(RfsCuts, 1);

    g_mutex_init(&cuts->lock);
    cuts->slots = g_ptr_array_new_with_free_func(free_slot);
    return cuts;
}

void rfs_cuts_free(RfsCuts *cuts)
{
    g_ptr_array_unref(cuts->slots);
    g_mutex_clear(&cuts->lock);
    g_free(cuts);
}

static bool are_same_shards(const GPtrArray *a, const GPtrArray *b)
{
    return a == b || rfs_bytes_equal(rfs_bytes(a->pdata, a->len * sizeof *a->pdata),
                                     rfs_bytes(b->pdata, b->len * sizeof *b->pdata));
}

static Slot *slot_for(const RfsView *episodes, GPtrArray *shards, RfsCut cut, GError **error)
{
    RfsCuts *cuts = rfs_view_cuts(episodes);
    RFS_LOCK(&cuts->lock);

    for (unsigned i = 0; i < cuts->slots->len; i++) {
        Slot *slot = cuts->slots->pdata[i];
        if (slot->cut.window == cut.window && slot->cut.shift == cut.shift &&
            slot->cut.pads == cut.pads && slot->cut.kept == cut.kept &&
            are_same_shards(slot->shards, shards))
            return slot;
    }
    if (episodes->collection->is_lazy && cuts->slots->len == RFS_MAX_LAZY_CUTS)
        return rfs_fail_null(error, RFS_ERROR_LIMIT,
                             "past the limit of 4,096 different sets of shards cut into steps or "
                             "windows; put the operator earlier in the path, or give --scan");
    if (!episodes->collection->is_lazy && cuts->slots->len == RFS_MAX_CUTS)
        return rfs_fail_null(
            error, RFS_ERROR_LIMIT,
            "past the limit of 256 different kinds of steps and windows in a mount");

    Slot *slot = g_new0(Slot, 1);
    slot->cut = cut;
    slot->shards = g_ptr_array_ref(shards);
    g_ptr_array_add(cuts->slots, slot);
    return slot;
}

typedef struct {
    Slot *slot;
    const RfsCollection *episodes;
} Opening;

static bool open_slot(void *data, GError **error)
{
    const Opening *opening = data;

    if (opening->slot->root)
        return true;

    RfsCollection *steps =
        rfs_collection_cut(opening->episodes, opening->slot->shards, opening->slot->cut, error);
    if (steps)
        opening->slot->root = rfs_view_new_root(steps);
    return steps;
}

/* The steps of some episodes, in their order. */
typedef struct {
    RfsView view;
    RfsView *episodes;
} Steps;

/* The table has the position of the first step of every so many episodes, and then the count. */
static uint64_t stride_of(const Steps *steps)
{
    uint64_t most = steps->view.collection->context->options.memory / TABLE_SHARE_OF_MEMORY / 8;
    return steps->episodes->count / most + 1;
}

static bool steps_at(const Steps *steps, RfsWalk *walk, uint64_t position, RfsRange *numbers,
                     GError **error)
{
    uint64_t episode;

    return rfs_walk_number(walk, position, &episode, error) &&
           rfs_collection_steps_of(steps->view.collection, episode, numbers, error);
}

static RfsBlock *build_table(void *data, GError **error)
{
    const Steps *steps = data;
    g_auto(RfsWalk) walk = rfs_walk(steps->episodes, steps->episodes->count);
    uint64_t stride = stride_of(steps), rows = rfs_divide_up(walk.end, stride), count = 0;
    g_autoptr(RfsBlock) table =
        rfs_block_new_table(rfs_view_cache(&steps->view), 8 * (rows + 1), "these steps", error);

    if (!table)
        return NULL;
    for (uint64_t position = 0; position < walk.end; position++) {
        RfsRange numbers;

        if (position % stride == 0)
            ((uint64_t *)table->data)[position / stride] = count;
        if (!steps_at(steps, &walk, position, &numbers, error))
            return NULL;
        if ((count += numbers.end - numbers.start) > RFS_MAX_VIEW_RECORDS)
            return rfs_fail_null(error, RFS_ERROR_LIMIT,
                                 "past the limit of 2^36 records in a view");
    }
    ((uint64_t *)table->data)[rows] = count;
    return g_steal_pointer(&table);
}

static const RfsBlockKind tables = {build_table, .is_costly = true};

static bool count_steps(RfsView *view, uint64_t *count, GError **error)
{
    g_autoptr(RfsBlock) table = rfs_view_table(view, &tables, error);

    if (table)
        *count = rfs_load64(table->data + table->size - 8);
    return table;
}

/* Finds the episode that has a position: its steps' numbers, and the position of the first. */
static bool find_episode(const Steps *steps, const RfsBlock *table, uint64_t position,
                         uint64_t *first, RfsRange *numbers, GError **error)
{
    const uint64_t *firsts = (const uint64_t *)table->data;
    uint64_t stride = stride_of(steps),
             row = rfs_count_up_to(firsts, table->size / 8, position) - 1;
    g_auto(RfsWalk) walk =
        rfs_walk(steps->episodes, MIN((row + 1) * stride, steps->episodes->count));

    *first = firsts[row];
    for (uint64_t episode = row * stride;; episode++) {
        if (!steps_at(steps, &walk, episode, numbers, error))
            return false;
        if (position - *first < numbers->end - numbers->start)
            return true;
        *first += numbers->end - numbers->start;
    }
}

static bool map_steps(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    g_autoptr(RfsBlock) table = rfs_view_table(view, &tables, error);
    RfsRange numbers = {0};
    uint64_t first = 0;

    for (size_t i = 0; table && i < count; i++) {
        if (positions[i] - first >= numbers.end - numbers.start &&
            !find_episode((Steps *)view, table, positions[i], &first, &numbers, error))
            return false;
        positions[i] += numbers.start - first;
    }
    return table;
}

static void clear_steps(RfsView *view)
{
    rfs_view_unref(((Steps *)view)->episodes);
}

static RfsView *new_steps(RfsView *root, RfsView *episodes)
{
    static const RfsViewType in_order = {map_steps, count_steps, .clear = clear_steps,
                                         .keeps_order = true},
                             in_any_order = {map_steps, count_steps, .clear = clear_steps};
    Steps *steps = rfs_view_derive(root, episodes->is_ascending ? &in_order : &in_any_order,
                                   sizeof *steps, RFS_UNCOUNTED);

    steps->episodes = rfs_view_ref(episodes);
    return &steps->view;
}

static RfsView *steps_of(RfsView *root, RfsView *episodes, GError **error);

/* The steps of a view that repeats or reorders another are as many, or so many times more. So their
 * count takes no walk through it, and the steps of a repeat are a repeat of steps. */
static RfsView *steps_of_copies(RfsView *root, RfsView *episodes, GError **error)
{
    g_autoptr(RfsView) once = steps_of(root, episodes->parent, error);
    uint64_t copies = episodes->type->copies(episodes), count;

    if (!once || !rfs_view_count(once, &count, error))
        return NULL;
    if (count > RFS_MAX_VIEW_RECORDS / MAX(copies, 1))
        return rfs_fail_null(error, RFS_ERROR_LIMIT, "past the limit of 2^36 records in a view");
    if (copies > 1)
        return rfs_view_new_repeat(once, copies);

    RfsView *steps = new_steps(root, episodes);
    steps->count = count;
    return steps;
}

static RfsView *steps_of(RfsView *root, RfsView *episodes, GError **error)
{
    if (rfs_view_is_whole(episodes))
        return rfs_view_new_narrowed(root, NULL);
    if (episodes->type->copies && episodes->count > episodes->collection->count)
        return steps_of_copies(root, episodes, error);
    return new_steps(root, episodes);
}

/* All views share the steps of all shards, unless that would index more than they need. */
static RfsView *cut_view(RfsView *episodes, RfsCut cut, GError **error)
{
    const RfsCollection *collection = episodes->collection;
    g_autoptr(GPtrArray) shards = collection->is_lazy ? rfs_view_shards(episodes, error)
                                                      : g_ptr_array_ref(collection->shards);
    Slot *slot = shards ? slot_for(episodes, shards, cut, error) : NULL;

    if (!slot ||
        (!slot->root && !rfs_cache_run_exclusively(rfs_view_cache(episodes), slot, open_slot,
                                                   &(Opening){slot, episodes->collection}, error)))
        return NULL;

    RfsView *view = steps_of(slot->root, episodes, error);
    if (view)
        view->operator_count = episodes->operator_count;
    return view;
}

RfsView *rfs_apply_steps(RfsView *view, const char *text, GError **error)
{
    return *text ? NULL : cut_view(view, (RfsCut){.shift = 1, .kept = view->kept}, error);
}

RfsView *rfs_apply_window(RfsView *view, const char *text, GError **error)
{
    RfsCut cut = {.shift = 1, .kept = view->kept};

    if (!rfs_eat_number(&text, &cut.window) ||
        (rfs_eat(&text, "-shift-") && !rfs_eat_number(&text, &cut.shift)))
        return NULL;
    cut.pads = rfs_eat(&text, "-pad");
    if (*text || !cut.window || !cut.shift)
        return NULL;
    if (cut.window > RFS_MAX_WINDOW_STEPS)
        return rfs_fail_null(error, RFS_ERROR_LIMIT, "past the limit of 2^20 steps in a window");
    cut.shift = MIN(cut.shift, RFS_MAX_RECORD_SIZE); /* no episode has more steps */
    return cut_view(view, cut, error);
}
