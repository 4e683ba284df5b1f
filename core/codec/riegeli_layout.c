#include "codec/riegeli_layout.h"

#include "base/numbers.h"

#define USABLE_SIZE (RFS_RIEGELI_BLOCK_SIZE - RFS_BLOCK_HEADER_SIZE)

/* No file is this long, and sums of such sizes cannot overflow. */
#define MAX_SIZE ((uint64_t)1 << 56)

void rfs_riegeli_hash_begin(RfsHighwayHash *state)
{
    /* "Riegeli/records\n", twice. */
    static const uint64_t key[] = {0x2f696c6567656952, 0x0a7364726f636572, 0x2f696c6567656952,
                                   0x0a7364726f636572};
    rfs_highway_begin(state, key);
}

uint64_t rfs_riegeli_hash(RfsBytes bytes)
{
    RfsHighwayHash state;

    rfs_riegeli_hash_begin(&state);
    rfs_highway_add(&state, bytes);
    return rfs_highway_end(&state);
}

/* Both kinds of header begin with the hash of their rest. */
static bool passes_hash(const uint8_t *header, size_t size)
{
    return rfs_load64(header) == rfs_riegeli_hash(rfs_bytes(header + 8, size - 8));
}

/* The signature is a block header and a chunk header that are always the same. So are their hashes.
 */
bool rfs_has_riegeli_signature(RfsBytes head)
{
    return (head.size >= 8 && rfs_load64(head.data) == 0x3f4a880dd170af83) ||
           (head.size >= 32 && rfs_load64(head.data + 24) == 0xa9e187923cc2ba91);
}

RfsBytes rfs_without_block_headers(uint64_t offset, RfsBytes bytes, uint8_t *room)
{
    size_t size = 0;

    for (size_t at = 0, step; at < bytes.size; at += step) {
        uint64_t in_block = (offset + at) % RFS_RIEGELI_BLOCK_SIZE;

        if (in_block < RFS_BLOCK_HEADER_SIZE) {
            step = RFS_BLOCK_HEADER_SIZE - in_block;
            continue;
        }
        step = MIN(RFS_RIEGELI_BLOCK_SIZE - in_block, bytes.size - at);
        if (step == bytes.size)
            return bytes;
        memmove(room + size, bytes.data + at, step);
        size += step;
    }
    return rfs_bytes(room, size);
}

bool rfs_has_bad_block_header(uint64_t offset, RfsBytes bytes)
{
    for (uint64_t at = -offset % RFS_RIEGELI_BLOCK_SIZE; at + RFS_BLOCK_HEADER_SIZE <= bytes.size;
         at += RFS_RIEGELI_BLOCK_SIZE)
        if (!passes_hash(bytes.data + at, RFS_BLOCK_HEADER_SIZE))
            return true;
    return false;
}

bool rfs_parse_block_header(uint64_t offset, RfsBytes bytes, uint64_t *chunk_start,
                            uint64_t *chunk_end)
{
    if (bytes.size < RFS_BLOCK_HEADER_SIZE || !passes_hash(bytes.data, RFS_BLOCK_HEADER_SIZE))
        return false;
    *chunk_start = offset - MIN(rfs_load64(bytes.data + 8), offset);
    *chunk_end = offset + MIN(rfs_load64(bytes.data + 16), MAX_SIZE);
    return true;
}

static RfsChunkHeader decode_header(uint64_t start, const uint8_t *bytes)
{
    RfsChunkHeader header = {
        .start = start,
        .data_size = MIN(rfs_load64(bytes + 8), MAX_SIZE),
        .data_hash = rfs_load64(bytes + 16),
        .type = bytes[24],
        .count = rfs_load64(bytes + 24) >> 8,
        .values_size = MIN(rfs_load64(bytes + 32), MAX_SIZE),
    };
    uint64_t size = RFS_CHUNK_HEADER_SIZE + header.data_size;
    uint64_t blocks = (size + (start + USABLE_SIZE - 1) % RFS_RIEGELI_BLOCK_SIZE) / USABLE_SIZE;

    /* A chunk takes at least a byte for each record, and ends neither inside a block header nor
     * just after one. */
    uint64_t least_end = start + header.count, in_block = least_end % RFS_RIEGELI_BLOCK_SIZE;
    if (in_block && in_block <= RFS_BLOCK_HEADER_SIZE)
        least_end += RFS_BLOCK_HEADER_SIZE + 1 - in_block;
    header.data_end = start + size + blocks * RFS_BLOCK_HEADER_SIZE;
    header.end = MAX(header.data_end, least_end);
    return header;
}

/* NULL if the file ends first. */
static const uint8_t *header_bytes(uint64_t offset, RfsBytes bytes,
                                   uint8_t room[RFS_CHUNK_HEADER_REACH])
{
    bytes.size = MIN(bytes.size, RFS_CHUNK_HEADER_REACH);
    bytes = rfs_without_block_headers(offset, bytes, room);
    return bytes.size >= RFS_CHUNK_HEADER_SIZE ? bytes.data : NULL;
}

RfsHeaderState rfs_parse_chunk_header(uint64_t offset, RfsBytes bytes, RfsChunkHeader *header)
{
    uint8_t room[RFS_CHUNK_HEADER_REACH];
    const uint8_t *stored = header_bytes(offset, bytes, room);

    if (!stored)
        return RFS_HEADER_CUT;
    if (passes_hash(stored, RFS_CHUNK_HEADER_SIZE)) {
        *header = decode_header(offset, stored);
        return RFS_HEADER_INTACT;
    }
    for (unsigned bit = 0; bit < 8 * RFS_CHUNK_HEADER_SIZE; bit++) {
        uint8_t variant[RFS_CHUNK_HEADER_SIZE];

        memcpy(variant, stored, sizeof variant);
        variant[bit / 8] ^= 1U << bit % 8;
        if (passes_hash(variant, sizeof variant)) {
            *header = decode_header(offset, variant);
            return RFS_HEADER_REPAIRED;
        }
    }
    return RFS_HEADER_LOST;
}

bool rfs_find_chunk_header(uint64_t offset, RfsBytes bytes, RfsChunkHeader *header)
{
    uint8_t room[RFS_CHUNK_HEADER_REACH];
    uint64_t in_block = offset % RFS_RIEGELI_BLOCK_SIZE;
    const uint8_t *stored = header_bytes(offset, bytes, room);

    if (!stored || (in_block && in_block <= RFS_BLOCK_HEADER_SIZE) ||
        !g_ascii_islower(stored[24]) || rfs_load64(stored + 8) >= MAX_SIZE ||
        !passes_hash(stored, RFS_CHUNK_HEADER_SIZE))
        return false;
    *header = decode_header(offset, stored);
    return true;
}
