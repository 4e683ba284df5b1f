/* Going through a shard's intact records in order, verified and parsed. */
#pragma once

#include "base/map_reduce.h"
#include "shard/record_iterator.h"

typedef struct {
    /* Appends what it makes of a record. It is called from several threads at once. */
    void (*make)(void *data, const RfsRecord *record, const RfsExample *example, GString *out);

    /* Takes that for each record in turn. */
    void (*take)(void *data, uint64_t number, RfsParser *made);
    void *data;
} RfsRecordPass;

RFS_MUST_USE bool rfs_pass_over_records(RfsShard *shard, RfsRecordPass pass, RfsProgress *progress,
                                        GError **error);

/* Sets `count`, and the sizes that suit records like those of this shard, which is open. */
RfsMapReduce rfs_ranges_like(const RfsShard *shard, uint64_t count);

/* Says whether it has seen enough. */
typedef bool (*RfsRecordSeeker)(void *data, const RfsRecord *record, const RfsExample *example);

/* For a look that mostly ends after a few records: it reads them one by one, from the first shard
 * on.
 */
RFS_MUST_USE bool rfs_seek_records(const GPtrArray *shards, RfsRecordSeeker seek, void *data,
                                   GError **error);
