/* How the records of a collection are cut into steps or windows, and what those hold. */
#pragma once

#include "collection/collection.h"
#include "decode/message_writer.h"
#include "schema/step_keys.h"

typedef struct {
    uint64_t window; /* 0 for single steps */
    uint64_t shift;
    bool pads;
    const RfsKeySet *kept;
} RfsCut;

/* One feature of the steps. */
typedef struct {
    const RfsKey *from;
    RfsBytes key;
    bool is_sequence;
    RfsDivision division;
    GPtrArray *row_lengths; /* of RfsKey, for a ragged one */
} RfsTrack;

/* Where the records go that come of one episode. One that starts from zeros only counts them. */
typedef struct {
    RfsMessageWriter *message;
    bool (*emit)(void *data, RfsRange steps, GError **error); /* takes the message */
    void *data;
    uint64_t count;
    unsigned unshown; /* a bit for each RfsUnshownKind among them */
} RfsStepSink;

typedef struct {
    const RfsRecord *record;
    const RfsExample *example;
    uint64_t index; /* for episode_index */
} RfsEpisode;

typedef struct RfsCutter RfsCutter;
typedef struct RfsEventHistory RfsEventHistory;

/* What is in an episode. `cut` fails with RFS_ERROR_DAMAGE, before it gives any step, for an
 * episode that cannot be cut. `state` lasts for one pass over a shard, and starts out NULL. */
typedef struct {
    bool (*prepare)(RfsCutter *cutter, GError **error); /* for cuts and digests; may be NULL */
    bool (*cut)(const RfsCutter *cutter, const RfsEpisode *episode, GHashTable **state,
                RfsStepSink *sink, GError **error);
    void (*put_history)(GString *recipe, const RfsCutter *cutter, const RfsShard *shard);
    bool may_end_torn; /* a shard's last record is not damage if it is unfinished, but nothing */
} RfsEpisodeFormat;

/* Once prepared it does not change, and threads share it. */
struct RfsCutter {
    const RfsCollection *episodes;
    RfsCut cut;
    const RfsEpisodeFormat *format;
    GArray *tracks; /* of RfsTrack, with the feature lists last */
    RfsBytes episode_key, step_key, pad_key;
    GStringChunk *strings;
    RfsEventHistory *history; /* for event files */
};

/* Call it before the cutter is used on records or for digests. It may take a pass over them. */
RFS_MUST_USE bool rfs_cutter_prepare(RfsCutter *cutter, GError **error);

/* Whether a damaged episode gives no step, where it would otherwise give a damaged one. */
bool rfs_cutter_ignores(const RfsCutter *cutter, const RfsRecord *episode);

/* Names a saved file that holds `what` of the steps of one shard. */
RfsDigest rfs_cutter_digest(const RfsCutter *cutter, const char *what, const RfsShard *shard);

/* Puts the entries of episode_index and step_index. */
void rfs_put_step_indexes(RfsMessageWriter *message, const RfsCutter *cutter,
                          const RfsEpisode *episode, uint64_t step);
