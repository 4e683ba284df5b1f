#include "codec/chunk_reads.h"

#include "codec/chunk_slices.h"
#include "codec/chunk_stream.h"
#include "codec/simple_chunk.h"
#include "storage/extents.h"
#include "storage/read_buffer.h"

/* How many of the reads are of the same chunk as the first. */
static size_t count_alike(const RfsPieceRead *reads, size_t count)
{
    size_t run = 1;

    while (run < count && reads[run].offset == reads->offset)
        run++;
    return run;
}

/* The stored bytes of each chunk, one after another. */
static RfsBlock *fetch(RfsSource *source, const RfsPieceRead *reads, size_t count, GError **error)
{
    g_autofree RfsExtent *extents = g_new(RfsExtent, count);
    size_t extent_count = 0, size = 0;

    for (size_t i = 0; i < count; i += count_alike(reads + i, count - i)) {
        if (reads[i].packed_size)
            extents[extent_count++] = (RfsExtent){reads[i].offset, reads[i].packed_size};
        size += reads[i].packed_size;
    }

    g_autoptr(RfsBlock) packed = rfs_block_new(source->context->cache, size, error);
    if (!packed)
        return NULL;
    for (size_t i = 0, used = 0; i < extent_count; used += extents[i++].size)
        extents[i].target = packed->data + used;
    return rfs_read_extents(source, extents, extent_count, error) ? g_steal_pointer(&packed) : NULL;
}

/* It may change the bytes at `packed`. */
static bool unpack(RfsChunkDecoder *decoder, const RfsPieceRead *read, uint8_t *packed,
                   uint8_t *frames, GError **error)
{
    RfsParser chunk = {
        rfs_without_block_headers(read->offset, rfs_bytes(packed, read->packed_size), packed)};

    if (!read->packed_size) {
        rfs_write_lost_frames(frames, read->piece_size);
        return true;
    }
    rfs_take(&chunk, RFS_CHUNK_HEADER_SIZE);
    return rfs_chunk_decode(decoder, chunk.rest, frames, read->piece_size, error);
}

static bool unpack_all(RfsCache *cache, const RfsPieceRead *reads, size_t count, uint8_t *packed,
                       GError **error)
{
    g_auto(RfsChunkDecoder) decoder = {cache};
    g_autoptr(RfsBlock) scratch = NULL;

    for (size_t run; count; packed += reads->packed_size, reads += run, count -= run) {
        bool is_whole = reads->part.size == reads->piece_size;

        run = count_alike(reads, count);
        if (!is_whole && !rfs_make_room(cache, &scratch, reads->piece_size, 0, error))
            return false;

        uint8_t *frames = is_whole ? reads->part.target : scratch->data;
        if (!unpack(&decoder, reads, packed, frames, error))
            return false;
        for (size_t i = is_whole; i < run; i++)
            memcpy(reads[i].part.target, frames + reads[i].part.offset, reads[i].part.size);
    }
    return true;
}

bool rfs_read_chunks(RfsSource *source, const RfsPieceRead *reads, size_t count, GError **error)
{
    g_autoptr(GError) cause = NULL;

    for (size_t i = 1; i < count; i++)
        if (reads[i].offset == reads[i - 1].offset &&
            reads[i].piece_size != reads[i - 1].piece_size)
            return rfs_fail(error, RFS_ERROR_INDEX, "%s: bad seek point", source->path);

    g_autoptr(RfsBlock) packed = fetch(source, reads, count, error);
    if (!packed)
        return false;
    if (unpack_all(source->context->cache, reads, count, packed->data, &cause))
        return true;
    return cause->code == RFS_ERROR_DAMAGE
               ? rfs_fail(error, RFS_ERROR_DAMAGE,
                          "%s has changed: it no longer inflates as it did", source->path)
               : rfs_fail_with(error, &cause);
}

RfsBlock *rfs_load_chunk_span(RfsSource *source, RfsBytes seek_point, GError **error)
{
    g_autoptr(GArray) reads = g_array_new(false, false, sizeof(RfsPieceRead));
    size_t count = seek_point.size / sizeof(RfsSpanPiece);
    uint64_t size = count ? ((const RfsSpanPiece *)seek_point.data)[count - 1].end : 0;

    if (!size || size > RFS_SPAN_SIZE + RFS_MAX_CHUNK_SIZE)
        return rfs_fail_null(error, RFS_ERROR_INDEX, "%s: bad seek point", source->path);

    RfsSpanPiece first = *(const RfsSpanPiece *)seek_point.data;
    if (first.packed_size & RFS_SLICE_FLAG)
        return rfs_load_chunk_slice(source, first, error);

    g_autoptr(RfsBlock) span = rfs_block_new(source->context->cache, size, error);
    if (!span ||
        !rfs_plan_piece_reads(source, seek_point, (RfsExtent){0, size, span->data}, reads, error) ||
        !rfs_read_chunks(source, (RfsPieceRead *)reads->data, reads->len, error))
        return NULL;
    return g_steal_pointer(&span);
}
