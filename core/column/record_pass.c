#include "column/record_pass.h"

/* The span in which two ranges meet may be inflated for both, so a range has several. */
#define SEEKS_IN_A_RANGE 8
#define MAX_RANGE 16384 /* records */

RfsMapReduce rfs_ranges_like(const RfsShard *shard, uint64_t count)
{
    uint64_t bytes = MAX(shard->cost.batch, SEEKS_IN_A_RANGE * shard->cost.seek);
    uint64_t frame_size = shard->size / MAX(shard->count, 1) + 1;

    return (RfsMapReduce){count, CLAMP(bytes / frame_size, 1, MAX_RANGE),
                          shard->cost.prefetch / bytes / 2};
}

typedef struct {
    RfsRecordPass pass;
    RfsShard *shard;
    RfsProgress *progress;
} Passing;

/* Each record gives its place in the range, the size of what is made of it, and that. */
static bool map_records(void *data, RfsRange numbers, GString *out, GError **error)
{
    const Passing *passing = data;
    g_auto(RfsRecordIterator) records = rfs_records_of_shard(passing->shard, numbers);

    while (rfs_records_next(&records)) {
        if (!records.example)
            continue;
        rfs_put_varint(out, records.index - numbers.start);
        rfs_put64(out, 0);

        size_t start = out->len;
        passing->pass.make(passing->pass.data, records.record, records.example, out);
        memcpy(out->str + start - 8, &(uint64_t){out->len - start}, 8);
    }
    return rfs_records_check(&records, error);
}

static bool reduce_records(void *data, RfsRange numbers, RfsBytes mapped, GError **error)
{
    const Passing *passing = data;
    const RfsShardInfo *info = passing->shard->info;

    for (RfsParser rest = {mapped}; rest.rest.size;) {
        uint64_t number = numbers.start + rfs_take_varint(&rest);
        RfsParser made = {rfs_take(&rest, rfs_load64(rfs_take(&rest, 8).data))};
        passing->pass.take(passing->pass.data, number, &made);
    }
    rfs_progress_advance(passing->progress, rfs_scale(info->size, numbers.end, info->count) -
                                                rfs_scale(info->size, numbers.start, info->count));
    return true;
}

bool rfs_pass_over_records(RfsShard *shard, RfsRecordPass pass, RfsProgress *progress,
                           GError **error)
{
    RfsMapReduce ranges = rfs_ranges_like(shard, shard->count);

    ranges.map = map_records;
    ranges.reduce = reduce_records;
    ranges.data = &(Passing){pass, shard, progress};
    return rfs_map_reduce(shard->source->context, &ranges, error);
}

bool rfs_seek_records(const GPtrArray *shards, RfsRecordSeeker seek, void *data, GError **error)
{
    bool is_done = false;

    for (unsigned i = 0; !is_done && i < shards->len; i++) {
        RfsShard *shard = shards->pdata[i];
        g_auto(RfsRecordIterator) records =
            rfs_records_of_shard(shard, (RfsRange){0, shard->count});

        for (records.reads_singly = true; !is_done && rfs_records_next(&records);)
            is_done = records.example && seek(data, records.record, records.example);
        if (!rfs_records_check(&records, error))
            return false;
    }
    return true;
}
