#include "derived/episode_pass.h"

#include "shard/assembly.h"
#include "shard/record_iterator.h"

/* Steps take their bytes from all over an episode, so it is held whole wherever that fits. */
static uint64_t largest_held(const RfsCollection *collection)
{
    uint64_t passes = MIN(rfs_context_scanners(collection->context), collection->shards->len);
    return collection->context->options.memory / 4 / passes;
}

static bool describe(RfsEpisode *episode, const RfsCollection *root, RfsRecordIterator *records,
                     GError **error)
{
    const RfsRecord *record = records->record;
    RfsExample *example = &records->parsed.example;
    RfsRecord origin;
    uint64_t step;

    if (!rfs_record_origin(record, &origin, &step, error))
        return false;
    *episode = (RfsEpisode){record, records->example,
                            rfs_collection_number(root, origin.shard, origin.number)};
    if (record->damage || example->payload.data)
        return true;
    if (!records->frame)
        return rfs_record_page(&records->parsed, error);
    example->payload = rfs_bytes(records->frame + record->payload_offset, record->size);
    return true;
}

bool rfs_pass_over_episodes(const RfsCollection *episodes, RfsShard *shard, RfsEpisodeVisitor visit,
                            void *data, RfsProgress *progress, GError **error)
{
    g_auto(RfsRecordIterator) records = rfs_records_of_shard(shard, (RfsRange){0, shard->count});
    g_autoptr(GHashTable) state = NULL;
    uint64_t reported = 0;

    records.largest_held = largest_held(episodes);
    for (RfsEpisode episode; rfs_records_next(&records);) {
        if (!describe(&episode, rfs_collection_root(episodes), &records, error) ||
            !visit(data, &episode, &state, error))
            return false;
        if (records.record->offset - reported >= RFS_MIB) {
            rfs_progress_advance(progress, records.record->offset - reported);
            reported = records.record->offset;
        }
    }
    rfs_progress_advance(progress, shard->size - reported);
    return rfs_records_check(&records, error);
}

typedef struct {
    const RfsCutter *cutter;
    RfsShard *shard;
    RfsStepCount steps;
} ShardCount;

static bool count_episode(void *data, const RfsEpisode *episode, GHashTable **state, GError **error)
{
    ShardCount *shard = data;
    g_autoptr(GError) problem = NULL;
    RfsStepSink sink = {0};

    if (!episode->example)
        shard->steps.count += !rfs_cutter_ignores(shard->cutter, episode->record);
    else if (shard->cutter->format->cut(shard->cutter, episode, state, &sink, &problem))
        shard->steps.count += sink.count;
    else if (problem->code == RFS_ERROR_DAMAGE)
        shard->steps.count++;
    else
        return rfs_fail_with(error, &problem);
    shard->steps.unshown |= sink.unshown;
    return true;
}

static bool build_count(void *data, RfsWriter *writer, RfsProgress *progress, GError **error)
{
    ShardCount shard = *(ShardCount *)data;

    if (!rfs_pass_over_episodes(shard.cutter->episodes, shard.shard, count_episode, &shard,
                                progress, error))
        return false;
    rfs_writer_add(writer, RFS_SECTION_INFO, 0, rfs_bytes(&shard.steps, sizeof shard.steps));
    return true;
}

typedef struct {
    const RfsCutter *cutter;
    bool may_read;
    RfsProgress progress;
    _Atomic uint64_t count, unshown;
    _Atomic bool is_incomplete;
} Counting;

static bool count_shard(void *data, size_t index, GError **error)
{
    Counting *counting = data;
    RfsShard *shard = rfs_collection_shard(counting->cutter->episodes, index);
    RfsSaved saved = {shard->index.index_folder, shard->source,
                      rfs_cutter_digest(counting->cutter, "step totals", shard), build_count,
                      &(ShardCount){counting->cutter, shard}};

    if (!rfs_saved_open(&saved)) {
        if (!counting->may_read) {
            counting->is_incomplete = true;
            return true;
        }
        if (!rfs_saved_build(&saved, &counting->progress, error))
            return false;
    }

    g_autoptr(RfsBlock) page = rfs_saved_only_page(&saved, RFS_SECTION_INFO, error);
    if (!page || (page->size != sizeof(RfsStepCount) && !rfs_fail_malformed(error, &saved)))
        return false;
    counting->count += rfs_load64(page->data);
    counting->unshown |= rfs_load64(page->data + offsetof(RfsStepCount, unshown));
    return true;
}

bool rfs_count_steps(RfsCutter *cutter, bool may_read, RfsStepCount *steps, GError **error)
{
    const RfsCollection *episodes = cutter->episodes;
    Counting counting = {cutter, may_read, {episodes->context, "counting steps"}};

    *steps = (RfsStepCount){UINT64_MAX};
    if (!may_read && (cutter->format->prepare || episodes->is_lazy))
        return true;
    if (!rfs_cutter_prepare(cutter, error))
        return false;
    for (size_t i = 0; i < episodes->shards->len; i++)
        counting.progress.total += rfs_collection_shard(episodes, i)->size;

    bool ok = rfs_scan_in_parallel(episodes->context, episodes->shards->len, count_shard, &counting,
                                   error);
    rfs_progress_end(&counting.progress);
    *steps = (RfsStepCount){counting.is_incomplete ? UINT64_MAX : counting.count, counting.unshown};
    return ok;
}
