/* Verified reads. No byte of a record is given out unless its whole frame agrees with the index and
 * with its checksum, which is what makes a changed shard an error. */
#pragma once

#include "decode/example.h"
#include "shard/shard.h"

/* A range of one record's frame, and where it should go. */
typedef struct {
    RfsRecord record;
    uint64_t position; /* in a view, for layers that know of views */
    uint32_t offset, size;
    uint8_t *target;

    /* How this read relates to a longer one that was cut into portions. */
    bool has_earlier_portion, has_later_portion;
    bool is_one_of_many; /* other values of the record are likely to be read soon */
    bool is_of_scan;     /* its neighbours in the shard are not likely to be read again soon */
} RfsSlice;

static inline RfsSlice rfs_whole_frame(const RfsRecord *record, uint64_t position, uint8_t *target)
{
    return (RfsSlice){*record, position, .size = record->frame_size, .target = target};
}

/* Slices may be of any shards and in any order, which this changes. After a failure the targets
 * hold nothing usable. */
RFS_MUST_USE bool rfs_read_slices(RfsSlice *slices, size_t count, GError **error);

/* The whole frame of a record that is not large, kept in the cache. */
RfsBlock *rfs_record_frame(RfsRecord *record, GError **error);

/* The features of a frame that was read: none unless its shard holds what the decoder reads. */
void rfs_record_parse(const RfsRecord *record, const uint8_t *frame, RfsExample *example);

/* Whether it is more than one request should hold in memory. */
bool rfs_record_is_large(const RfsRecord *record);

/* One record with its features. Start from zeros, reuse it for many, and do not move it. */
typedef struct {
    RfsExample example;
    RfsRecord record;
    RfsBlock *frame;
} RfsParsedRecord;

/* A large record is paged, so check `example.pager` before keeping what came of it. */
RFS_MUST_USE bool rfs_record_load(const RfsRecord *record, RfsParsedRecord *parsed, GError **error);

/* Pages the payload of a loaded record, without decoding it. */
RFS_MUST_USE bool rfs_record_page(RfsParsedRecord *parsed, GError **error);

/* Lets go of the record, but keeps the room for the next one. */
void rfs_parsed_record_release(RfsParsedRecord *parsed);
void rfs_parsed_record_clear(RfsParsedRecord *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsParsedRecord, rfs_parsed_record_clear)
