#include "view/mixture.h"

#include "view/selection.h"

#define INDEX_BITS 24
G_STATIC_ASSERT(RFS_MAX_MIX_WEIGHT < 1 << INDEX_BITS);

#define BATCH 128

typedef struct {
    RfsView *view; /* counted */
    uint64_t weight;
} Member;

typedef struct {
    RfsView view;
    uint64_t period; /* the sum of the weights, after which the order of members repeats */
    size_t count;
    Member members[];
} Mixture;

/* How many records come before record `index` of a member: those with a lower rank, and those with
 * the same of an earlier member. A rank is an odd number over twice the weight. */
static uint64_t position_of(const Mixture *mixture, size_t member, uint64_t index)
{
    uint64_t position = 0;

    for (size_t other = 0; other < mixture->count; other++) {
        uint64_t bound = (2 * index + 1) * mixture->members[other].weight - (other >= member);
        position += (bound / mixture->members[member].weight + 1) / 2;
    }
    return position;
}

/* The member and the index of each position in one period. */
static RfsBlock *build_period(void *data, GError **error)
{
    const Mixture *mixture = data;
    RfsBlock *table =
        rfs_block_new_table(rfs_view_cache(data), 4 * mixture->period, "this mixture", error);

    for (uint32_t member = 0; table && member < mixture->count; member++)
        for (uint32_t index = 0; index < mixture->members[member].weight; index++)
            ((uint32_t *)table->data)[position_of(mixture, member, index)] =
                member << INDEX_BITS | index;
    return table;
}

/* Turns a position into one of the member that it returns. */
static uint8_t find_member(const Mixture *mixture, const RfsBlock *period, uint64_t *position)
{
    uint8_t member = 0;

    if (!period) {
        while (*position >= mixture->members[member].view->count)
            *position -= mixture->members[member++].view->count;
        return member;
    }

    uint32_t entry = ((const uint32_t *)period->data)[*position % mixture->period];
    member = (uint8_t)(entry >> INDEX_BITS);
    *position = *position / mixture->period * mixture->members[member].weight +
                (entry & ((1U << INDEX_BITS) - 1));
    return member;
}

static bool map_few(const Mixture *mixture, const RfsBlock *period, uint64_t *positions,
                    size_t count, GError **error)
{
    uint8_t owners[BATCH];
    uint64_t own[BATCH];

    for (size_t i = 0; i < count; i++)
        owners[i] = find_member(mixture, period, &positions[i]);
    for (size_t member = 0; member < mixture->count; member++) {
        size_t own_count = 0;

        for (size_t i = 0; i < count; i++)
            if (owners[i] == member)
                own[own_count++] = positions[i];
        if (own_count && !rfs_view_map(mixture->members[member].view, NULL, own, own_count, error))
            return false;
        for (size_t i = count; own_count; i--)
            if (owners[i - 1] == member)
                positions[i - 1] = own[--own_count];
    }
    return true;
}

static bool map_mixture(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    static const RfsBlockKind periods = {build_period};
    const Mixture *mixture = (Mixture *)view;
    g_autoptr(RfsBlock) period = NULL;

    if (mixture->period && !(period = rfs_view_table(view, &periods, error)))
        return false;
    for (size_t done = 0; done < count; done += BATCH)
        if (!map_few(mixture, period, positions + done, MIN(count - done, BATCH), error))
            return false;
    return true;
}

static void clear_mixture(RfsView *view)
{
    for (size_t i = 0; i < ((Mixture *)view)->count; i++)
        rfs_view_unref(((Mixture *)view)->members[i].view);
}

/* There are at most 128 members, all with the same features. Without weights they come one after
 * another. Otherwise each weight is at least 1, and together at most RFS_MAX_MIX_WEIGHT. */
static RfsView *new_mixture(RfsView *root, const Member *members, size_t count)
{
    static const RfsViewType type = {map_mixture, .clear = clear_mixture};
    Mixture *mixture = rfs_view_derive(root, &type, sizeof *mixture + count * sizeof *members, 0);
    RfsView *view = &mixture->view;
    uint64_t total = 0;

    mixture->count = count;
    view->kept = members->view->kept;
    for (size_t i = 0; i < count; i++) {
        mixture->members[i] = (Member){rfs_view_ref(members[i].view), members[i].weight};
        mixture->period += members[i].weight;
        view->operator_count = MAX(view->operator_count, members[i].view->operator_count);
        total += members[i].view->count;
    }
    for (size_t i = 0; mixture->period && i < count; i++)
        total = MIN(total, position_of(mixture, i, members[i].view->count));
    view->count = total;
    return view;
}

static bool parse_member(RfsView *root, char *name, bool has_weight, Member *member, GError **error)
{
    char *dot = has_weight ? strrchr(name, '.') : NULL;
    uint64_t count;

    if (has_weight &&
        (!dot || dot[1] == '0' ||
         !g_ascii_string_to_unsigned(dot + 1, 10, 1, UINT32_MAX, &member->weight, NULL)))
        return rfs_fail(error, RFS_ERROR_PATH,
                        "'%s' needs a weight of at least 1, with no leading zero", name);
    if (dot)
        *dot = '\0';

    RfsView *named = rfs_view_named(root, name);
    if (!(member->view = named ? rfs_view_ref(named) : rfs_apply_split(root, name, error))) {
        g_prefix_error(error, "'%s' is no --view, and ", name);
        return false;
    }
    return rfs_view_count(member->view, &count, error);
}

static void clear_member(void *member)
{
    rfs_view_unref(((Member *)member)->view);
}

static RfsView *combine(RfsView *view, const char *text, bool has_weights, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    g_autoptr(GArray) array = g_array_new(false, true, sizeof(Member));
    uint64_t weight = 0;

    if (view->parent)
        return rfs_fail_null(error, RFS_ERROR_PATH, "it works only at the root");
    g_array_set_clear_func(array, clear_member);
    Member *members = (Member *)g_array_set_size(array, g_strv_length(names))->data;
    for (unsigned i = 0; i < array->len; weight += members[i++].weight) {
        if (!parse_member(view, names[i], has_weights, &members[i], error))
            return NULL;
        if (members[i].view->collection != members->view->collection)
            return rfs_fail_null(error, RFS_ERROR_PATH, "%s and %s differ in steps or windows",
                                 names[0], names[i]);
        if (members[i].view->kept != members->view->kept)
            return rfs_fail_null(error, RFS_ERROR_PATH, "%s and %s differ in keep or drop",
                                 names[0], names[i]);
    }
    if (weight > RFS_MAX_MIX_WEIGHT)
        return rfs_fail_null(error, RFS_ERROR_LIMIT,
                             "the weights add up past the limit of 1,000,000");

    g_autoptr(RfsView) mixture =
        array->len ? new_mixture(rfs_view_root(members->view), members, array->len) : NULL;
    if (mixture && mixture->count > RFS_MAX_VIEW_RECORDS)
        return rfs_fail_null(error, RFS_ERROR_LIMIT, "past the limit of 2^36 records in a view");
    if (mixture && mixture->operator_count == RFS_MAX_OPERATORS)
        return rfs_fail_null(error, RFS_ERROR_LIMIT, "past the limit of 64 operators in a path");
    return g_steal_pointer(&mixture);
}

RfsView *rfs_apply_concat(RfsView *view, const char *text, GError **error)
{
    return combine(view, text, false, error);
}

RfsView *rfs_apply_mix(RfsView *view, const char *text, GError **error)
{
    return combine(view, text, true, error);
}
