/* The chunks of one Riegeli file, for the first pass: reading them with every hash checked, and
 * finding the way on after a header that is lost. Not thread-safe. */
#pragma once

#include "codec/riegeli_layout.h"
#include "codec/simple_chunk.h"
#include "storage/read_buffer.h"

typedef struct {
    RfsReadBuffer input;
    RfsChunkDecoder decoder;
    uint64_t base; /* where the last signature was, since files can be joined end to end */
    bool has_flaw; /* a hash failed that costs no record; its user resets this */

    /* Private. */
    RfsBlock *data;
    bool has_sought_postscript;
    uint64_t footer_offset;
    GArray *listed; /* of RfsListedChunk, once the footer was needed */
} RfsChunkFile;

void rfs_chunk_file_init(RfsChunkFile *file, RfsSource *source);
void rfs_chunk_file_clear(RfsChunkFile *file);

/* A chunk that the file ends in counts as cut. */
RFS_MUST_USE bool rfs_chunk_file_read_header(RfsChunkFile *file, uint64_t offset,
                                             RfsChunkHeader *header, RfsHeaderState *state,
                                             GError **error);

/* The size of its records as frames. */
static inline uint64_t rfs_chunk_frames_size(const RfsChunkHeader *header)
{
    return header->values_size + RFS_CHUNK_FRAMING * header->count;
}

/* Of a chunk that is unpacked whole. */
bool rfs_chunk_is_past_limit(const RfsChunkHeader *header);

/* Checks the hashes of a chunk of any size, and keeps none of it. */
RFS_MUST_USE bool rfs_chunk_file_hash(RfsChunkFile *file, const RfsChunkHeader *header,
                                      bool *is_intact, GError **error);

/* Writes the frames of a simple chunk within the limit to `*frames`, after the first `kept` bytes.
 * It makes room there only for a chunk that is intact. */
RFS_MUST_USE bool rfs_chunk_file_unpack(RfsChunkFile *file, const RfsChunkHeader *header,
                                        RfsBlock **frames, size_t kept, bool *is_intact,
                                        GError **error);

/* Whether an ArrayRecord's postscript says that the footer is at `offset`. It reads the end of the
 * file, which disturbs reading ahead. */
RFS_MUST_USE bool rfs_chunk_file_is_footer(RfsChunkFile *file, uint64_t offset, bool *is_footer,
                                           GError **error);

/* For a chunk at `offset` whose header is lost: finds where the next one that can be trusted
 * starts, or else the file ends. `*count` is the number of records before that if a footer tells,
 * and else 1. */
RFS_MUST_USE bool rfs_chunk_file_skip_lost(RfsChunkFile *file, uint64_t offset, uint64_t *next,
                                           uint64_t *count, GError **error);

/* The number of records that the footer of an ArrayRecord file lists, if it has one. */
RFS_MUST_USE bool rfs_count_by_footer(RfsSource *source, bool *has_footer, uint64_t *count,
                                      GError **error);
