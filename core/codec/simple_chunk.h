/* The data of Riegeli's simple chunks, and the TFRecord frames that stand for their records.
 *
 * The data is a byte that names a compression, then the records' sizes, and then their bytes. Each
 * of those two parts is compressed by itself. */
#pragma once

#include "base/cache.h"

/* What a frame adds to a record. */
#define RFS_CHUNK_FRAMING 16
#define RFS_CHUNK_FRAME_HEAD 12 /* the part of that before the record */

/* Serves many chunks on one thread. Start from the cache and zeros. */
typedef struct {
    RfsCache *cache;
    struct ZSTD_DCtx_s *zstd;
} RfsChunkDecoder;

void rfs_chunk_decoder_clear(RfsChunkDecoder *decoder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsChunkDecoder, rfs_chunk_decoder_clear)

bool rfs_chunk_compression_is_known(RfsBytes data);

static inline bool rfs_fail_corrupt_chunk(GError **error)
{
    return rfs_fail(error, RFS_ERROR_DAMAGE, "a chunk does not unpack");
}

/* The next two fail with RFS_ERROR_DAMAGE if the data is corrupt, and else only for lack of memory.
 */

/* Call it before making room for the `values_size` that a file claims. It makes sure that the data
 * holds a fair part of that, and takes memory only as the data proves it. */
RFS_MUST_USE bool rfs_chunk_check_claim(RfsChunkDecoder *decoder, RfsBytes data,
                                        uint64_t values_size, GError **error);

/* Writes a frame for each record. They have to fill `size` exactly. */
RFS_MUST_USE bool rfs_chunk_decode(RfsChunkDecoder *decoder, RfsBytes data, uint8_t *frames,
                                   size_t size, GError **error);

/* Fills `size` with empty frames that fail their checksums. They keep the places of lost records.
 */
void rfs_write_lost_frames(uint8_t *frames, size_t size);

/* Takes the payload of the first of some frames that were written here. */
RfsBytes rfs_take_chunk_record(RfsParser *frames);
