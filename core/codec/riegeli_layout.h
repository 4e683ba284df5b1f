/* Where things are in a Riegeli file.
 *
 * The file is a run of chunks, each a header and its data. On top of that, a block header lies at
 * every multiple of 64 KiB, and interrupts whatever is there. Sizes and hashes leave block headers
 * out, while offsets count them. */
#pragma once

#include "codec/highway_hash.h"

#define RFS_RIEGELI_BLOCK_SIZE ((uint64_t)65536)
#define RFS_BLOCK_HEADER_SIZE 24
#define RFS_CHUNK_HEADER_SIZE 40

/* The most of the file that a chunk's header can take. */
#define RFS_CHUNK_HEADER_REACH (RFS_CHUNK_HEADER_SIZE + RFS_BLOCK_HEADER_SIZE)

enum {
    RFS_CHUNK_SIGNATURE = 's',
    RFS_CHUNK_SIMPLE = 'r',
    RFS_CHUNK_TRANSPOSED = 't',
};

typedef struct {
    uint64_t start, data_end, end; /* in the file; the next chunk starts at `end` */
    uint64_t data_size, data_hash;
    uint8_t type;
    uint64_t count;       /* of records */
    uint64_t values_size; /* of them all, unpacked */
} RfsChunkHeader;

void rfs_riegeli_hash_begin(RfsHighwayHash *state);
uint64_t rfs_riegeli_hash(RfsBytes bytes);

/* Whether a file begins with the signature, or with enough of it to be a damaged Riegeli file. */
bool rfs_has_riegeli_signature(RfsBytes head);

/* `bytes` are those of the file from `offset` on. Returns what is left of them without their block
 * headers. If there are any, that is written to `room`, which may be where `bytes` are. */
RfsBytes rfs_without_block_headers(uint64_t offset, RfsBytes bytes, uint8_t *room);

/* Whether those bytes have a whole block header that fails its hash. */
bool rfs_has_bad_block_header(uint64_t offset, RfsBytes bytes);

/* What the block header at `offset` says of the chunk that it interrupts. False if it is damaged.
 */
bool rfs_parse_block_header(uint64_t offset, RfsBytes bytes, uint64_t *chunk_start,
                            uint64_t *chunk_end);

typedef enum {
    RFS_HEADER_INTACT,
    RFS_HEADER_REPAIRED, /* one bit was flipped, and the hash shows which */
    RFS_HEADER_LOST,
    RFS_HEADER_CUT,
} RfsHeaderState;

/* `bytes` are those of the file from `offset` on. */
RfsHeaderState rfs_parse_chunk_header(uint64_t offset, RfsBytes bytes, RfsChunkHeader *header);

/* The same for a search at every offset: it is quick to say no, and repairs nothing. */
bool rfs_find_chunk_header(uint64_t offset, RfsBytes bytes, RfsChunkHeader *header);
