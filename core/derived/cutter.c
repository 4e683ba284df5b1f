#include "derived/cutter.h"

#include "decode/wide_numbers.h"
#include "schema/typing.h"

#define PLAN_VERSION 2

bool rfs_cutter_prepare(RfsCutter *cutter, GError **error)
{
    return !cutter->format->prepare || cutter->format->prepare(cutter, error);
}

bool rfs_cutter_ignores(const RfsCutter *cutter, const RfsRecord *episode)
{
    return cutter->format->may_end_torn && episode->damage &&
           episode->damage->cause == RFS_DAMAGE_TORN &&
           episode->number + 1 == episode->shard->count;
}

RfsDigest rfs_cutter_digest(const RfsCutter *cutter, const char *what, const RfsShard *shard)
{
    const RfsCollection *root = rfs_collection_root(cutter->episodes);
    g_autoptr(GString) out = g_string_new(what);

    rfs_put_varint(out, PLAN_VERSION);
    rfs_put_digest(out, &shard->index.name);
    rfs_put_digest(out, &shard->index.content);
    rfs_put_digest(out, &shard->decoder->lessons);
    rfs_put_varint(out, root->first_records[shard->number]);
    rfs_put_varint(out, cutter->cut.window);
    rfs_put_varint(out, cutter->cut.shift << 1 | cutter->cut.pads);
    if (cutter->history)
        cutter->format->put_history(out, cutter, shard);
    for (unsigned i = 0; i < cutter->tracks->len; i++) {
        const RfsTrack *track = &g_array_index(cutter->tracks, RfsTrack, i);

        rfs_put_sized(out, track->from->stats.key);
        rfs_put_varint(out, track->division << 1 | track->from->stats.is_sequence);
        rfs_put_varint(out, track->row_lengths->len);
        if ((track->from->stats.kinds | track->from->stats.step_kinds) >> RFS_KIND_DOUBLE)
            rfs_put_text(out, RFS_WIDE_MARK);
        if (track->from->purpose.step_width)
            rfs_put_varint(out, track->from->purpose.step_width);
        if (track->division == RFS_DIVISION_ROWS || track->division == RFS_DIVISION_VALUE_ROWS)
            rfs_put_type_recipe(out, &track->from->typing->type);
    }
    return rfs_digest(rfs_bytes_of_string(out));
}

void rfs_put_step_indexes(RfsMessageWriter *message, const RfsCutter *cutter,
                          const RfsEpisode *episode, uint64_t step)
{
    rfs_message_put_entry(message, cutter->episode_key, RFS_KIND_INT64,
                          &(RfsValue){.natural = episode->index});
    rfs_message_put_entry(message, cutter->step_key, RFS_KIND_INT64, &(RfsValue){.natural = step});
}
