#include "derived/step_collection.h"

#include "collection/meaning.h"
#include "derived/step_index.h"
#include "shard/assembly.h"
#include "shard/deferral.h"

#include <inttypes.h>

typedef struct {
    RfsCollection *steps;
    const GPtrArray *shards; /* of the episodes */
    RfsProgress progress;
} Opening;

static bool open_shard(void *data, size_t index, GError **error)
{
    Opening *opening = data;
    RfsCollection *steps = opening->steps;
    RfsShard *episodes = opening->shards->pdata[index];

    if (rfs_shard_is_stand_in(episodes))
        return true;
    if (steps->parent->is_lazy && !rfs_shard_open(episodes, error))
        return false;
    return (steps->shards->pdata[episodes->number] =
                rfs_step_shard_open(steps->state, episodes, &opening->progress, error));
}

static bool open_shards(RfsCollection *steps, const GPtrArray *shards, GError **error)
{
    Opening opening = {steps, shards, {steps->context, "indexing steps"}};

    g_ptr_array_set_size(steps->shards, (int)steps->parent->shards->len);
    for (size_t i = 0; i < shards->len; i++)
        opening.progress.total += ((const RfsShard *)shards->pdata[i])->size;

    bool ok = rfs_scan_in_parallel(steps->context, shards->len, open_shard, &opening, error);
    rfs_progress_end(&opening.progress);
    for (size_t i = 0; ok && i < steps->shards->len; i++)
        if (!steps->shards->pdata[i])
            steps->shards->pdata[i] = rfs_shard_stand_in(rfs_collection_shard(steps->parent, i));
    return ok;
}

/* Damage in the shards has been reported already, but not that which only cutting shows. */
static void report_uncut(const RfsCollection *steps)
{
    for (size_t i = 0; i < steps->shards->len; i++) {
        RfsShard *shard = rfs_collection_shard(steps, i);

        for (size_t j = 0; j < shard->info->damage_count; j++) {
            g_auto(RfsCursor) cursor = {0};
            g_autoptr(GError) error = NULL;
            RfsRecord record, origin;
            uint64_t step;

            if (!rfs_shard_locate(shard, shard->info->damage[j].record, &cursor, &record, NULL) ||
                !rfs_record_origin(&record, &origin, &step, NULL) || origin.damage ||
                rfs_record_check(&record, &error))
                continue;
            g_message("some records cannot be cut into steps, and intact/ leaves those out; the "
                      "first is %s",
                      error->message);
            return;
        }
    }
}

static void explain_emptiness(const RfsCollection *steps, RfsCut cut)
{
    if (!steps->count && cut.window > 1 && !cut.pads)
        g_message("no record has %" PRIu64 " steps, so there are no such windows; window-%" PRIu64
                  "-pad fills up short ones",
                  cut.window, cut.window);
}

static void inherit_meaning(RfsCollection *steps)
{
    const RfsCutter *cutter = steps->state;
    RfsKey *is_pad = rfs_schema_find_key(steps->schema, cutter->pad_key, false);

    for (unsigned i = 0; i < cutter->tracks->len; i++) {
        const RfsTrack *track = &g_array_index(cutter->tracks, RfsTrack, i);
        RfsKey *key = rfs_schema_find_key(steps->schema, track->key, track->is_sequence);
        if (key)
            rfs_key_inherit(steps->schema, key, steps->parent->schema, track->from,
                            cutter->cut.window);
    }
    if (is_pad)
        is_pad->has_steps = is_pad->is_list = true;
}

static GPtrArray *expected_keys(const RfsCollection *steps)
{
    return rfs_cutter_expected_keys(steps->state);
}

static RfsStats *bounds(const RfsCollection *steps, const RfsStats *seen)
{
    return rfs_cutter_bounds(steps->state, seen, steps->count - steps->damaged_count);
}

RfsCollection *rfs_collection_cut(const RfsCollection *episodes, const GPtrArray *shards,
                                  RfsCut cut, GError **error)
{
    static const RfsDerivedKind kind = {expected_keys, bounds, inherit_meaning,
                                        (GDestroyNotify)rfs_cutter_free};
    RfsCutter *cutter = rfs_cutter_new(episodes, cut, error);

    if (!cutter)
        return NULL;

    g_autoptr(RfsCollection) steps = rfs_collection_new_derived(episodes, &kind, cutter);
    if (!rfs_cutter_prepare(cutter, error) || !open_shards(steps, shards, error) ||
        !rfs_collection_number_records(steps, error) || !rfs_find_meaning(steps, error))
        return NULL;
    rfs_collection_count_splits(steps);
    report_uncut(steps);
    explain_emptiness(steps, cut);
    return g_steal_pointer(&steps);
}

bool rfs_collection_steps_of(const RfsCollection *steps, uint64_t episode, RfsRange *numbers,
                             GError **error)
{
    size_t shard = rfs_collection_shard_of(steps->parent, episode)->number;

    if (!rfs_steps_of_episode(rfs_collection_shard(steps, shard),
                              episode - steps->parent->first_records[shard], numbers, error))
        return false;
    numbers->start += steps->first_records[shard];
    numbers->end += steps->first_records[shard];
    return true;
}
