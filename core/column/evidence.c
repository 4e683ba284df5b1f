#include "column/evidence.h"

#include "base/numbers.h"
#include "tensor/tensor_proto.h"

/* A rule says where a key's shape might be: a prefix that is cut from the key, and a list of names
 * to put after it. Its number is the prefix's times the count of lists, plus the list's. Indexes
 * hold sets of those numbers as bits, so a change to either order takes a new format version. */
enum {
    KEY_AND_SLASH,
    KEY_AND_UNDERSCORE,
    TO_LAST_SLASH,
    TO_LAST_UNDERSCORE,
    BARE,
    PREFIX_COUNT
};

static const char *const name_lists[][3] = {
    {"shape"}, {"height", "width", "depth"}, {"height", "width", "channels"}, {"height", "width"}};

#define RULE_COUNT (PREFIX_COUNT * G_N_ELEMENTS(name_lists))
#define ALL_RULES ((1U << RULE_COUNT) - 1)
#define HEIGHT_AND_WIDTH_RULES 0x88888U /* the last list, with each prefix */
#define LONGEST_NAME sizeof "_channels"

/* Rules are numbered from the likeliest. Fails if this one cannot apply to the key. */
static bool rule_neighbours(RfsBytes key, unsigned rule, RfsNeighbours *neighbours)
{
    unsigned prefix = rule / G_N_ELEMENTS(name_lists);
    const char *const *names = name_lists[rule % G_N_ELEMENTS(name_lists)];
    char separator = prefix == KEY_AND_SLASH || prefix == TO_LAST_SLASH ? '/' : '_';

    if (prefix == TO_LAST_SLASH || prefix == TO_LAST_UNDERSCORE) {
        const uint8_t *last = memrchr(key.data, separator, key.size);
        if (!last)
            return false;
        key.size = (size_t)(last - key.data);
    }
    if (prefix != BARE && key.size + LONGEST_NAME > RFS_MAX_NEIGHBOUR_KEY)
        return false;
    for (neighbours->count = 0; neighbours->count < 3 && *names; names++) {
        char *start = neighbours->room[neighbours->count], *end = start;
        if (prefix != BARE) {
            end = mempcpy(start, key.data, key.size);
            *end++ = separator;
        }
        neighbours->keys[neighbours->count++] =
            rfs_bytes(start, (size_t)(stpcpy(end, *names) - start));
    }
    return true;
}

static bool likeliest_neighbours(uint32_t rules, RfsBytes key, RfsNeighbours *neighbours)
{
    return rules && rule_neighbours(key, (unsigned)g_bit_nth_lsf(rules, -1), neighbours);
}

bool rfs_evidence_neighbours(const RfsEvidence *evidence, RfsBytes key, RfsRatio ratio,
                             RfsNeighbours *neighbours)
{
    return likeliest_neighbours(ALL_RULES & ~evidence->misfits[ratio], key, neighbours);
}

bool rfs_evidence_rgb_neighbours(const RfsEvidence *evidence, RfsBytes key,
                                 RfsNeighbours *neighbours)
{
    return likeliest_neighbours(HEIGHT_AND_WIDTH_RULES & ~evidence->misfits[RFS_RATIO_3], key,
                                neighbours);
}

/* The product of the shape that a rule finds for a key in one record. Fails if it finds none. */
static bool rule_product(const RfsExample *example, RfsBytes key, unsigned rule, uint64_t *product)
{
    RfsNeighbours neighbours;
    RfsForm form = {0};

    if (!rule_neighbours(key, rule, &neighbours))
        return false;
    for (unsigned i = 0; i < neighbours.count; i++) {
        const RfsFeature *sizes = rfs_example_find(example, neighbours.keys[i], false);
        if (!sizes || sizes->kind != RFS_KIND_INT64 || !sizes->count ||
            (neighbours.count > 1 && sizes->count > 1) ||
            !rfs_form_append_all(&form, example, sizes))
            return false;
    }
    *product = rfs_form_count(&form);
    return true;
}

static bool is_in_ratio(uint64_t size, uint64_t product, RfsRatio ratio)
{
    static const unsigned factors[] = {1, 2, 3, 4, 8};

    if (ratio == RFS_RATIO_BASE64)
        return size == 4 * rfs_divide_up(product, 3) || size == rfs_divide_up(4 * product, 3);
    return size == factors[ratio] * product;
}

static bool have_one_size(const RfsExample *example, const RfsFeature *feature, uint64_t size)
{
    RfsValues values = rfs_feature_values(example, feature);

    for (RfsValue value; rfs_values_next(&values, &value);)
        if (value.bytes.size != size)
            return false;
    return true;
}

static uint32_t live_rules(const RfsEvidence *evidence)
{
    uint32_t broken = ALL_RULES;

    for (RfsRatio ratio = 0; ratio < RFS_RATIO_COUNT; ratio++)
        broken &= evidence->misfits[ratio];
    return ALL_RULES & ~broken;
}

/* The other ratios count for less, so they are given up on once a record fits the first. */
static void try_rules(RfsEvidence *evidence, const RfsExample *example, const RfsFeature *feature)
{
    uint32_t live = live_rules(evidence);

    if (!live)
        return;

    uint64_t size = rfs_feature_first(example, feature).bytes.size, product;
    bool has_one_size = feature->count == 1 || have_one_size(example, feature, size);
    for (; live; live &= live - 1) {
        unsigned rule = (unsigned)__builtin_ctz(live);
        bool applies = has_one_size && rule_product(example, feature->key, rule, &product);
        for (RfsRatio ratio = 0; ratio < RFS_RATIO_COUNT; ratio++)
            if (!(evidence->misfits[ratio] & 1U << rule) &&
                !(applies && is_in_ratio(size, product, ratio)))
                evidence->misfits[ratio] |= 1U << rule;
    }
    for (RfsRatio ratio = RFS_RATIO_2;
         size && evidence->misfits[RFS_RATIO_1] != ALL_RULES && ratio < RFS_RATIO_COUNT; ratio++)
        evidence->misfits[ratio] = ALL_RULES;
}

static void add_to_pattern(RfsPattern *pattern, bool holds, const RfsForm *form)
{
    if (!holds || pattern->state == RFS_PATTERN_FAILS)
        *pattern = (RfsPattern){RFS_PATTERN_FAILS};
    else if (pattern->state == RFS_PATTERN_UNSEEN)
        *pattern = (RfsPattern){RFS_PATTERN_HOLDS, *form};
    else
        rfs_form_merge(&pattern->form, form);
}

static void try_as_protos(RfsPattern *pattern, RfsValues values)
{
    RfsTensorProto proto;

    for (RfsValue value; pattern->state != RFS_PATTERN_FAILS && rfs_values_next(&values, &value);)
        add_to_pattern(pattern, rfs_tensor_proto_parse(&proto, values.pager, value.bytes),
                       &proto.form);
}

static void try_as_rows(RfsPattern *pattern, const RfsExample *example, const RfsFeature *feature)
{
    const RfsStep *steps = example->steps + feature->first_step;
    bool are_alike = true;

    for (uint32_t i = 0; i < feature->step_count; i++)
        are_alike &= steps[i].count == steps->count && steps[i].kind == feature->kind;
    add_to_pattern(pattern, are_alike,
                   &(RfsForm){rfs_dtype_of_kind(feature->kind), 1, {(int32_t)steps->count}});
}

/* Once all of them have varied there is nothing left to learn. */
static void try_as_dims(RfsPattern *pattern, const RfsExample *example, const RfsFeature *feature)
{
    RfsForm form = {RFS_DTYPE_INT64};
    bool any_is_known = false;

    if (feature->count == 1 && feature->kind == RFS_KIND_INT64 && pattern->form.rank == 1 &&
        rfs_feature_first(example, feature).integer == pattern->form.dims[0])
        return;
    add_to_pattern(pattern,
                   feature->kind == RFS_KIND_INT64 && rfs_form_append_all(&form, example, feature),
                   &form);
    for (unsigned i = 0; pattern->form.rank != RFS_ANY_RANK && i < pattern->form.rank; i++)
        any_is_known |= pattern->form.dims[i] != RFS_ANY_SIZE;
    if (!any_is_known)
        *pattern = (RfsPattern){RFS_PATTERN_FAILS};
}

void rfs_evidence_add(RfsEvidence *evidence, const RfsExample *example, const RfsFeature *feature)
{
    bool has_rows = feature->is_sequence && feature->step_count && feature->kind &&
                    feature->kind != RFS_KIND_BYTES;

    if (!feature->count && !has_rows)
        return;
    if (feature->kind == RFS_KIND_BYTES)
        try_rules(evidence, example, feature);
    if (evidence->pattern.state == RFS_PATTERN_FAILS)
        return;
    if (feature->kind == RFS_KIND_BYTES)
        try_as_protos(&evidence->pattern, rfs_feature_values(example, feature));
    else if (feature->is_sequence)
        try_as_rows(&evidence->pattern, example, feature);
    else
        try_as_dims(&evidence->pattern, example, feature);
}

void rfs_put_evidence(GString *out, const RfsEvidence *evidence)
{
    rfs_put_varint(out, evidence->pattern.state);
    rfs_put_form(out, &evidence->pattern.form);
    for (RfsRatio ratio = 0; ratio < RFS_RATIO_COUNT; ratio++)
        rfs_put_varint(out, evidence->misfits[ratio]);
}

void rfs_evidence_merge(RfsEvidence *evidence, RfsParser *saved)
{
    RfsPatternState state = (RfsPatternState)rfs_take_up_to(saved, RFS_PATTERN_FAILS);
    RfsForm form = rfs_take_form(saved);

    if (form.rank > RFS_MAX_RANK && form.rank != RFS_ANY_RANK)
        rfs_parser_fail(saved);
    if (state != RFS_PATTERN_UNSEEN)
        add_to_pattern(&evidence->pattern, state == RFS_PATTERN_HOLDS, &form);
    for (RfsRatio ratio = 0; ratio < RFS_RATIO_COUNT; ratio++)
        evidence->misfits[ratio] |= (uint32_t)rfs_take_up_to(saved, ALL_RULES);
}
