#include "codec/riegeli.h"

#include "codec/array_record.h"
#include "codec/chunk_file.h"
#include "codec/chunk_reads.h"
#include "codec/chunk_slices.h"
#include "codec/chunk_stream.h"

#include <inttypes.h>

/* A chunk of this size is worth caching, because it is likely to be read in several parts. */
#define LARGE_CHUNK (128 * RFS_KIB)
#define MAX_PIECES 1024

/* A larger chunk is streamed, if its compression allows that. */
#define MAX_HELD_CHUNK (2 * RFS_MIB)

/* A footer is followed by padding to the end of a block, and by the postscript's block. */
#define FOOTER_REACH (2 * RFS_RIEGELI_BLOCK_SIZE + RFS_CHUNK_HEADER_REACH)

typedef struct {
    RfsUnpacker state;
    RfsSource *source;
    RfsChunkFile file;
    uint64_t position;
    uint64_t first_offset; /* of a chunk with records, from the signature; or 0 */
    bool is_past_footer;
    RfsChunkStream *stream; /* of the chunk at `position`, once its first slice is out */
    uint64_t stream_end;

    /* The span so far. */
    RfsBlock *frames;
    size_t filled;
    GArray *pieces;
    bool is_full;
} Reader;

static bool name_matches(const char *pattern, const char *path)
{
    return g_regex_match_simple(pattern, path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

bool rfs_is_named_like_riegeli(const char *name)
{
    return name_matches("\\.(array_?record|riegeli)(-\\d+-of-\\d+)?$", name);
}

/* Only its name tells an ArrayRecord file that was cut between two chunks from a Riegeli file. */
static void stop_at_end(Reader *reader)
{
    const RfsSource *source = reader->source;
    bool is_whole = reader->is_past_footer ? source->size % RFS_RIEGELI_BLOCK_SIZE == 0
                                           : !name_matches("array_?record[^/]*$", source->path);

    reader->state.stop = is_whole ? RFS_STOP_END : RFS_STOP_UNFINISHED;
}

/* Its frames are in place. */
static void add_piece(Reader *reader, uint64_t packed_size, size_t size)
{
    RfsSpanPiece piece = {reader->position, (uint32_t)packed_size,
                          (uint32_t)(reader->filled += size)};

    g_array_append_val(reader->pieces, piece);
    reader->state.size += size;
    reader->is_full = size >= LARGE_CHUNK || reader->pieces->len == MAX_PIECES;
    if (!reader->first_offset)
        reader->first_offset = reader->position - reader->file.base;
}

static bool add_lost(Reader *reader, uint64_t count, GError **error)
{
    size_t size = RFS_CHUNK_FRAMING * count;

    if (!rfs_make_room(reader->source->context->cache, &reader->frames, reader->filled + size,
                       reader->filled, error))
        return false;
    rfs_write_lost_frames(reader->frames->data + reader->filled, size);
    add_piece(reader, 0, size);
    return true;
}

static bool pass_lost_header(Reader *reader, GError **error)
{
    uint64_t next, count;

    if ((!reader->is_past_footer && !rfs_chunk_file_is_footer(&reader->file, reader->position,
                                                              &reader->is_past_footer, error)) ||
        !rfs_chunk_file_skip_lost(&reader->file, reader->position, &next, &count, error))
        return false;
    if (reader->is_past_footer || next == RFS_CHUNK_HEADER_REACH) /* or it was the signature */
        reader->file.has_flaw = true;
    else if (!add_lost(reader, count, error))
        return false;
    reader->position = next;
    return true;
}

static bool check_readable(const Reader *reader, const RfsChunkHeader *header, GError **error)
{
    const char *path = reader->source->path;

    if (header->type == RFS_CHUNK_TRANSPOSED)
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s has transposed Riegeli chunks, which are not read; write it without "
                        "the transpose option, or give TFDS file_format='array_record'",
                        path);
    if (header->type != RFS_CHUNK_SIMPLE)
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s: the chunk at byte %" PRIu64 " has the unknown type 0x%02x", path,
                        header->start, header->type);
    return header->count <= RFS_MAX_CHUNK_RECORDS ||
           rfs_fail(error, RFS_ERROR_LIMIT,
                    "%s: the chunk at byte %" PRIu64 " is past the limit of 2^24 records", path,
                    header->start);
}

static uint64_t size_of(const RfsChunkHeader *header)
{
    return MAX(rfs_chunk_frames_size(header), header->data_size);
}

/* A footer and a postscript are also known by their content, since damage may have hidden what
 * leads to them. The footer of an empty file says too little by itself. `size` is that of the first
 * of the chunk's frames, which have just been written. */
static bool looks_like_end(const Reader *reader, const RfsChunkHeader *header, size_t size)
{
    RfsBytes frames = rfs_bytes(reader->frames->data + reader->filled, size);

    if (header->start % RFS_RIEGELI_BLOCK_SIZE == 0 && rfs_postscript_footer_offset(frames))
        return true;
    return (reader->first_offset ||
            (header->count == 1 && reader->source->size == 2 * RFS_RIEGELI_BLOCK_SIZE)) &&
           rfs_is_footer(frames, header->count, reader->first_offset);
}

static bool add_whole(Reader *reader, const RfsChunkHeader *header, GError **error)
{
    size_t size = rfs_chunk_frames_size(header);
    bool is_intact;

    if (rfs_chunk_is_past_limit(header))
        return rfs_fail(error, RFS_ERROR_LIMIT,
                        "%s: the chunk at byte %" PRIu64 " is past the limit: with snappy, a chunk "
                        "must unpack to at most 256 MiB",
                        reader->source->path, header->start);
    if (!rfs_chunk_file_unpack(&reader->file, header, &reader->frames, reader->filled, &is_intact,
                               error))
        return false;
    if (!is_intact)
        return add_lost(reader, header->count, error);
    if (!(reader->is_past_footer = looks_like_end(reader, header, size)))
        add_piece(reader, header->data_end - header->start, size);
    return true;
}

/* A slice has a span to itself. */
static bool unpack_slice(Reader *reader, size_t *size, GError **error)
{
    return rfs_make_room(reader->source->context->cache, &reader->frames, RFS_SPAN_SIZE, 0,
                         error) &&
           rfs_chunk_stream_next(reader->stream, reader->source, reader->frames->data, size, error);
}

static void add_unpacked_slice(Reader *reader, size_t size)
{
    add_piece(reader, RFS_SLICE_FLAG | (rfs_chunk_stream_position(reader->stream) - 1), size);
    reader->is_full = true;
    if (rfs_chunk_stream_has_ended(reader->stream)) {
        g_clear_pointer(&reader->stream, rfs_chunk_stream_free);
        reader->position = reader->stream_end;
    }
}

/* Records of the chunk have gone out already, so it is too late to call it lost. */
static bool add_slice(Reader *reader, GError **error)
{
    size_t size;

    if (!unpack_slice(reader, &size, error)) {
        g_prefix_error(error, "%s: at byte %" PRIu64 ": ", reader->source->path, reader->position);
        return false;
    }
    add_unpacked_slice(reader, size);
    return true;
}

/* No record may go out before the hash of the whole chunk is checked, so this reads it twice. */
static bool begin_slices(Reader *reader, const RfsChunkHeader *header, GError **error)
{
    g_autoptr(GError) cause = NULL;
    bool is_intact;
    size_t size = 0;

    if (!rfs_chunk_file_hash(&reader->file, header, &is_intact, error))
        return false;
    if (!is_intact)
        return add_lost(reader, header->count, error);
    if (!rfs_chunk_stream_open(reader->source, header, &reader->stream, &cause) ||
        (reader->stream && !unpack_slice(reader, &size, &cause))) {
        g_clear_pointer(&reader->stream, rfs_chunk_stream_free);
        return cause->code == RFS_ERROR_DAMAGE ? add_lost(reader, header->count, error)
                                               : rfs_fail_with(error, &cause);
    }
    if (!reader->stream)
        return add_whole(reader, header, error);
    reader->stream_end = header->end;
    if ((reader->is_past_footer = looks_like_end(reader, header, size)))
        g_clear_pointer(&reader->stream, rfs_chunk_stream_free);
    else
        add_unpacked_slice(reader, size);
    return true;
}

static bool add_records(Reader *reader, const RfsChunkHeader *header, GError **error)
{
    return check_readable(reader, header, error) &&
           (size_of(header) > MAX_HELD_CHUNK ? begin_slices : add_whole)(reader, header, error);
}

/* For a chunk whose content is not wanted. */
static bool check_hashes(Reader *reader, const RfsChunkHeader *header, GError **error)
{
    bool is_intact;

    if (!rfs_chunk_file_hash(&reader->file, header, &is_intact, error))
        return false;
    reader->file.has_flaw |= !is_intact;
    return true;
}

static bool take_chunk(Reader *reader, const RfsChunkHeader *header, GError **error)
{
    if (header->type == RFS_CHUNK_SIGNATURE) {
        reader->file.base = header->start;
        reader->first_offset = 0;
        reader->is_past_footer = false;
    }
    if (header->count && !reader->is_past_footer &&
        reader->source->size - header->end <= FOOTER_REACH &&
        !rfs_chunk_file_is_footer(&reader->file, header->start, &reader->is_past_footer, error))
        return false;
    if (!(header->count && !reader->is_past_footer ? add_records : check_hashes)(reader, header,
                                                                                 error))
        return false;
    if (!reader->stream)
        reader->position = header->end;
    return true;
}

/* Takes one chunk, or else ends the span or stops. */
static bool step(Reader *reader, GError **error)
{
    RfsChunkHeader header;
    RfsHeaderState state;

    if (reader->stream)
        return add_slice(reader, error);
    if (reader->position >= reader->source->size) {
        stop_at_end(reader);
        return true;
    }
    if (!rfs_chunk_file_read_header(&reader->file, reader->position, &header, &state, error))
        return false;
    if (state == RFS_HEADER_LOST)
        return pass_lost_header(reader, error);
    if (state == RFS_HEADER_CUT)
        reader->state.stop = reader->is_past_footer ? RFS_STOP_UNFINISHED : RFS_STOP_CUT;
    else if (reader->filled && size_of(&header) >= LARGE_CHUNK)
        reader->is_full = true;
    else
        return take_chunk(reader, &header, error);
    return true;
}

static bool next_span(RfsUnpacker *unpacker, size_t most, RfsBytes *span, GString *seek_point,
                      GError **error)
{
    Reader *reader = (Reader *)unpacker;
    uint64_t start = reader->position;

    reader->filled = 0;
    reader->is_full = false;
    g_array_set_size(reader->pieces, 0);
    while (!unpacker->stop && !reader->is_full && reader->filled < most &&
           (!reader->filled || reader->position - start < 2 * RFS_SPAN_SIZE)) {
        uint64_t size_before = unpacker->size;

        if (!step(reader, error))
            return false;
        if (reader->file.has_flaw)
            g_array_append_val(unpacker->suspect, ((RfsRange){size_before, size_before}));
        reader->file.has_flaw = false;
    }
    unpacker->member_start = UINT64_MAX;
    unpacker->input = MIN(reader->position, reader->source->size);
    unpacker->piece_count += reader->pieces->len;
    if (seek_point)
        rfs_put(g_string_truncate(seek_point, 0),
                rfs_bytes(reader->pieces->data, reader->pieces->len * sizeof(RfsSpanPiece)));
    *span = rfs_bytes(reader->filled ? reader->frames->data : NULL, reader->filled);
    return true;
}

static RfsUnpacker *new_reader(RfsSource *source, RfsCompression compression)
{
    Reader *reader = g_new0(Reader, 1);

    reader->source = source;
    reader->pieces = g_array_new(false, false, sizeof(RfsSpanPiece));
    rfs_chunk_file_init(&reader->file, source);
    return &reader->state;
}

static void free_reader(RfsUnpacker *unpacker)
{
    Reader *reader = (Reader *)unpacker;

    rfs_chunk_file_clear(&reader->file);
    g_clear_pointer(&reader->stream, rfs_chunk_stream_free);
    g_clear_pointer(&reader->frames, rfs_block_unref);
    g_array_unref(reader->pieces);
    g_free(reader);
}

const RfsCodec rfs_codec_riegeli = {
    .name = "riegeli",
    .new_unpacker = new_reader,
    .free_unpacker = free_reader,
    .next_span = next_span,
    .load_span = rfs_load_chunk_span,
    .read_pieces = rfs_read_chunks,
    .run_up = rfs_chunk_run_up,
    .hold_place = rfs_hold_chunk_streams,
    .makes_frames = true,
};
