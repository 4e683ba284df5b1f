/* The positions that a reader wants: `run` of them in a row, once in each `period`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t period, run;
    uint64_t phase; /* where the first run starts */
} RfsStride;

#define RFS_EVERY_POSITION ((RfsStride){1, 1})

static inline RfsStride rfs_stride(uint64_t start, uint64_t period, uint64_t run)
{
    return period > run ? (RfsStride){period, run, start % period} : RFS_EVERY_POSITION;
}

static inline bool rfs_stride_skips(RfsStride stride)
{
    return stride.period > 1;
}

/* How far `position` is from the start of the last run. */
static inline uint64_t rfs_stride_offset(RfsStride stride, uint64_t position)
{
    return rfs_stride_skips(stride) ? (position + stride.period - stride.phase) % stride.period : 0;
}

/* The first wanted position from `position` on. */
static inline uint64_t rfs_stride_next(RfsStride stride, uint64_t position)
{
    uint64_t offset = rfs_stride_offset(stride, position);
    return offset < stride.run ? position : position + stride.period - offset;
}

/* Where the run of a wanted position ends. */
static inline uint64_t rfs_stride_run_end(RfsStride stride, uint64_t position)
{
    return rfs_stride_skips(stride) ? position + stride.run - rfs_stride_offset(stride, position)
                                    : UINT64_MAX;
}
