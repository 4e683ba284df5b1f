/* The bytes inside one raw, zlib, base64 or PNG value, read from front to back in little memory. */
#pragma once

#include "tensor/png_rows.h"
#include "tensor/type.h"

#include <zlib.h>

/* Start from zeros, reuse it for many values, and do not move it. */
typedef struct {
    RfsPacking packing;
    RfsPager *pager;
    RfsBytes rest;

    z_stream zlib;
    bool has_ended;
    uint32_t bits, bit_count; /* of base64, short of a byte */
    RfsPngRows *png;
    RfsBytes row; /* what is left of the current one */
} RfsPackedValue;

void rfs_packed_value_open(RfsPackedValue *packed, RfsPacking packing, RfsPager *pager,
                           RfsBytes value);
void rfs_packed_value_clear(RfsPackedValue *packed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsPackedValue, rfs_packed_value_clear)

/* Reads `*size` bytes, and lowers it only if the value ends first. */
RFS_MUST_USE bool rfs_packed_value_read(RfsPackedValue *packed, uint8_t *target, size_t *size,
                                        GError **error);

/* How many bytes a value unpacks to. Fails past the limit of a tensor. */
RFS_MUST_USE bool rfs_unpacked_size(RfsPacking packing, RfsPager *pager, RfsBytes value,
                                    uint64_t *size, GError **error);
