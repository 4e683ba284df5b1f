/* As much of Thrift's compact protocol as Parquet's metadata needs. Fields must come in the order
 * of their ids, with gaps of under 16. */
#pragma once

#include "base/bytes.h"

typedef enum {
    RFS_THRIFT_I32 = 5,
    RFS_THRIFT_I64,
    RFS_THRIFT_BYTES = 8,
    RFS_THRIFT_LIST,
    RFS_THRIFT_STRUCT = 12,
} RfsThriftType;

/* One struct that is being written. Start from `out`. */
typedef struct {
    GString *out;
    unsigned last_id;
} RfsThrift;

static inline void rfs_thrift_field(RfsThrift *thrift, unsigned id, RfsThriftType type)
{
    *rfs_extend(thrift->out, 1) = (uint8_t)((id - thrift->last_id) << 4 | type);
    thrift->last_id = id;
}

/* An integer in a list. None of ours is negative. */
static inline void rfs_thrift_element(GString *out, uint64_t value)
{
    rfs_put_varint(out, 2 * value);
}

static inline void rfs_thrift_integer(RfsThrift *thrift, unsigned id, RfsThriftType type,
                                      uint64_t value)
{
    rfs_thrift_field(thrift, id, type);
    rfs_thrift_element(thrift->out, value);
}

static inline void rfs_thrift_bytes(RfsThrift *thrift, unsigned id, RfsBytes value)
{
    rfs_thrift_field(thrift, id, RFS_THRIFT_BYTES);
    rfs_put_sized(thrift->out, value);
}

/* The elements have to follow. */
static inline void rfs_thrift_list(RfsThrift *thrift, unsigned id, RfsThriftType type,
                                   uint64_t count)
{
    rfs_thrift_field(thrift, id, RFS_THRIFT_LIST);
    *rfs_extend(thrift->out, 1) = (uint8_t)(MIN(count, 15) << 4 | type);
    if (count >= 15)
        rfs_put_varint(thrift->out, count);
}

static inline RfsThrift rfs_thrift_struct(RfsThrift *thrift, unsigned id)
{
    rfs_thrift_field(thrift, id, RFS_THRIFT_STRUCT);
    return (RfsThrift){thrift->out};
}

static inline void rfs_thrift_end(RfsThrift *thrift)
{
    *rfs_extend(thrift->out, 1) = 0;
}
