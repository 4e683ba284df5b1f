#include "derived/episodes.h"

#include "derived/division.h"

#include <inttypes.h>

#define REMEDY "; leave one out with drop-KEY, or name those that belong together with --steps"

typedef struct {
    RfsDivided *features;
    size_t count;
    uint64_t step_count;
} Features;

static void clear_features(Features *features)
{
    for (size_t i = 0; i < features->count; i++)
        rfs_divided_clear(&features->features[i]);
    g_free(features->features);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Features, clear_features)

static bool fail_in(const RfsDivided *divided, GError **error)
{
    g_prefix_error(error, "%s: ", divided->track->from->name);
    return false;
}

static bool divide(Features *features, const RfsCutter *cutter, const RfsEpisode *episode,
                   GError **error)
{
    const RfsDivided *first = NULL;

    features->features = g_new(RfsDivided, cutter->tracks->len);
    for (unsigned i = 0; i < cutter->tracks->len; i++) {
        RfsDivided *next = &features->features[features->count++];

        if (!rfs_divided_init(next, &g_array_index(cutter->tracks, RfsTrack, i), episode, error))
            return fail_in(next, error);
        if (next->step_count == RFS_ANY_STEPS)
            continue;
        if (first && next->step_count != first->step_count)
            return rfs_fail(error, RFS_ERROR_DAMAGE,
                            "its features disagree on the number of steps: %s has %" PRIu64
                            ", but %s has %" PRIu64 REMEDY,
                            first->track->from->name, first->step_count, next->track->from->name,
                            next->step_count);
        first = first ? first : next;
    }
    features->step_count = first ? first->step_count : 0;
    for (size_t i = 0; features->step_count && i < features->count; i++)
        if (!rfs_divided_settle(&features->features[i], features->step_count, error))
            return fail_in(&features->features[i], error);
    return true;
}

static uint64_t cuts_in(RfsCut cut, uint64_t step_count)
{
    uint64_t shortest = cut.pads ? 1 : MAX(cut.window, 1);
    return step_count < shortest ? 0 : (step_count - shortest) / cut.shift + 1;
}

static void put_is_pad(RfsMessageWriter *message, RfsBytes key, RfsStepRange range)
{
    uint64_t count = range.end + range.padding - range.start;

    rfs_message_open_entry(message, key);
    rfs_message_open_feature(message, RFS_KIND_INT64, count);
    for (uint64_t step = range.start; step < range.end + range.padding; step++)
        rfs_message_put_varint(message, step >= range.end);
    rfs_message_close_feature(message, RFS_KIND_INT64, count);
    rfs_message_close_entry(message);
}

static void put_record(RfsMessageWriter *message, const RfsCutter *cutter,
                       const RfsEpisode *episode, Features *features, RfsStepRange range)
{
    RfsDivided *next = features->features, *end = next + features->count;

    rfs_message_begin(message);
    rfs_message_open(message, 1);
    for (; next < end && !next->track->is_sequence; next++)
        rfs_divided_put(next, range, message);
    rfs_put_step_indexes(message, cutter, episode, range.start);
    if (cutter->cut.pads)
        put_is_pad(message, cutter->pad_key, range);
    rfs_message_close(message);
    if (next == end)
        return;
    rfs_message_open(message, 2);
    for (; next < end; next++)
        rfs_divided_put(next, range, message);
    rfs_message_close(message);
}

static bool cut(const RfsCutter *cutter, const RfsEpisode *episode, GHashTable **state,
                RfsStepSink *sink, GError **error)
{
    g_auto(Features) features = {0};

    if (!divide(&features, cutter, episode, error))
        return false;
    sink->count = cuts_in(cutter->cut, features.step_count);
    for (uint64_t i = 0; sink->emit && i < sink->count; i++) {
        uint64_t start = i * cutter->cut.shift, wanted_end = start + MAX(cutter->cut.window, 1);
        uint64_t end = MIN(wanted_end, features.step_count);

        put_record(sink->message, cutter, episode, &features,
                   (RfsStepRange){start, end, wanted_end - end, cutter->cut.window});
        if (!sink->emit(sink->data, (RfsRange){start, end}, error))
            return false;
    }
    return true;
}

const RfsEpisodeFormat rfs_episodes_of_features = {.cut = cut};
