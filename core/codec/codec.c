#include "codec/codec.h"

#include "codec/inflater.h"
#include "codec/riegeli.h"
#include "codec/snappy_blocks.h"

const RfsCodec *rfs_codec(RfsCompression compression)
{
    static const RfsCodec none = {"none"};
    static const RfsCodec *const codecs[RFS_COMPRESSION_COUNT] = {
        [RFS_COMPRESSION_NONE] = &none,
        [RFS_COMPRESSION_GZIP] = &rfs_codec_gzip,
        [RFS_COMPRESSION_ZLIB] = &rfs_codec_zlib,
        [RFS_COMPRESSION_SNAPPY] = &rfs_codec_snappy,
        [RFS_COMPRESSION_RIEGELI] = &rfs_codec_riegeli,
        [RFS_COMPRESSION_DEFLATE] = &rfs_codec_deflate,
    };
    return codecs[compression];
}

static size_t first_piece_past(const RfsSpanPiece *pieces, size_t count, uint64_t offset)
{
    size_t low = 0, high = count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pieces[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_plausible(const RfsSource *source, const RfsSpanPiece *piece, uint64_t start)
{
    return piece->end - start <= RFS_MAX_CHUNK_SIZE && piece->offset <= source->size &&
           piece->packed_size <= source->size - piece->offset;
}

bool rfs_plan_piece_reads(const RfsSource *source, RfsBytes seek_point, RfsExtent extent,
                          GArray *reads, GError **error)
{
    const RfsSpanPiece *pieces = (const RfsSpanPiece *)seek_point.data;
    size_t count = seek_point.size / sizeof *pieces;

    for (size_t i = first_piece_past(pieces, count, extent.offset); extent.size; i++) {
        uint64_t start = i ? pieces[i - 1].end : 0;

        if (i == count || extent.offset < start || extent.offset >= pieces[i].end ||
            !is_plausible(source, &pieces[i], start))
            return rfs_fail(error, RFS_ERROR_INDEX, "%s: bad seek point", source->path);

        size_t size = MIN(extent.size, pieces[i].end - extent.offset);
        RfsPieceRead read = {pieces[i].offset,
                             pieces[i].packed_size,
                             (uint32_t)(pieces[i].end - start),
                             {extent.offset - start, size, extent.target}};
        g_array_append_val(reads, read);
        extent = (RfsExtent){extent.offset + size, extent.size - size, extent.target + size};
    }
    return true;
}

RfsUnpacker *rfs_unpacker_new(RfsSource *source, RfsCompression compression)
{
    const RfsCodec *codec = rfs_codec(compression);
    RfsUnpacker *unpacker = codec->new_unpacker(source, compression);

    *unpacker = (RfsUnpacker){codec, .suspect = g_array_new(false, false, sizeof(RfsRange))};
    return unpacker;
}

void rfs_unpacker_free(RfsUnpacker *unpacker)
{
    g_array_unref(unpacker->suspect);
    unpacker->codec->free_unpacker(unpacker);
}

bool rfs_unpacker_resume(RfsUnpacker *unpacker)
{
    if (!unpacker->can_resume)
        return false;
    unpacker->can_resume = false;
    unpacker->stop = RFS_STOP_NONE;
    return true;
}

void rfs_unpacker_suspect_member(RfsUnpacker *unpacker)
{
    RfsRange range = {unpacker->member_start, unpacker->size};
    g_array_append_val(unpacker->suspect, range);
}

void rfs_unpacker_note_damage(RfsUnpacker *unpacker, uint64_t offset)
{
    if ((unpacker->stop == RFS_STOP_UNFINISHED || unpacker->stop == RFS_STOP_CUT) &&
        offset >= unpacker->member_start)
        rfs_unpacker_suspect_member(unpacker);
}
