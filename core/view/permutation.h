/* A keyed permutation of 0 to count - 1 that takes no memory: a Feistel network over the next power
 * of two, applied again until the result is in range.
 *
 * Users' epochs are reproducible only as long as this never changes. docs/shuffle.md defines it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t count;
    uint64_t key;
} RfsPermutation;

RfsPermutation rfs_permutation(uint64_t count, uint64_t seed);
uint64_t rfs_permute(const RfsPermutation *permutation, uint64_t position);

/* The position that rfs_permute() takes to `value`. */
uint64_t rfs_unpermute(const RfsPermutation *permutation, uint64_t value);

/* The same as rfs_permute() for each, and several times as fast. */
void rfs_permute_all(const RfsPermutation *permutation, uint64_t *positions, size_t count);
