#include "read/hints.h"

#include <inttypes.h>

#define MANY_PASSES 12
#define MORE_THAN_A_GLANCE 64      /* records */
#define COSTLY_SEEK (64 * RFS_KIB) /* a span or a request, rather than a read of a local file */

static uint64_t size_of(const RfsReader *reader, RfsRegion region)
{
    return (region.positions.end - region.positions.start) *
           rfs_reader_record_size(reader, region.frame_size);
}

/* The advice holds the largest group, so that it need not be given again. */
static void tell_of_group(const RfsPolicy *policy, const RfsReader *reader, uint64_t share)
{
    uint64_t memory = reader->view->collection->context->options.memory, largest = 0;

    for (const RfsRegionRun *run = reader->runs; run < reader->runs + reader->run_count; run++)
        largest = MAX(largest, size_of(reader, rfs_region_in(run, run->start)));

    uint64_t needed = rfs_scale(largest, policy->budget, share);
    g_message("a group does not fit in memory, so it is read in parts; --memory %" PRIu64
              "M would hold it, and twice that the next one too. group-K-of-B-seed-S has groups of "
              "any size",
              rfs_divide_up(memory + (needed - policy->budget) / 3 * 4, RFS_MIB) + 1);
}

static void tell_of_shuffle(const RfsCollection *collection, uint64_t passes)
{
    if (!collection->inflated_bytes)
        g_message("a pass in this order takes a request for most records. group-K-of-B-seed-S is a "
                  "shuffle that reads whole blocks, and --cache-dir DIR makes later passes "
                  "local");
    else
        g_message(
            "a pass in this order inflates the shards up to %" PRIu64 " times. "
            "group-K-of-B-seed-S is a shuffle that inflates them once; so does --cache-dir DIR "
            "with --cache-size %" PRIu64 "G, and more --memory helps too",
            passes, collection->inflated_bytes / (1024 * RFS_MIB) + 1);
}

void rfs_hints_consider(RfsHints *hints, const RfsPolicy *policy, const RfsReader *reader,
                        uint64_t share)
{
    const RfsCollection *collection = reader->view->collection;
    RfsRegion region = rfs_reader_region(reader);
    uint64_t size = size_of(reader, region), seek_cost = (uint64_t)reader->seek_cost;
    uint64_t frame_size = rfs_reader_record_size(reader, region.frame_size);

    /* Ranks that share a mount each need room for a group. The threads of one program do not. */
    if (reader->has_forerunner || reader->record_count * frame_size < share || !share)
        share = policy->budget;
    if (region.frame_size && size > share && !hints->has_told_of_group) {
        hints->has_told_of_group = true;
        tell_of_group(policy, reader, share);
    }
    if (!region.frame_size && size / MANY_PASSES > policy->budget &&
        seek_cost >= MAX(COSTLY_SEEK, frame_size) && reader->record_count >= MORE_THAN_A_GLANCE &&
        !collection->context->options.cache_dir && !hints->has_told_of_shuffle) {
        hints->has_told_of_shuffle = true;
        tell_of_shuffle(collection, MIN(size / policy->budget, seek_cost / frame_size + 1));
    }
}
