#pragma once

#include "base/bytes.h"

/* CRC-32C. Start from 0, and pass a result back in to go on. */
uint32_t rfs_crc(uint32_t crc, RfsBytes bytes);

/* Gives the CRC that rfs_crc() would turn into `crc` with `bytes`. It goes bit by bit. */
uint32_t rfs_crc_undo(uint32_t crc, RfsBytes bytes);

/* The form in which TFRecord frames, and so our indexes, store a CRC. */
static inline uint32_t rfs_crc_mask(uint32_t crc)
{
    return (crc >> 15 | crc << 17) + 0xa282ead8;
}

static inline uint32_t rfs_crc_unmask(uint32_t masked)
{
    uint32_t rotated = masked - 0xa282ead8;
    return rotated << 15 | rotated >> 17;
}

static inline uint32_t rfs_masked_crc(RfsBytes bytes)
{
    return rfs_crc_mask(rfs_crc(0, bytes));
}
