#include "view/permutation.h"

#include "base/numbers.h"

/* Narrower halves or fewer rounds leave neighbours measurably related. */
#define MIN_BITS 8
#define ROUNDS 12

#define FEW 128

RfsPermutation rfs_permutation(uint64_t count, uint64_t seed)
{
    return (RfsPermutation){count, rfs_mix(rfs_mix(seed) + count)};
}

static unsigned bits_of(const RfsPermutation *permutation)
{
    return 64 - __builtin_clzll((permutation->count - 1) | 1U << (MIN_BITS - 1));
}

static uint64_t round_key(const RfsPermutation *permutation, uint64_t round, uint64_t half)
{
    return rfs_mix(permutation->key + (round << 32) + half);
}

/* Each round waits for the one before, so positions go through side by side: the processor can then
 * work on several at once. */
static void permute_few(const RfsPermutation *permutation, uint64_t *positions, size_t count)
{
    unsigned bits = bits_of(permutation), low_bits = bits / 2;
    uint64_t low_mask = ((uint64_t)1 << low_bits) - 1;
    uint64_t high_mask = ((uint64_t)1 << (bits - low_bits)) - 1;
    uint64_t high[FEW], low[FEW], *result[FEW];

    for (size_t i = 0; i < count; i++) {
        result[i] = &positions[i];
        high[i] = positions[i] >> low_bits;
        low[i] = positions[i] & low_mask;
    }
    for (size_t left; count; count = left) {
        for (uint64_t round = 0; round < ROUNDS; round += 2) {
            for (size_t i = 0; i < count; i++)
                high[i] ^= round_key(permutation, round, low[i]) & high_mask;
            for (size_t i = 0; i < count; i++)
                low[i] ^= round_key(permutation, round + 1, high[i]) & low_mask;
        }
        left = 0;
        for (size_t i = 0; i < count; i++) {
            *result[i] = high[i] << low_bits | low[i];
            result[left] = result[i];
            high[left] = high[i];
            low[left] = low[i];
            left += *result[i] >= permutation->count;
        }
    }
}

void rfs_permute_all(const RfsPermutation *permutation, uint64_t *positions, size_t count)
{
    for (size_t done = 0; done < count; done += FEW)
        permute_few(permutation, positions + done, count - done < FEW ? count - done : FEW);
}

uint64_t rfs_permute(const RfsPermutation *permutation, uint64_t position)
{
    permute_few(permutation, &position, 1);
    return position;
}

uint64_t rfs_unpermute(const RfsPermutation *permutation, uint64_t value)
{
    unsigned bits = bits_of(permutation), low_bits = bits / 2;
    uint64_t low_mask = ((uint64_t)1 << low_bits) - 1;
    uint64_t high_mask = ((uint64_t)1 << (bits - low_bits)) - 1;
    uint64_t high = value >> low_bits, low = value & low_mask;

    do {
        for (uint64_t round = ROUNDS; round; round -= 2) {
            low ^= round_key(permutation, round - 1, high) & low_mask;
            high ^= round_key(permutation, round - 2, low) & high_mask;
        }
        value = high << low_bits | low;
    } while (value >= permutation->count);
    return value;
}
