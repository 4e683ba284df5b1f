#include "derived/step_index.h"

#include "derived/derived_writer.h"
#include "derived/episode_pass.h"

/* A page has the number of the first step of each of its episodes, and then the next one's. */
#define EPISODES_PER_PAGE 1024

typedef struct {
    const RfsCutter *cutter;
    RfsDerivedWriter *steps;
    GString *first_steps;
} Builder;

static bool add_step(void *steps, RfsRange range, GError **error)
{
    return rfs_derived_writer_add(steps, range, error);
}

static void add_first_step(Builder *builder, uint64_t episode, bool is_end)
{
    const RfsRecordWriter *records = &builder->steps->records;
    GString *page = builder->first_steps;
    uint64_t count = page->len / sizeof(uint64_t);

    rfs_put64(page, records->info.count);
    if (count < EPISODES_PER_PAGE && !is_end)
        return;
    rfs_writer_add(records->writer, RFS_SECTION_FIRST_STEPS, episode - count,
                   rfs_bytes_of_string(page));
    rfs_put64(g_string_truncate(page, 0), records->info.count);
}

static bool add_episode(void *data, const RfsEpisode *episode, GHashTable **state, GError **error)
{
    Builder *builder = data;
    const RfsCutter *cutter = builder->cutter;
    RfsDerivedWriter *steps = builder->steps;
    g_autoptr(GError) problem = NULL;

    steps->episode = episode;
    add_first_step(builder, episode->record->number, false);
    if (rfs_cutter_ignores(cutter, episode->record))
        return true;
    if (!episode->example)
        return rfs_derived_writer_pass_on_damage(steps, error);
    if (cutter->format->cut(cutter, episode, state,
                            &(RfsStepSink){&steps->message, add_step, steps}, &problem))
        return true;
    if (problem->code != RFS_ERROR_DAMAGE) /* a pager's failure ends the pass after this */
        return rfs_fail_with(error, &problem);
    rfs_derived_writer_add_damaged(steps, (RfsRange){0, 1}, problem->message);
    return true;
}

static bool build_index(const void *data, RfsShard *shard, RfsWriter *writer, RfsProgress *progress,
                        GError **error)
{
    const RfsCutter *cutter = data;
    g_autoptr(GString) first_steps = g_string_new(NULL);
    g_auto(RfsDerivedWriter) steps;
    Builder builder = {cutter, &steps, first_steps};

    rfs_derived_writer_init(&steps, shard, writer);
    if (!rfs_pass_over_episodes(cutter->episodes, shard->parent, add_episode, &builder, progress,
                                error))
        return false;
    add_first_step(&builder, shard->parent->count, true);
    rfs_derived_writer_finish(&steps);
    return true;
}

RfsShard *rfs_step_shard_open(const RfsCutter *cutter, RfsShard *parent, RfsProgress *progress,
                              GError **error)
{
    RfsDerivation derivation = {rfs_cutter_digest(cutter, "steps", parent), build_index, cutter};
    return rfs_shard_derive(parent, &derivation, progress, error);
}

bool rfs_steps_of_episode(RfsShard *shard, uint64_t episode, RfsRange *steps, GError **error)
{
    RfsPagePlace place;
    g_autoptr(RfsBlock) page =
        rfs_saved_page_at(&shard->index, RFS_SECTION_FIRST_STEPS, episode, &place, error);

    if (!page)
        return false;
    if (episode - place.first + 2 > page->size / sizeof(uint64_t))
        return rfs_fail_malformed(error, &shard->index);
    memcpy(steps, page->data + (episode - place.first) * sizeof(uint64_t), sizeof *steps);
    return (steps->start <= steps->end && steps->end <= shard->count) ||
           rfs_fail_malformed(error, &shard->index);
}
