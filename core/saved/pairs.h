/* What the external sort orders: pairs of a key and a value, packed or digit by digit. */
#pragma once

#include "base/bytes.h"

#define RFS_MAX_SORT_KEY 255

typedef struct {
    RfsBytes key;
    uint32_t value;
} RfsPair;

/* A packed pair is its value, the size of its key in one byte, and the key. */
#define RFS_PAIR_HEADER 5

static inline size_t rfs_packed_size(RfsPair pair)
{
    return RFS_PAIR_HEADER + pair.key.size;
}

static inline void rfs_pack_pair(uint8_t *target, RfsPair pair)
{
    rfs_store32(target, pair.value);
    target[4] = (uint8_t)pair.key.size;
    if (pair.key.size)
        memcpy(target + RFS_PAIR_HEADER, pair.key.data, pair.key.size);
}

static inline RfsPair rfs_unpack_pair(const uint8_t *packed)
{
    return (RfsPair){rfs_bytes(packed + RFS_PAIR_HEADER, packed[4]), rfs_load32(packed)};
}

/* A pair sorts as its *digits* do. A digit is the next few bytes of the key, and then how many
 * bytes were left, up to RFS_KEY_GOES_ON. The last digit is the value. */
#define RFS_DIGIT_BYTES 4
#define RFS_LEFT_BITS 3
#define RFS_DIGIT_BITS (8 * RFS_DIGIT_BYTES + RFS_LEFT_BITS)
#define RFS_KEY_GOES_ON (RFS_DIGIT_BYTES + 1)
#define RFS_AT_VALUE SIZE_MAX

/* The digit that starts at byte `at` of the key, or at RFS_AT_VALUE. */
static inline uint64_t rfs_pair_digit(RfsPair pair, size_t at)
{
    if (at == RFS_AT_VALUE)
        return pair.value;

    size_t left = pair.key.size - at;
    uint64_t bytes = 0;
    if (left >= RFS_DIGIT_BYTES)
        bytes = GUINT32_FROM_BE(rfs_load32(pair.key.data + at));
    for (size_t i = 0; left < RFS_DIGIT_BYTES && i < left; i++)
        bytes |= (uint64_t)pair.key.data[at + i] << 8 * (RFS_DIGIT_BYTES - 1 - i);
    return bytes << RFS_LEFT_BITS | MIN(left, RFS_KEY_GOES_ON);
}

/* Where the digit after this one of a key starts. */
static inline size_t rfs_after_digit(uint64_t digit, size_t at)
{
    return digit % (1U << RFS_LEFT_BITS) == RFS_KEY_GOES_ON ? at + RFS_DIGIT_BYTES : RFS_AT_VALUE;
}
