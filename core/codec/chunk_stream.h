/* The frames of a simple chunk that is too large to hold, from front to back in little memory.
 *
 * Such a chunk is cut into *slices* of a span each. Nothing in it can be unpacked without all that
 * comes before, so a slice is cheap only for a stream that has just come to it. Not thread-safe. */
#pragma once

#include "codec/codec.h"
#include "codec/riegeli_layout.h"

/* A slice is a span of one piece. That has the chunk's offset, and in place of a packed size it has
 * this flag and the slice's number. */
#define RFS_SLICE_FLAG ((uint32_t)1 << 31)

typedef struct RfsChunkStream RfsChunkStream;

/* Sets `*stream` to NULL for a compression that cannot be streamed. This and the next function fail
 * with RFS_ERROR_DAMAGE if the data does not unpack. They check no hash. */
RFS_MUST_USE bool rfs_chunk_stream_open(RfsSource *source, const RfsChunkHeader *header,
                                        RfsChunkStream **stream, GError **error);

/* Writes the next slice to `target`, which has room for a span, and sets `*size`. The stream keeps
 * no source, so any source of the same file will do. */
RFS_MUST_USE bool rfs_chunk_stream_next(RfsChunkStream *stream, RfsSource *source, uint8_t *target,
                                        size_t *size, GError **error);

/* The number of the next slice. */
uint32_t rfs_chunk_stream_position(const RfsChunkStream *stream);
bool rfs_chunk_stream_has_ended(const RfsChunkStream *stream);

void rfs_chunk_stream_free(RfsChunkStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsChunkStream, rfs_chunk_stream_free)
