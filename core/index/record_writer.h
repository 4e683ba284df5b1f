/* The records that a pass has found so far: their pages, and their damage. */
#pragma once

#include "index/shard_info.h"
#include "saved/saved.h"

typedef struct {
    RfsShardInfo info;
    RfsWriter *writer;
    GString *offsets, *checksums; /* of the page being filled */
    GArray *damage;
} RfsRecordWriter;

void rfs_record_writer_init(RfsRecordWriter *records, RfsWriter *writer);
void rfs_record_writer_clear(RfsRecordWriter *records);

/* A record reaches to where the next one starts. */
void rfs_record_writer_add(RfsRecordWriter *records, uint64_t offset, uint64_t payload_size,
                           uint32_t checksum);
void rfs_record_writer_add_damaged(RfsRecordWriter *records, uint64_t offset, RfsDamageCause cause);
void rfs_record_writer_end(RfsRecordWriter *records, uint64_t size);

void rfs_record_writer_write_info(RfsRecordWriter *records);
