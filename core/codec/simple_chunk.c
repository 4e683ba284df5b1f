#include "codec/simple_chunk.h"

#include "base/crc.h"
#include "base/limits.h"

#include <brotli/decode.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

#define MAX_SIZE_VARINT 5

/* A claim of up to this many bytes for each stored one is plausible. Snappy can do no better. */
#define PLAUSIBLE_EXPANSION 22

typedef enum {
    CORRUPT,
    NEEDS_ROOM,
    DONE,
} Outcome;

/* `*size` comes as the room at `target`. */
typedef Outcome (*Decompress)(RfsChunkDecoder *decoder, RfsBytes packed, uint8_t *target,
                              size_t *size);

static Outcome copy(RfsChunkDecoder *decoder, RfsBytes packed, uint8_t *target, size_t *size)
{
    if (packed.size > *size)
        return NEEDS_ROOM;
    memcpy(target, packed.data, *size = packed.size);
    return DONE;
}

static Outcome from_zstd(RfsChunkDecoder *decoder, RfsBytes packed, uint8_t *target, size_t *size)
{
    if (!decoder->zstd && !(decoder->zstd = ZSTD_createDCtx()))
        g_error("no memory to decompress");
    *size = ZSTD_decompressDCtx(decoder->zstd, target, *size, packed.data, packed.size);
    if (!ZSTD_isError(*size))
        return DONE;
    return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : CORRUPT;
}

static Outcome from_brotli(RfsChunkDecoder *decoder, RfsBytes packed, uint8_t *target, size_t *size)
{
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    size_t room = *size;

    if (!state)
        g_error("no memory to decompress");
    BrotliDecoderSetParameter(state, BROTLI_DECODER_PARAM_LARGE_WINDOW, true);
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(state, &packed.size, &packed.data, &room, &target, NULL);
    BrotliDecoderDestroyInstance(state);
    *size -= room;
    if (result == BROTLI_DECODER_RESULT_SUCCESS)
        return DONE;
    return result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT ? NEEDS_ROOM : CORRUPT;
}

/* Snappy asks for room on its header's word alone, so that answer would prove nothing. */
static Outcome from_snappy(RfsChunkDecoder *decoder, RfsBytes packed, uint8_t *target, size_t *size)
{
    return snappy_uncompress((const char *)packed.data, packed.size, (char *)target, size) ==
                   SNAPPY_OK
               ? DONE
               : CORRUPT;
}

static Decompress decompressor_of(RfsBytes data)
{
    static const Decompress by_byte[UINT8_MAX + 1] = {
        [0] = copy, ['b'] = from_brotli, ['s'] = from_snappy, ['z'] = from_zstd};

    return data.size ? by_byte[data.data[0]] : NULL;
}

bool rfs_chunk_compression_is_known(RfsBytes data)
{
    return decompressor_of(data);
}

void rfs_chunk_decoder_clear(RfsChunkDecoder *decoder)
{
    ZSTD_freeDCtx(decoder->zstd);
}

typedef struct {
    RfsBytes packed;
    uint64_t size;
} Part;

typedef struct {
    Decompress decompress;
    Part sizes, values;
} Chunk;

static bool parse_part(const Chunk *chunk, RfsBytes bytes, Part *part)
{
    RfsParser parser = {.rest = bytes};

    part->size = chunk->decompress == copy ? bytes.size : rfs_take_varint(&parser);
    part->packed = parser.rest;
    return !parser.failed;
}

static bool parse_chunk(RfsBytes data, Chunk *chunk)
{
    RfsParser parser = {.rest = data};

    chunk->decompress = decompressor_of(rfs_take(&parser, 1));
    RfsBytes sizes = rfs_take_sized(&parser);
    return chunk->decompress && !parser.failed && parse_part(chunk, sizes, &chunk->sizes) &&
           parse_part(chunk, parser.rest, &chunk->values);
}

bool rfs_chunk_check_claim(RfsChunkDecoder *decoder, RfsBytes data, uint64_t values_size,
                           GError **error)
{
    Chunk chunk;

    if (!parse_chunk(data, &chunk) || chunk.values.size != values_size)
        return rfs_fail_corrupt_chunk(error);
    for (size_t room = RFS_MIB + PLAUSIBLE_EXPANSION * data.size; room < values_size; room *= 4) {
        g_autoptr(RfsBlock) trial = rfs_block_new(decoder->cache, room, error);

        if (!trial)
            return false;
        if (chunk.decompress(decoder, chunk.values.packed, trial->data, &(size_t){room}) !=
            NEEDS_ROOM)
            return rfs_fail_corrupt_chunk(error);
    }
    return true;
}

static bool unpack_part(RfsChunkDecoder *decoder, const Chunk *chunk, Part part, uint8_t *target)
{
    size_t size = part.size;
    return chunk->decompress(decoder, part.packed, target, &size) == DONE && size == part.size;
}

/* The payload has to be in place. Returns the frame's end. */
static uint8_t *surround(uint8_t *frame, size_t size)
{
    uint8_t *payload = frame + RFS_CHUNK_FRAME_HEAD;

    rfs_store64(frame, size);
    rfs_store32(frame + 8, rfs_masked_crc(rfs_bytes(frame, 8)));
    rfs_store32(payload + size, rfs_masked_crc(rfs_bytes(payload, size)));
    return frame + RFS_CHUNK_FRAMING + size;
}

/* The values lie at the end of the room for the frames, and each moves forward into its own. */
static bool spread(RfsBytes sizes, RfsBytes values, uint8_t *frames)
{
    RfsParser size_parser = {.rest = sizes}, value_parser = {.rest = values};

    while (frames < value_parser.rest.data) {
        RfsBytes value = rfs_take(&value_parser, rfs_take_varint(&size_parser));

        if (size_parser.failed || value_parser.failed)
            return false;
        memmove(frames + RFS_CHUNK_FRAME_HEAD, value.data, value.size);
        frames = surround(frames, value.size);
    }
    return !size_parser.rest.size && !value_parser.rest.size;
}

bool rfs_chunk_decode(RfsChunkDecoder *decoder, RfsBytes data, uint8_t *frames, size_t size,
                      GError **error)
{
    Chunk chunk;

    if (!parse_chunk(data, &chunk) || chunk.values.size > size)
        return rfs_fail_corrupt_chunk(error);

    size_t framing = size - chunk.values.size;
    if (framing % RFS_CHUNK_FRAMING ||
        chunk.sizes.size > framing / RFS_CHUNK_FRAMING * MAX_SIZE_VARINT)
        return rfs_fail_corrupt_chunk(error);

    uint8_t few_sizes[256];
    g_autoptr(RfsBlock) many_sizes = NULL;
    if (chunk.sizes.size > sizeof few_sizes &&
        !(many_sizes = rfs_block_new(decoder->cache, chunk.sizes.size, error)))
        return false;

    uint8_t *sizes = many_sizes ? many_sizes->data : few_sizes, *values = frames + framing;
    return (unpack_part(decoder, &chunk, chunk.sizes, sizes) &&
            unpack_part(decoder, &chunk, chunk.values, values) &&
            spread(rfs_bytes(sizes, chunk.sizes.size), rfs_bytes(values, chunk.values.size),
                   frames)) ||
           rfs_fail_corrupt_chunk(error);
}

void rfs_write_lost_frames(uint8_t *frames, size_t size)
{
    for (; size >= RFS_CHUNK_FRAMING; size -= RFS_CHUNK_FRAMING) {
        frames = surround(frames, 0);
        frames[-1] ^= 0xff;
    }
}

RfsBytes rfs_take_chunk_record(RfsParser *frames)
{
    RfsBytes header = rfs_take(frames, RFS_CHUNK_FRAME_HEAD);
    RfsBytes payload = rfs_take(frames, header.size ? rfs_load64(header.data) : 0);

    rfs_take(frames, RFS_CHUNK_FRAMING - RFS_CHUNK_FRAME_HEAD);
    return payload;
}
