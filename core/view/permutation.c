#include "view/permutation.h"

#include "base/numbers.h"

/* Narrower halves or fewer rounds leave neighbours measurably related. */
#define MIN_BITS 8
#define ROUNDS 12

RfsPermutation rfs_permutation(uint64_t count, uint64_t seed)
{
    return (RfsPermutation){count, rfs_mix(rfs_mix(seed) + count)};
}

uint64_t rfs_permute(const RfsPermutation *permutation, uint64_t position)
{
    unsigned bits = 64 - __builtin_clzll((permutation->count - 1) | 1U << (MIN_BITS - 1));
    unsigned low_bits = bits / 2;
    uint64_t low_mask = ((uint64_t)1 << low_bits) - 1;
    uint64_t high_mask = ((uint64_t)1 << (bits - low_bits)) - 1;

    do {
        uint64_t high = position >> low_bits, low = position & low_mask;
        for (uint64_t round = 0; round < ROUNDS; round += 2) {
            high ^= rfs_mix(permutation->key + (round << 32) + low) & high_mask;
            low ^= rfs_mix(permutation->key + ((round + 1) << 32) + high) & low_mask;
        }
        position = high << low_bits | low;
    } while (position >= permutation->count);
    return position;
}
