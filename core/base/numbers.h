/* Integer arithmetic that several layers share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `end` is left out. */
typedef struct {
    uint64_t start, end;
} RfsRange;

#define rfs_compare(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t rfs_divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t rfs_round_up(uint64_t value, uint64_t unit)
{
    return rfs_divide_up(value, unit) * unit;
}

/* floor(value * numerator / denominator), which must fit, though the product need not. */
static inline uint64_t rfs_scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    return (uint64_t)((__uint128_t)value * numerator / denominator);
}

static inline uint64_t rfs_greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline unsigned rfs_digit_count(uint64_t value)
{
    unsigned digits = 1;
    for (; value >= 10; value /= 10)
        digits++;
    return digits;
}

/* How many of the ascending `values` are at most `key`. */
static inline size_t rfs_count_up_to(const uint64_t *values, size_t count, uint64_t key)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        if (values[low + half] <= key) {
            low += half + 1;
            count -= half + 1;
        } else {
            count = half;
        }
    }
    return low;
}

/* The output function of SplitMix64. Shuffle orders rest on it, so it can never change. */
static inline uint64_t rfs_mix(uint64_t value)
{
    value += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}
