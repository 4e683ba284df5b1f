#include "codec/highway_hash.h"

#define LANES RFS_HIGHWAY_LANES
#define PACKET_SIZE (8 * (size_t)LANES)

static uint64_t swap_halves(uint64_t lane)
{
    return lane >> 32 | lane << 32;
}

/* Byte `from` of the 16 in a pair of lanes, moved to byte `to` of one. */
static inline uint64_t move_byte(const uint64_t pair[2], unsigned from, unsigned to)
{
    return (pair[from / 8] >> 8 * (from % 8) & 0xff) << 8 * to;
}

/* The "zipper merge", which spreads the best-mixed bytes of each product over both lanes. */
static inline void add_zipped(uint64_t sum[2], const uint64_t pair[2])
{
    sum[0] += move_byte(pair, 3, 0) | move_byte(pair, 12, 1) | move_byte(pair, 2, 2) |
              move_byte(pair, 5, 3) | move_byte(pair, 14, 4) | move_byte(pair, 1, 5) |
              move_byte(pair, 15, 6) | move_byte(pair, 0, 7);
    sum[1] += move_byte(pair, 11, 0) | move_byte(pair, 4, 1) | move_byte(pair, 10, 2) |
              move_byte(pair, 13, 3) | move_byte(pair, 9, 4) | move_byte(pair, 6, 5) |
              move_byte(pair, 8, 6) | move_byte(pair, 7, 7);
}

static void absorb(RfsHighwayHash *state, const uint8_t packet[PACKET_SIZE])
{
    for (size_t i = 0; i < LANES; i++) {
        state->v1[i] += state->mul0[i] + rfs_load64(packet + 8 * i);
        state->mul0[i] ^= (uint32_t)state->v1[i] * (state->v0[i] >> 32);
        state->v0[i] += state->mul1[i];
        state->mul1[i] ^= (uint32_t)state->v0[i] * (state->v1[i] >> 32);
    }
    for (size_t i = 0; i < LANES; i += 2) {
        add_zipped(state->v0 + i, state->v1 + i);
        add_zipped(state->v1 + i, state->v0 + i);
    }
}

static uint64_t rotate32(uint32_t value, size_t count)
{
    return value << count | value >> (32 - count);
}

/* `rest` has from 1 to 31 bytes. */
static void absorb_rest(RfsHighwayHash *state, RfsBytes rest)
{
    size_t odd = rest.size % 4, whole = rest.size - odd;
    uint8_t packet[PACKET_SIZE] = {0};

    for (size_t i = 0; i < LANES; i++) {
        state->v0[i] += (uint64_t)rest.size << 32 | rest.size;
        state->v1[i] = rotate32((uint32_t)(state->v1[i] >> 32), rest.size) << 32 |
                       rotate32((uint32_t)state->v1[i], rest.size);
    }
    memcpy(packet, rest.data, whole);
    if (rest.size >= 16) {
        memcpy(packet + PACKET_SIZE - 4, rest.data + rest.size - 4, 4);
    } else if (odd) {
        packet[16] = rest.data[whole];
        packet[17] = rest.data[whole + odd / 2];
        packet[18] = rest.data[rest.size - 1];
    }
    absorb(state, packet);
}

void rfs_highway_begin(RfsHighwayHash *state, const uint64_t key[LANES])
{
    *state = (RfsHighwayHash){
        .mul0 = {0xdbe6d5d5fe4cce2f, 0xa4093822299f31d0, 0x13198a2e03707344, 0x243f6a8885a308d3},
        .mul1 = {0x3bd39e10cb0ef593, 0xc0acf169b5f18a8c, 0xbe5466cf34e90c6c, 0x452821e638d01377},
    };
    for (size_t i = 0; i < LANES; i++) {
        state->v0[i] = state->mul0[i] ^ key[i];
        state->v1[i] = state->mul1[i] ^ swap_halves(key[i]);
    }
}

void rfs_highway_add(RfsHighwayHash *state, RfsBytes bytes)
{
    RfsHighwayHash local = *state; /* which the bytes cannot alias, so it stays in registers */

    for (size_t some; bytes.size; bytes.data += some, bytes.size -= some) {
        some = MIN(bytes.size, PACKET_SIZE - local.rest_size);
        if (some == PACKET_SIZE) {
            absorb(&local, bytes.data);
            continue;
        }
        memcpy(local.rest + local.rest_size, bytes.data, some);
        local.rest_size = (local.rest_size + some) % PACKET_SIZE;
        if (!local.rest_size)
            absorb(&local, local.rest);
    }
    *state = local;
}

uint64_t rfs_highway_end(RfsHighwayHash *state)
{
    if (state->rest_size)
        absorb_rest(state, rfs_bytes(state->rest, state->rest_size));
    for (int round = 0; round < 4; round++) {
        uint8_t packet[PACKET_SIZE];

        for (size_t i = 0; i < LANES; i++)
            rfs_store64(packet + 8 * i, swap_halves(state->v0[i ^ 2]));
        absorb(state, packet);
    }
    return state->v0[0] + state->v1[0] + state->mul0[0] + state->mul1[0];
}
