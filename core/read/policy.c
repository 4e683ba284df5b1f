#include "read/policy.h"

#include "read/chunk.h"

/* A reader gets sweeps once its seeks have cost this part of a pass. Until then it may be only a
 * glance. */
#define SHARE_OF_A_PASS 8

/* A sweep for a reader whose stride is unknown may be mostly wasted, so that waits longer. */
#define SHARE_WITH_UNKNOWN_STRIDE 2

/* The next sweep starts when this part of the share is left, or half of a prefetch if that is less.
 */
#define SWEEP_OVERLAP 16

/* A window may take this part more than its share, since sizes are only estimates. */
#define ESTIMATE_SLACK 16

/* A sweep may take this part more than its share if that finishes its region and so saves a pass.
 * What stands in its way is mostly the last few reads of the region before. */
#define LAST_SWEEP_SLACK 8

static const RfsRegionRun *run_at(const RfsReader *reader, uint64_t position)
{
    const RfsRegionRun *run = reader->runs;

    for (size_t count = reader->run_count; count > 1; count -= count / 2)
        run += run[count / 2].start <= position ? count / 2 : 0;
    return run;
}

static RfsRegion region_at(const RfsReader *reader, uint64_t position)
{
    return rfs_region_in(run_at(reader, position), position);
}

RfsRegion rfs_reader_region(const RfsReader *reader)
{
    return region_at(reader, reader->fetched);
}

uint64_t rfs_reader_record_size(const RfsReader *reader, uint64_t frame_size)
{
    return (frame_size ? frame_size : (uint64_t)reader->frame_size) + RFS_RECORD_OVERHEAD;
}

/* Only one in so many positions takes memory. A batch that is skipped has no chunks, but a single
 * record that is skipped has room in the chunk of its neighbours. */
static uint64_t sparsity_of(const RfsReader *reader)
{
    return reader->stride.run > 1 ? reader->stride.period / reader->stride.run : 1;
}

static uint64_t bytes_of(const RfsReader *reader, uint64_t start, uint64_t end)
{
    uint64_t bytes = 0;

    for (const RfsRegionRun *run = run_at(reader, start); start < end; start = (++run)->start)
        bytes += (MIN(end, run[1].start) - start) * rfs_reader_record_size(reader, run->frame_size);
    return bytes / sparsity_of(reader);
}

uint64_t rfs_reader_held(const RfsReader *reader)
{
    return reader->is_advised ? 0 : bytes_of(reader, reader->reading.start, reader->fetched);
}

uint64_t rfs_reader_reach(const RfsReader *reader, uint64_t bytes)
{
    uint64_t start = reader->reading.start;

    for (const RfsRegionRun *run = run_at(reader, start);; start = (++run)->start) {
        uint64_t rest = bytes_of(reader, start, run[1].start);
        if (rest > bytes || run[1].start >= reader->limit)
            return MIN(reader->limit,
                       start + rfs_scale(bytes, sparsity_of(reader),
                                         rfs_reader_record_size(reader, run->frame_size)));
        bytes -= rest;
    }
}

/* Whether the reader's seeks to so many records cost a good part of a pass over the region. */
static bool is_much_of_a_pass(const RfsReader *reader, const RfsRegion *region, uint64_t count)
{
    uint64_t share = reader->is_stride_unknown ? SHARE_WITH_UNKNOWN_STRIDE : SHARE_OF_A_PASS;

    return count * (uint64_t)reader->seek_cost >= region->source_bytes / share;
}

bool rfs_policy_pays_to_sweep(const RfsPolicy *policy, const RfsReader *reader)
{
    RfsRegion region = rfs_reader_region(reader);
    uint64_t count = MIN(policy->budget / rfs_reader_record_size(reader, region.frame_size),
                         region.positions.end - region.positions.start);

    return policy->prefetch && count * (uint64_t)reader->seek_cost > region.source_bytes / 2;
}

/* It reaches twice as far ahead as the reader has come, so a glance wastes little. */
static uint64_t end_of_prefetch(const RfsPolicy *policy, const RfsReader *reader, uint64_t share)
{
    uint64_t length = reader->reading.end - reader->reading.start;
    uint64_t earlier = (reader->record_count - MIN(reader->record_count, length)) *
                       (reader->stride.period / reader->stride.run);
    uint64_t most = rfs_reader_reach(reader, MIN(policy->prefetch, share)) - reader->reading.start;
    uint64_t depth = MIN(most, earlier ? 2 * earlier + length : 0);

    if (reader->fetched > reader->reading.start + depth / 2 && !rfs_reader_is_starved(reader))
        return 0;
    return MIN(reader->reading.start + depth, reader->file_end);
}

/* A region that fits is fetched whole, even if that means waiting until the last one is used up. */
static uint64_t end_of_sweep(const RfsPolicy *policy, const RfsReader *reader, uint64_t share,
                             bool is_early, uint64_t region_end)
{
    uint64_t end = rfs_reader_reach(reader, share);
    bool runs_low = rfs_reader_held(reader) <= MIN(share / SWEEP_OVERLAP, policy->prefetch / 2);
    bool would_fit = bytes_of(reader, reader->fetched, region_end) <= share;
    bool is_due = rfs_reader_is_starved(reader) || ((runs_low || is_early) && !would_fit);

    if (is_due && rfs_reader_reach(reader, share + share / LAST_SWEEP_SLACK) >= region_end)
        return region_end;
    return end >= region_end || is_due ? end : 0;
}

RfsWindow rfs_policy_window(const RfsPolicy *policy, const RfsReader *reader, uint64_t share,
                            bool is_early, int64_t now)
{
    RfsRegion region = rfs_reader_region(reader);
    uint64_t start = rfs_stride_next(reader->stride, reader->fetched);
    uint64_t region_end = MIN(reader->limit, region.positions.end), end;
    bool is_group = region.frame_size && bytes_of(reader, region.positions.start,
                                                  region.positions.end) <= policy->budget;
    RfsWindow window = {RFS_WINDOW_PREFETCH, reader->view, .stride = reader->stride,
                        .skipped = rfs_reader_needless(reader)};

    if (start >= region_end || now - reader->heard_at > RFS_PAUSED_AFTER ||
        region.number > region_at(reader, reader->reading.end - 1).number + policy->group_queue)
        return (RfsWindow){0};
    if (is_group || (rfs_policy_pays_to_sweep(policy, reader) &&
                     is_much_of_a_pass(reader, &region, reader->record_count))) {
        end = end_of_sweep(policy, reader, share, is_early, region_end);
        window.kind = is_group && end >= region_end ? RFS_WINDOW_GROUP : RFS_WINDOW_SWEEP;
        window.starts_group = window.kind == RFS_WINDOW_GROUP &&
                              (start == region.positions.start ||
                               (start == reader->origin && !reader->has_forerunner));
    } else {
        end = end_of_prefetch(policy, reader, share);
    }
    if (end <= start)
        return (RfsWindow){0};
    end = MIN(end, region_end);
    window.positions = (RfsRange){start, end};
    window.bytes = bytes_of(reader, start, end);
    window.most_bytes =
        CLAMP(share - MIN(share, rfs_reader_held(reader)), window.bytes, 2 * window.bytes) +
        window.bytes / ESTIMATE_SLACK;
    if (window.kind == RFS_WINDOW_SWEEP && !is_much_of_a_pass(reader, &region, end - start))
        window.kind = RFS_WINDOW_PREFETCH;
    return window;
}
