/* The sections of a shard's index, and the part of it that stays in memory. */
#pragma once

#include "base/bytes.h"

enum {
    RFS_SECTION_RECORDS, /* first, so that a record's page number is also the page's index */
    RFS_SECTION_INFO,
    RFS_SECTION_STATS,
    RFS_SECTION_SEEK_POINTS,
    RFS_SECTION_IMAGE_CELLS,
    RFS_SECTION_CELLS, /* the label's in an index; a column's own in its file */
    RFS_SECTION_LABELS,

    /* Since version 2. */
    RFS_SECTION_VALUE_STATS, /* after the rfs_key_id() of the spare label, or 0, in 8 bytes */
    RFS_SECTION_CATEGORIES,
    RFS_SECTION_SPARE_CELLS, /* of a feature that is the label if no usual key is there */
    RFS_SECTION_SPARE_LABELS,
};

/* A page of N records holds N + 1 offsets of 8 bytes, then N checksums of 4. */
#define RFS_RECORDS_PER_PAGE 1024
#define RFS_RECORD_ROW_SIZE 12

typedef struct {
    uint64_t start, end;
    uint32_t checksum;
} RfsRecordRow;

static inline RfsRecordRow rfs_record_row(const uint8_t *page, uint64_t row_count, uint64_t row)
{
    return (RfsRecordRow){rfs_load64(page + 8 * row), rfs_load64(page + 8 * (row + 1)),
                          rfs_load32(page + 8 * (row_count + 1) + 4 * row)};
}

/* Unless this is inlined early, GCC finds that it has no effect, and drops the call. */
__attribute__((always_inline)) static inline void
rfs_record_row_prefetch(const uint8_t *page, uint64_t row_count, uint64_t row)
{
    __builtin_prefetch(page + 8 * row);
    __builtin_prefetch(page + 8 * (row + 1));
    __builtin_prefetch(page + 8 * (row_count + 1) + 4 * row);
}

/* Indexes hold these numbers: add new ones at the end. */
typedef enum {
    RFS_DAMAGE_PAYLOAD,
    RFS_DAMAGE_LENGTH,
    RFS_DAMAGE_TORN,
    RFS_DAMAGE_STREAM,
    RFS_DAMAGE_MEMBER,
    RFS_DAMAGE_TRAILER, /* costs no record: each passed its own checksum */
    RFS_DAMAGE_CHUNK,
    RFS_DAMAGE_AROUND_CHUNKS, /* costs no record */
    RFS_DAMAGE_ARCHIVE,
    RFS_DAMAGE_COUNT,
} RfsDamageCause;

typedef struct {
    uint64_t record; /* in the shard */
    uint64_t count;  /* how many records from there on cannot be read */
    uint64_t offset; /* in the inflated bytes */
    RfsDamageCause cause;
} RfsDamage;

const char *rfs_damage_describe(RfsDamageCause cause);

/* Appends to an array of them. Neighbours that are lost with one member or chunk become one. */
void rfs_damage_append(GArray *all, RfsDamage damage);

enum {
    RFS_SHARD_EXAMPLES = 1 << 0, /* or whatever else its decoder reads */
    RFS_SHARD_NO_TRAILER = 1 << 1,
    RFS_SHARD_PADDED = 1 << 2,
    RFS_SHARD_UNTERMINATED = 1 << 3,
    RFS_SHARD_UNKNOWN_FIELDS = 1 << 4,
    RFS_SHARD_CUT_SHORT = 1 << 5, /* the pass stopped at its limit, or at an unfinished record */
    RFS_SHARD_TENSOR_RECORDS = 1 << 6,
};

typedef struct {
    uint64_t count;
    uint64_t size;          /* inflated */
    uint64_t payload_bytes; /* of the records that passed their own checks */
    uint64_t fingerprint;   /* of their sizes and checksums, whatever the compression */
    uint64_t flags;
    uint64_t stray_count;          /* records among Examples that are none */
    uint64_t image_key, label_key; /* rfs_key_id() of the columns that the index holds, or 0 */
    uint64_t piece_count;          /* 0 unless its codec has pieces */
    RfsDamage *damage;             /* ascending and disjoint */
    size_t damage_count;
} RfsShardInfo;

void rfs_put_shard_info(GString *out, const RfsShardInfo *info);
bool rfs_shard_info_parse(RfsShardInfo *info, RfsBytes page);
void rfs_shard_info_clear(RfsShardInfo *info);

/* Whether the bounds of records may be lost with it, so that several count as one. */
bool rfs_damage_may_hide_records(const RfsDamage *damage);
bool rfs_shard_may_hide_records(const RfsShardInfo *info);
uint64_t rfs_shard_sound_count(const RfsShardInfo *info);

/* NULL for an intact record. */
const RfsDamage *rfs_shard_info_damage_of(const RfsShardInfo *info, uint64_t record);
