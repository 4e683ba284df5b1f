#include "derived/cut.h"

#include "base/bytes_table.h"
#include "derived/episodes.h"
#include "derived/event_history.h"
#include "derived/events.h"
#include "schema/typing.h"

/* Adds underscores to a key until it is not among those `taken`, and takes it. */
static RfsBytes take_key(RfsCutter *cutter, GHashTable *taken, RfsBytes wanted)
{
    g_autoptr(GString) text = g_string_new_len((const char *)wanted.data, (gssize)wanted.size);
    RfsBytes *key = g_new(RfsBytes, 1);

    while (*key = rfs_bytes_of_string(text), g_hash_table_contains(taken, key))
        g_string_append_c(text, '_');
    key->data = (uint8_t *)g_string_chunk_insert_len(cutter->strings, text->str, (gssize)text->len);
    g_hash_table_add(taken, key);
    return *key;
}

static void add_track(RfsCutter *cutter, const RfsKey *key)
{
    const RfsSchema *schema = cutter->episodes->schema;
    RfsTrack track = {key, key->stats.key,
                      key->stats.is_sequence && (cutter->cut.window || !key->has_steps),
                      rfs_key_division(schema, key), g_ptr_array_new()};
    const RfsKey *lengths;

    while (track.division == RFS_DIVISION_RAGGED &&
           (lengths = rfs_key_row_lengths(schema, key, track.row_lengths->len)))
        g_ptr_array_add(track.row_lengths, (void *)lengths);
    g_array_append_val(cutter->tracks, track);
}

static int compare_forms(const void *a, const void *b)
{
    return ((const RfsTrack *)a)->is_sequence - ((const RfsTrack *)b)->is_sequence;
}

/* In a step, a feature list and a plain feature can meet under one key. The list keeps it. */
static void name_tracks(RfsCutter *cutter)
{
    g_autoptr(GHashTable) taken = rfs_bytes_table_new(g_free);
    RfsTrack *tracks = (RfsTrack *)cutter->tracks->data;
    g_autoptr(GPtrArray) displaced = g_ptr_array_new();

    for (unsigned i = cutter->tracks->len; i-- > 0;)
        if (!g_hash_table_contains(taken, &tracks[i].key))
            take_key(cutter, taken, tracks[i].key);
        else if (!cutter->cut.window &&
                 rfs_schema_find_key(cutter->episodes->schema, tracks[i].key, true)->has_steps)
            g_ptr_array_add(displaced, &tracks[i].key);
    for (unsigned i = 0; i < displaced->len; i++)
        *(RfsBytes *)displaced->pdata[i] =
            take_key(cutter, taken, *(RfsBytes *)displaced->pdata[i]);
    cutter->episode_key = take_key(cutter, taken, rfs_bytes_of_text("episode_index"));
    cutter->step_key = take_key(cutter, taken, rfs_bytes_of_text("step_index"));
    cutter->pad_key = take_key(cutter, taken, rfs_bytes_of_text("is_pad"));
}

static bool choose_format(RfsCutter *cutter, GError **error)
{
    const RfsCollection *episodes = cutter->episodes;
    bool has_events;

    cutter->format = &rfs_episodes_of_features;
    if (rfs_has_step_keys(episodes->schema, cutter->cut.kept))
        return true;
    if (rfs_has_step_keys(episodes->schema, NULL))
        return rfs_fail(error, RFS_ERROR_PATH, "keep or drop has left no feature that has steps");
    if (rfs_collection_is_cut(episodes))
        return rfs_fail(error, RFS_ERROR_PATH, "these records are single steps already");
    if (!rfs_find_events(episodes, &has_events, error))
        return false;
    cutter->format = &rfs_episodes_of_events;
    if (has_events)
        return !cutter->cut.window ||
               rfs_fail(error, RFS_ERROR_PATH,
                        "event files have no windows; steps/ has their values");
    return rfs_fail(error, RFS_ERROR_PATH, "%s",
                    episodes->schema
                        ? "no feature has steps; name the lists to divide with --steps KEY"
                        : "these records have no features, and so no steps; for other protobufs "
                          "than Examples, give --proto, --message and --steps KEY");
}

static void clear_track(void *track)
{
    g_ptr_array_unref(((RfsTrack *)track)->row_lengths);
}

RfsCutter *rfs_cutter_new(const RfsCollection *episodes, RfsCut cut, GError **error)
{
    const RfsSchema *schema = episodes->schema;
    g_autoptr(RfsCutter) cutter = g_new(RfsCutter, 1);

    *cutter = (RfsCutter){episodes, cut, .tracks = g_array_new(false, false, sizeof(RfsTrack)),
                          .strings = g_string_chunk_new(256)};
    g_array_set_clear_func(cutter->tracks, clear_track);
    if (!choose_format(cutter, error))
        return NULL;
    for (size_t i = 0; cutter->format == &rfs_episodes_of_features && i < schema->key_count; i++)
        if (rfs_key_set_has(cut.kept, &schema->keys[i]))
            add_track(cutter, &schema->keys[i]);
    name_tracks(cutter);
    g_array_sort(cutter->tracks, compare_forms);
    return g_steal_pointer(&cutter);
}

void rfs_cutter_free(RfsCutter *cutter)
{
    g_array_unref(cutter->tracks);
    g_string_chunk_free(cutter->strings);
    g_clear_pointer(&cutter->history, rfs_event_history_free);
    g_free(cutter);
}

static RfsKeyStats *expect_key(GPtrArray *keys, RfsBytes key, RfsKind kind, uint64_t count)
{
    RfsKeyStats *stats = g_new(RfsKeyStats, 1);

    *stats = (RfsKeyStats){key, .kinds = 1U << kind, .min_count = count, .max_count = count,
                           .max_bytes_count = kind == RFS_KIND_BYTES ? count : 0};
    g_ptr_array_add(keys, stats);
    return stats;
}

static int compare_keys(const void *first, const void *second)
{
    const RfsKeyStats *a = *(RfsKeyStats *const *)first, *b = *(RfsKeyStats *const *)second;

    return a->is_sequence != b->is_sequence ? a->is_sequence - b->is_sequence
                                            : rfs_bytes_compare(a->key, b->key);
}

GPtrArray *rfs_cutter_expected_keys(const RfsCutter *cutter)
{
    static const struct {
        const char *key;
        RfsKind kind;
    } of_events[] = {{"run", RFS_KIND_BYTES},
                     {"step", RFS_KIND_INT64},
                     {"tag", RFS_KIND_BYTES},
                     {"value", RFS_KIND_DOUBLE},
                     {"wall_time", RFS_KIND_DOUBLE}};
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);

    for (unsigned i = 0; i < cutter->tracks->len; i++) {
        const RfsTrack *track = &g_array_index(cutter->tracks, RfsTrack, i);
        RfsKeyStats *stats = expect_key(keys, track->key, RFS_KIND_NONE, 0);

        *stats = track->from->stats;
        stats->key = track->key;
        stats->is_sequence = track->is_sequence;
        stats->min_count = track->division ? 0 : stats->min_count; /* which leaves the shape open */
    }
    for (size_t i = 0; cutter->history && i < G_N_ELEMENTS(of_events); i++)
        expect_key(keys, rfs_bytes_of_text(of_events[i].key), of_events[i].kind, 1);
    expect_key(keys, cutter->episode_key, RFS_KIND_INT64, 1);
    expect_key(keys, cutter->step_key, RFS_KIND_INT64, 1);
    if (cutter->cut.pads)
        expect_key(keys, cutter->pad_key, RFS_KIND_INT64, cutter->cut.window);
    g_ptr_array_sort(keys, compare_keys);
    return keys;
}

/* The sizes of a step that the episodes' bounds do not spell out are the same in all steps, so the
 * steps that were `seen` tell them. */
static void divide_bound(RfsKeyStats *bound, RfsDivision division, const RfsKeyStats *seen,
                         uint64_t step_count)
{
    bool is_open = division == RFS_DIVISION_RAGGED || division == RFS_DIVISION_EVEN;

    bound->min_count = is_open ? 0 : seen->min_count;
    bound->max_count = is_open ? RFS_ANY_COUNT : seen->max_count;
    bound->max_bytes_count = bound->max_bytes_count ? bound->max_count : 0;
    bound->may_lack = is_open || seen->filled < step_count;
    if (division == RFS_DIVISION_VALUE_ROWS)
        bound->values = (RfsValueStats){1, 1, seen->values.min_size, seen->values.max_size, true};
}

RfsStats *rfs_cutter_bounds(const RfsCutter *cutter, const RfsStats *seen, uint64_t step_count)
{
    RfsStats *bounds = rfs_stats_new();

    for (unsigned i = 0; step_count && i < cutter->tracks->len; i++) {
        const RfsTrack *track = &g_array_index(cutter->tracks, RfsTrack, i);
        const RfsKey *from = track->from;
        const RfsKeyStats *whole =
            rfs_stats_find(cutter->episodes->bounds, from->stats.key, from->stats.is_sequence);
        const RfsKeyStats *in_steps = rfs_stats_find(seen, track->key, track->is_sequence);
        bool is_guessed = from->stats.is_sequence || (from->typing && !from->typing->origin &&
                                                      rfs_key_kind(from) == RFS_KIND_BYTES);

        if (!whole || (track->division && (is_guessed || !in_steps)))
            continue;

        RfsKeyStats *bound = rfs_stats_entry(bounds, track->key, track->is_sequence);
        if (!bound)
            break;

        RfsBytes key = bound->key;
        *bound = *whole;
        bound->key = key;
        if (track->division)
            divide_bound(bound, track->division, in_steps, step_count);
    }
    return bounds;
}
