/* HighwayHash with a result of 64 bits, which is Riegeli's checksum. */
#pragma once

#include "base/bytes.h"

#define RFS_HIGHWAY_LANES 4

typedef struct {
    uint64_t v0[RFS_HIGHWAY_LANES], v1[RFS_HIGHWAY_LANES];
    uint64_t mul0[RFS_HIGHWAY_LANES], mul1[RFS_HIGHWAY_LANES];
    uint8_t rest[8 * RFS_HIGHWAY_LANES]; /* less than a packet */
    size_t rest_size;
} RfsHighwayHash;

void rfs_highway_begin(RfsHighwayHash *state, const uint64_t key[RFS_HIGHWAY_LANES]);
void rfs_highway_add(RfsHighwayHash *state, RfsBytes bytes);
uint64_t rfs_highway_end(RfsHighwayHash *state);
