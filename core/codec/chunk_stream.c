#include "codec/chunk_stream.h"

#include "base/crc.h"
#include "codec/simple_chunk.h"
#include "storage/read_buffer.h"

#include <brotli/decode.h>
#include <zstd.h>

#define SIZES_AHEAD (16 * RFS_KIB)
#define VALUES_AHEAD RFS_MIB
#define MAX_VARINT_SIZE 10

/* About what the decoders of a chunk hold with the writers' usual windows. */
#define DECODER_MEMORY (4 * RFS_MIB)

/* The sizes or the values of the chunk. */
typedef struct {
    RfsReadBuffer input;
    uint64_t offset, left; /* of the stored bytes that have not been taken, without block headers */
    ZSTD_DCtx *zstd;
    BrotliDecoderState *brotli;
} Part;

struct RfsChunkStream {
    RfsCache *cache;
    Part sizes, values;
    uint64_t frames_left; /* in bytes */
    uint32_t position;

    /* The current frame. Its header or its footer is given first, and then its payload. */
    uint8_t framing[RFS_CHUNK_FRAME_HEAD];
    RfsBytes framing_left;
    uint64_t payload_left;
    uint32_t crc;
    bool needs_footer;
};

/* How many of its bytes lie side by side. It first moves past a block header. */
static size_t run_of(Part *part)
{
    uint64_t in_block = part->offset % RFS_RIEGELI_BLOCK_SIZE;

    if (in_block < RFS_BLOCK_HEADER_SIZE)
        part->offset += RFS_BLOCK_HEADER_SIZE - in_block;
    return MIN(part->left, RFS_RIEGELI_BLOCK_SIZE - part->offset % RFS_RIEGELI_BLOCK_SIZE);
}

static void skip(Part *part, uint64_t size)
{
    for (size_t some; size && part->left; size -= some) {
        size_t run = run_of(part);

        some = MIN(size, run);
        part->offset += some;
        part->left -= some;
    }
}

/* Each takes what it can of `input` and `room`, and leaves the rest of both. */
static bool inflate_some(Part *part, RfsBytes *input, uint8_t **target, size_t *room)
{
    if (part->brotli)
        return BrotliDecoderDecompressStream(part->brotli, &input->size, &input->data, room, target,
                                             NULL) != BROTLI_DECODER_RESULT_ERROR;

    ZSTD_inBuffer from = {input->data, input->size};
    ZSTD_outBuffer to = {*target, *room};
    if (!part->zstd)
        memcpy(*target, input->data, from.pos = to.pos = MIN(input->size, *room));
    else if (ZSTD_isError(ZSTD_decompressStream(part->zstd, &to, &from)))
        return false;
    *input = rfs_bytes(input->data + from.pos, input->size - from.pos);
    *target += to.pos;
    *room -= to.pos;
    return true;
}

static bool read_part(Part *part, uint8_t *target, size_t size, GError **error)
{
    while (size) {
        size_t run = run_of(part), size_before = size;
        RfsBytes input;

        if (!rfs_read_buffer_peek(&part->input, part->offset, run, &input, error))
            return false;

        size_t offered = input.size = MIN(input.size, run);
        if (!inflate_some(part, &input, &target, &size) ||
            (input.size == offered && size == size_before))
            return rfs_fail_corrupt_chunk(error);
        skip(part, offered - input.size);
    }
    return true;
}

static bool read_varint(Part *part, uint64_t *value, GError **error)
{
    uint8_t byte = 0x80;

    *value = 0;
    for (unsigned i = 0; byte & 0x80 && i < MAX_VARINT_SIZE; i++) {
        if (!read_part(part, &byte, 1, error))
            return false;
        *value |= (uint64_t)(byte & 0x7f) << 7 * i;
    }
    return byte < 0x80 || rfs_fail_corrupt_chunk(error);
}

/* A compressed part begins with its unpacked size. */
static bool start_part(Part *part, uint8_t compression, GError **error)
{
    if (compression && !read_varint(part, &(uint64_t){0}, error))
        return false;
    if (compression == 'z')
        part->zstd = ZSTD_createDCtx();
    if (compression == 'b' && (part->brotli = BrotliDecoderCreateInstance(NULL, NULL, NULL)))
        BrotliDecoderSetParameter(part->brotli, BROTLI_DECODER_PARAM_LARGE_WINDOW, true);
    return !compression || part->zstd || part->brotli ||
           rfs_fail(error, RFS_ERROR_MEMORY, "no memory to decompress");
}

static void clear_part(Part *part)
{
    rfs_read_buffer_clear(&part->input);
    ZSTD_freeDCtx(part->zstd);
    g_clear_pointer(&part->brotli, BrotliDecoderDestroyInstance);
}

bool rfs_chunk_stream_open(RfsSource *source, const RfsChunkHeader *header, RfsChunkStream **stream,
                           GError **error)
{
    g_autoptr(RfsChunkStream) made = g_new(RfsChunkStream, 1);
    uint8_t compression;
    uint64_t sizes_size;

    *stream = NULL;
    *made = (RfsChunkStream){
        source->context->cache,
        {{source, SIZES_AHEAD}, header->start, RFS_CHUNK_HEADER_SIZE + header->data_size},
        .frames_left = header->values_size + RFS_CHUNK_FRAMING * header->count,
    };
    rfs_cache_charge(made->cache, DECODER_MEMORY);
    skip(&made->sizes, RFS_CHUNK_HEADER_SIZE);
    if (!read_part(&made->sizes, &compression, 1, error))
        return false;
    if (compression && compression != 'z' && compression != 'b')
        return true;
    if (!read_varint(&made->sizes, &sizes_size, error))
        return false;
    made->values = (Part){{source, VALUES_AHEAD}, made->sizes.offset, made->sizes.left};
    made->sizes.left = MIN(made->sizes.left, sizes_size);
    skip(&made->values, sizes_size);
    if (!start_part(&made->sizes, compression, error) ||
        !start_part(&made->values, compression, error))
        return false;
    *stream = g_steal_pointer(&made);
    return true;
}

void rfs_chunk_stream_free(RfsChunkStream *stream)
{
    clear_part(&stream->sizes);
    clear_part(&stream->values);
    rfs_cache_charge(stream->cache, -(int64_t)DECODER_MEMORY);
    g_free(stream);
}

static bool begin_frame(RfsChunkStream *stream, GError **error)
{
    uint64_t size;

    if (!read_varint(&stream->sizes, &size, error))
        return false;
    if (stream->frames_left < RFS_CHUNK_FRAMING || size > stream->frames_left - RFS_CHUNK_FRAMING)
        return rfs_fail_corrupt_chunk(error);
    rfs_store64(stream->framing, size);
    rfs_store32(stream->framing + 8, rfs_masked_crc(rfs_bytes(stream->framing, 8)));
    stream->framing_left = rfs_bytes(stream->framing, RFS_CHUNK_FRAME_HEAD);
    stream->payload_left = size;
    stream->crc = 0;
    stream->needs_footer = true;
    return true;
}

static void end_frame(RfsChunkStream *stream)
{
    rfs_store32(stream->framing, rfs_crc_mask(stream->crc));
    stream->framing_left = rfs_bytes(stream->framing, RFS_CHUNK_FRAMING - RFS_CHUNK_FRAME_HEAD);
    stream->needs_footer = false;
}

/* Writes up to `*size` bytes, and sets it. That may be none. */
static bool write_some(RfsChunkStream *stream, uint8_t *target, size_t *size, GError **error)
{
    RfsBytes *framing = &stream->framing_left;

    if (framing->size) {
        *size = MIN(*size, framing->size);
        memcpy(target, framing->data, *size);
        *framing = rfs_bytes(framing->data + *size, framing->size - *size);
        return true;
    }
    *size = MIN(*size, stream->payload_left);
    if (!read_part(&stream->values, target, *size, error))
        return false;
    stream->crc = rfs_crc(stream->crc, rfs_bytes(target, *size));
    stream->payload_left -= *size;
    if (*size)
        return true;
    if (!stream->needs_footer)
        return begin_frame(stream, error);
    end_frame(stream);
    return true;
}

bool rfs_chunk_stream_next(RfsChunkStream *stream, RfsSource *source, uint8_t *target, size_t *size,
                           GError **error)
{
    stream->sizes.input.source = stream->values.input.source = source;
    *size = MIN(stream->frames_left, RFS_SPAN_SIZE);
    for (size_t done = 0, some; done < *size; done += some) {
        some = *size - done;
        if (!write_some(stream, target + done, &some, error))
            return false;
        stream->frames_left -= some;
    }
    stream->position++;
    return true;
}

uint32_t rfs_chunk_stream_position(const RfsChunkStream *stream)
{
    return stream->position;
}

bool rfs_chunk_stream_has_ended(const RfsChunkStream *stream)
{
    return !stream->frames_left;
}
