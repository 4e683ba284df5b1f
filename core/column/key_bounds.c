#include "column/key_bounds.h"

#include <inttypes.h>

RfsKeyStats *rfs_bound_key(RfsStats *bounds, RfsBytes key, bool is_sequence, RfsKind kind,
                           uint64_t count)
{
    RfsKeyStats *bound = rfs_stats_entry(bounds, key, is_sequence);

    if (!bound)
        return NULL;
    *bound = (RfsKeyStats){
        bound->key,
        is_sequence,
        .kinds = 1U << kind,
        .min_count = count == RFS_ANY_COUNT ? 0 : count,
        .max_count = count,
        .max_bytes_count = kind == RFS_KIND_BYTES ? count : 0,
        .values.max_size = RFS_MAX_RECORD_SIZE,
        .evidence.pattern.state = RFS_PATTERN_FAILS,
        .is_declared = true,
        .may_lack = !count || count == RFS_ANY_COUNT,
    };
    memset(bound->evidence.misfits, 0xff, sizeof bound->evidence.misfits);
    return bound;
}

static bool has_one_size(const RfsKeyStats *key)
{
    return key->values.min_size == key->values.max_size;
}

static void bound_like(RfsKeyStats *bound, const RfsKeyStats *seen, uint64_t record_count)
{
    bool is_raw = has_one_size(seen) && 2 * seen->values.opaque >= seen->values.count;

    bound->kinds = seen->kinds;
    bound->step_kinds = seen->step_kinds;
    bound->min_count = MIN(bound->min_count, seen->min_count);
    bound->may_lack |= seen->filled < record_count;
    if (seen->is_sequence || seen->max_bytes_count)
        bound->evidence = seen->evidence;
    if (!seen->max_bytes_count)
        return;
    bound->max_bytes_count = bound->max_count;
    bound->images = rfs_key_is_mostly_images(seen) || seen->images == seen->filled;
    bound->image_media = seen->image_media;
    bound->values.sounds = 2 * seen->values.sounds > seen->filled;
    bound->values.has_binary = seen->values.has_binary;
    bound->is_string = !bound->images && !bound->values.sounds && !is_raw;
    if (is_raw && !bound->images)
        bound->values = (RfsValueStats){1, 1, seen->values.min_size, seen->values.max_size, true};
}

RfsStats *rfs_bounds_like(const RfsStats *seen, uint64_t record_count)
{
    g_autoptr(GPtrArray) keys = rfs_stats_keys(seen);
    RfsStats *bounds = keys ? rfs_stats_new() : NULL;

    for (unsigned i = 0; keys && i < keys->len; i++) {
        const RfsKeyStats *key = keys->pdata[i];
        bool is_fixed = key->min_count == key->max_count && key->records > 1 && !key->is_sequence;
        uint64_t count =
            is_fixed || (key->max_count == 1 && !key->is_sequence) ? key->max_count : RFS_ANY_COUNT;

        bound_like(rfs_bound_key(bounds, key->key, key->is_sequence, RFS_KIND_NONE, count), key,
                   record_count);
    }
    return bounds;
}

static bool keeps_pattern(const RfsPattern *bound, const RfsPattern *seen)
{
    RfsForm both = bound->form;

    if (bound->state != RFS_PATTERN_HOLDS || seen->state == RFS_PATTERN_UNSEEN)
        return true;
    rfs_form_merge(&both, &seen->form);
    return seen->state == RFS_PATTERN_HOLDS && rfs_form_equal(&both, &bound->form);
}

static char *breach_of_key(const RfsKeyStats *bound, const RfsKeyStats *seen)
{
    g_autofree char *name = g_strndup((const char *)seen->key.data, seen->key.size);

    if (!bound)
        return g_strdup_printf("has the feature %s, which is not declared", name);

    unsigned strange = (seen->kinds & ~bound->kinds) | (seen->step_kinds & ~bound->step_kinds);
    if (strange >> RFS_KIND_BYTES)
        return g_strdup_printf("has %s values in %s, which is declared otherwise",
                               rfs_kind_name((RfsKind)g_bit_nth_lsf(strange, RFS_KIND_NONE)), name);
    if (seen->max_count > bound->max_count || seen->min_count < bound->min_count)
        return g_strdup_printf(
            "has a record with %" PRIu64 " values in %s, which is declared with %" PRIu64,
            seen->max_count > bound->max_count ? seen->max_count : seen->min_count, name,
            bound->max_count);
    if ((has_one_size(bound) && seen->values.count &&
         (!has_one_size(seen) || seen->values.max_size != bound->values.max_size)) ||
        !keeps_pattern(&bound->evidence.pattern, &seen->evidence.pattern))
        return g_strdup_printf("has values in %s of another size or shape than is declared", name);
    return NULL;
}

char *rfs_find_breach(const RfsStats *bounds, const RfsStats *seen, uint64_t record_count)
{
    g_autoptr(GPtrArray) seen_keys = rfs_stats_keys(seen), bound_keys = rfs_stats_keys(bounds);

    if (!seen_keys)
        return g_strdup("has far more features than are declared");
    for (unsigned i = 0; i < seen_keys->len; i++) {
        const RfsKeyStats *key = seen_keys->pdata[i];
        char *breach = breach_of_key(rfs_stats_find(bounds, key->key, key->is_sequence), key);

        if (breach)
            return breach;
    }
    for (unsigned i = 0; i < bound_keys->len; i++) {
        const RfsKeyStats *bound = bound_keys->pdata[i];
        const RfsKeyStats *key = rfs_stats_find(seen, bound->key, bound->is_sequence);

        if (!bound->may_lack && (key ? key->filled : 0) < record_count)
            return g_strdup_printf("has a record with no %.*s, which is declared for all",
                                   (int)bound->key.size, bound->key.data);
    }
    return NULL;
}

/* What the values turned out to be shapes no file that the bounds alone would give. It tells their
 * names sooner, and finds media and tensors among strings. */
static void keep_content(RfsKeyStats *key, const RfsKeyStats *seen)
{
    if (!seen->max_bytes_count || !(key->is_string || key->images || key->values.sounds))
        return;
    key->images = seen->images ? key->filled - (seen->filled - seen->images) : 0;
    key->image_media = seen->image_media;
    key->values.sounds =
        seen->values.sounds ? key->filled - (seen->filled - seen->values.sounds) : 0;
    key->values.image_types = seen->values.image_types;
    key->values.sound_types = seen->values.sound_types;
    key->values.has_binary = seen->values.has_binary;
    if (key->is_string)
        key->evidence = seen->evidence;
}

void rfs_impose_bounds(RfsStats *stats, bool is_counted, const RfsStats *bounds,
                       uint64_t record_count)
{
    g_autoptr(GPtrArray) keys = rfs_stats_keys(bounds);

    for (unsigned i = 0; i < keys->len; i++) {
        const RfsKeyStats *bound = keys->pdata[i];
        RfsKeyStats *key = rfs_stats_entry(stats, bound->key, bound->is_sequence);

        if (!key) /* there are too many, so none is shown */
            return;

        RfsKeyStats seen = *key;
        *key = *bound;
        key->key = seen.key;
        key->records = key->filled = record_count;
        key->images *= record_count;
        key->values.sounds *= record_count;
        key->was_counted = is_counted;
        key->counted =
            (RfsKeyCounts){seen.records, MIN(seen.min_count, seen.max_count), seen.max_count};
        if (is_counted)
            keep_content(key, &seen);
    }
}
