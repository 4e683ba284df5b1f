#include "view/arithmetic.h"

#include "base/numbers.h"
#include "view/permutation.h"

typedef struct {
    RfsView view;
    uint64_t first, step;
} Slice;

static bool map_slice(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    const Slice *slice = (Slice *)view;

    for (size_t i = 0; i < count; i++)
        positions[i] = slice->first + positions[i] * slice->step;
    return true;
}

RfsView *rfs_view_new_slice(RfsView *parent, uint64_t first, uint64_t step, uint64_t count)
{
    static const RfsViewType type = {map_slice, .keeps_order = true};
    Slice *slice = rfs_view_derive(parent, &type, sizeof *slice, count);

    slice->first = first;
    slice->step = step;
    return &slice->view;
}

bool rfs_map_to_itself(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    return true;
}

static bool count_parent(RfsView *view, uint64_t *count, GError **error)
{
    return rfs_view_count(view->parent, count, error);
}

static RfsView *new_alias(RfsView *parent)
{
    static const RfsViewType type = {rfs_map_to_itself, count_parent, rfs_view_one_copy,
                                     .keeps_order = true};
    RfsView *view = rfs_view_derive(parent, &type, sizeof *view, parent->count);

    view->reads_on = parent->reads_on;
    return view;
}

RfsView *rfs_view_new_narrowed(RfsView *parent, const RfsKeySet *kept)
{
    RfsView *view = new_alias(parent);

    view->kept = kept;
    return view;
}

RfsView *rfs_view_new_batched(RfsView *parent, uint64_t batch_size)
{
    RfsView *view = new_alias(parent);

    view->batch_size = batch_size;
    return view;
}

void rfs_map_ranges(const uint64_t *starts, const uint64_t *sources, size_t range_count,
                    uint64_t *positions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t range = rfs_count_up_to(starts, range_count, positions[i]) - 1;
        positions[i] += sources[range] - starts[range];
    }
}

typedef struct {
    RfsView view;
    size_t range_count;
    uint64_t starts[]; /* and then the sources */
} Pick;

static bool map_pick(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    const Pick *pick = (Pick *)view;

    rfs_map_ranges(pick->starts, pick->starts + pick->range_count, pick->range_count, positions,
                   count);
    return true;
}

RfsView *rfs_view_new_pick(RfsView *parent, const RfsRange *ranges, size_t count)
{
    static const RfsViewType type = {map_pick};
    Pick *pick = rfs_view_derive(parent, &type, sizeof *pick + 2 * count * sizeof(uint64_t), 0);

    pick->range_count = count;
    for (size_t i = 0; i < count; i++) {
        pick->starts[i] = pick->view.count;
        pick->starts[count + i] = ranges[i].start;
        pick->view.count += ranges[i].end - ranges[i].start;
    }
    return &pick->view;
}

typedef struct {
    RfsView view;
    uint64_t ranks, done;
} Rest;

/* Every part loses the same, so what is left of rank R's starts at floor(count * R / ranks), as its
 * part of this view would. */
static bool map_rest(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    const Rest *rest = (Rest *)view;
    uint64_t left = view->count;

    for (size_t i = 0; i < count; i++) {
        uint64_t rank = (uint64_t)(((__uint128_t)(positions[i] + 1) * rest->ranks - 1) / left);
        positions[i] += (rank + 1) * rest->done;
    }
    return true;
}

RfsView *rfs_view_new_rest(RfsView *parent, uint64_t ranks, uint64_t done)
{
    static const RfsViewType type = {map_rest, .keeps_order = true};
    uint64_t left = done <= parent->count / ranks ? parent->count - ranks * done : 0;
    Rest *rest = rfs_view_derive(parent, &type, sizeof *rest, left);

    rest->ranks = ranks;
    rest->done = done;
    return &rest->view;
}

static bool map_repeat(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    uint64_t period = view->parent->count;

    for (size_t i = 0; i < count; i++)
        positions[i] %= period;
    return true;
}

static uint64_t repeat_copies(const RfsView *view)
{
    return view->count / MAX(view->parent->count, 1);
}

RfsView *rfs_view_new_repeat(RfsView *parent, uint64_t times)
{
    static const RfsViewType type = {map_repeat, .copies = repeat_copies};
    RfsView *view = rfs_view_derive(parent, &type, sizeof *view, parent->count * times);

    view->grouping = parent->grouping;
    return view;
}

typedef struct {
    RfsView view;
    RfsPermutation permutation;
} Shuffle;

static bool map_shuffle(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    rfs_permute_all(&((Shuffle *)view)->permutation, positions, count);
    return true;
}

RfsView *rfs_view_new_shuffle(RfsView *parent, uint64_t seed)
{
    static const RfsViewType type = {map_shuffle, .copies = rfs_view_one_copy};
    Shuffle *shuffle = rfs_view_derive(parent, &type, sizeof *shuffle, parent->count);

    shuffle->permutation = rfs_permutation(parent->count, seed);
    return &shuffle->view;
}
