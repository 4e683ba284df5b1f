#include "codec/inflater.h"

#include "base/cancel.h"
#include "codec/deflate_spans.h"

#include <zlib.h>

#define FIRST_INPUT_SIZE (4 * RFS_KIB) /* enough to tell what a file is */
#define INPUT_SIZE (256 * RFS_KIB)
#define MAX_PARTS 4096

/* A span ends at the first block boundary past this size, which spares its reader a header. Stored
 * blocks are smaller than the difference, so only a coded block is ever cut inside. */
#define SOFT_SPAN_SIZE (RFS_SPAN_SIZE - 128 * RFS_KIB)

/* How far a broken member may have run into the next before zlib noticed. */
#define MAX_OVERRUN (128 * RFS_KIB)

/* The bits of z_stream.data_type. */
enum {
    UNUSED_BITS = 63,
    IN_LAST_BLOCK = 64,
    AT_BLOCK_BOUNDARY = 128,
    AFTER_BLOCK_HEADER = 256,
};

typedef enum {
    BETWEEN_MEMBERS,
    IN_HEADER,
    IN_BLOCKS,
    IN_TRAILER,
} Place;

typedef struct {
    RfsUnpacker state;
    RfsSource *source;
    bool is_gzip, is_raw;
    z_stream stream;
    RfsBlock *input, *output;
    size_t input_size; /* the buffered bytes, which end at `input_end` in the file */
    uint64_t input_end;

    Place place;
    uint64_t member_byte;            /* in the file */
    uint64_t block_bit, header_bits; /* of the current block */
    uint64_t cut_bit;                /* where the next part would start */
    uint64_t searched_again;         /* bounds the stepping back, to keep the pass linear */

    RfsSeekPoint point;
    size_t filled;
    bool in_part;
} Inflater;

static RfsUnpacker *new_inflater(RfsSource *source, RfsCompression compression)
{
    Inflater *inflater = g_new0(Inflater, 1);

    inflater->source = source;
    inflater->is_gzip = compression == RFS_COMPRESSION_GZIP;
    inflater->is_raw = compression == RFS_COMPRESSION_DEFLATE;
    inflater->point.parts = g_array_new(false, false, sizeof(RfsMemberPart));
    if (inflateInit2(&inflater->stream,
                     inflater->is_raw ? -MAX_WBITS : MAX_WBITS + 16 * inflater->is_gzip) != Z_OK)
        g_error("no memory to inflate");
    return &inflater->state;
}

static void free_inflater(RfsUnpacker *unpacker)
{
    Inflater *inflater = (Inflater *)unpacker;

    inflateEnd(&inflater->stream);
    g_clear_pointer(&inflater->input, rfs_block_unref);
    g_clear_pointer(&inflater->output, rfs_block_unref);
    g_array_unref(inflater->point.parts);
    g_free(inflater);
}

static uint64_t position(const Inflater *inflater)
{
    return inflater->input_end - inflater->stream.avail_in;
}

/* Moves to `offset`, with `least` bytes at hand if the file has them. */
static bool seek(Inflater *inflater, uint64_t offset, size_t least, GError **error)
{
    uint64_t file_size = inflater->source->size;

    offset = MIN(offset, file_size);
    if (offset < inflater->input_end - inflater->input_size ||
        MIN(offset + least, file_size) > inflater->input_end) {
        inflater->input_size = MIN(offset ? INPUT_SIZE : FIRST_INPUT_SIZE, file_size - offset);
        inflater->input_end = offset + inflater->input_size;
        if (!rfs_keep_going(error) ||
            !rfs_source_read(inflater->source, offset, inflater->input->data, inflater->input_size,
                             error))
            return false;
    }
    inflater->stream.avail_in = (uInt)(inflater->input_end - offset);
    inflater->stream.next_in =
        inflater->input->data + inflater->input_size - inflater->stream.avail_in;
    return true;
}

#define HEADER_SIZE 10

/* Three bytes of magic turn up by chance in 16 MB. No header has reserved flags, or an extra flag
 * other than those for the slowest and the fastest compression. */
static bool could_be_header(const uint8_t header[HEADER_SIZE])
{
    return !(header[3] & 0xe0) && (header[8] == 0 || header[8] == 2 || header[8] == 4);
}

/* How the pass restarts after a broken member. Deflate data cannot be entered in the middle without
 * the bytes before, so the only place to go on from is the header of a later gzip member, and the
 * only way to find one is to search for its magic.
 *
 * zlib may have taken that header for more of the broken member's data, and read some way past it
 * before it noticed. So the search starts a little before where zlib stopped. A false magic just
 * gives another broken member and another search, which is why all the stepping back together is
 * limited to the size of the file. */
static bool find_next_member(Inflater *inflater, GError **error)
{
    static const uint8_t magic[] = {0x1f, 0x8b, Z_DEFLATED};
    z_stream *stream = &inflater->stream;
    uint64_t here = position(inflater), offset = inflater->member_byte + 1;

    if (here > offset) {
        uint64_t back = inflater->searched_again < inflater->source->size ? MAX_OVERRUN : 0;
        offset = here - MIN(here - offset, back);
        inflater->searched_again += here - offset;
    }
    while (inflater->is_gzip && !inflater->state.can_resume) {
        if (!seek(inflater, offset, HEADER_SIZE, error))
            return false;
        if (stream->avail_in < HEADER_SIZE)
            break;
        size_t starts = stream->avail_in - HEADER_SIZE + 1;
        const uint8_t *found =
            memmem(stream->next_in, starts + sizeof magic - 1, magic, sizeof magic);
        inflater->state.can_resume = found && could_be_header(found);
        offset += found ? (size_t)(found - stream->next_in) + !inflater->state.can_resume : starts;
    }
    inflater->place = BETWEEN_MEMBERS;
    return seek(inflater, offset, 0, error);
}

static bool stop_broken(Inflater *inflater, GError **error)
{
    inflater->state.stop = RFS_STOP_BROKEN;
    rfs_unpacker_suspect_member(&inflater->state);
    return find_next_member(inflater, error);
}

/* The input ran out inside a member. Either the file was cut, and what came before is good, or
 * damage made the member run on. A whole file gives itself away by a later member, or by ending in
 * about the size that was inflated. */
static bool stop_early(Inflater *inflater, GError **error)
{
    uint64_t file_size = inflater->source->size, unread_bits = 8 * file_size - inflater->block_bit;
    uint32_t size = (uint32_t)(inflater->state.size - inflater->state.member_start);

    if (inflater->place == IN_TRAILER || (inflater->place == IN_BLOCKS && unread_bits < 24)) {
        inflater->state.stop = RFS_STOP_UNFINISHED;
        return true;
    }
    inflater->state.stop = RFS_STOP_CUT;
    if (inflater->state.is_growing)
        return true;
    if (!seek(inflater, file_size - MIN(file_size, 4), 4, error))
        return false;
    bool seems_whole =
        inflater->stream.avail_in == 4 &&
        (uint32_t)(rfs_load32(inflater->stream.next_in) - size + RFS_MIB) < 2 * RFS_MIB;
    if (!find_next_member(inflater, error))
        return false;
    if (seems_whole || inflater->state.can_resume) {
        inflater->state.stop = RFS_STOP_BROKEN;
        rfs_unpacker_suspect_member(&inflater->state);
    }
    return true;
}

static bool begin_member(Inflater *inflater, GError **error)
{
    z_stream *stream = &inflater->stream;

    if (!seek(inflater, position(inflater), 1, error))
        return false;
    if (!stream->avail_in || (inflater->is_raw && position(inflater) > 0)) {
        inflater->state.stop = RFS_STOP_END;
    } else if (*stream->next_in == 0 && position(inflater) > 0) {
        inflater->state.has_padding = true;
        for (; stream->avail_in && *stream->next_in == 0; stream->avail_in--)
            stream->next_in++;
    } else {
        inflateReset(stream);
        inflater->place = inflater->is_raw ? IN_BLOCKS : IN_HEADER;
        inflater->member_byte = position(inflater);
        inflater->state.member_start = inflater->state.size;
    }
    return true;
}

static RfsMemberPart *last_part(const Inflater *inflater)
{
    return &g_array_index(inflater->point.parts, RfsMemberPart, inflater->point.parts->len - 1);
}

static void begin_part(Inflater *inflater)
{
    RfsSeekPoint *point = &inflater->point;
    RfsMemberPart part = {.bit = inflater->cut_bit};

    if (!point->parts->len) {
        bool is_inside = inflater->cut_bit != inflater->block_bit;
        point->header_bit = is_inside ? inflater->block_bit : 0;
        point->header_bits = is_inside ? inflater->header_bits : 0;
        inflateGetDictionary(&inflater->stream, point->window, &point->window_size);
    }
    g_array_append_val(point->parts, part);
    inflater->in_part = true;
}

static void end_part(Inflater *inflater)
{
    if (inflater->in_part && !last_part(inflater)->size)
        g_array_set_size(inflater->point.parts, inflater->point.parts->len - 1);
    inflater->in_part = false;
}

static bool span_is_full(const Inflater *inflater)
{
    const GArray *parts = inflater->point.parts;

    return inflater->filled >= SOFT_SPAN_SIZE || parts->len >= MAX_PARTS ||
           (parts->len && position(inflater) - g_array_index(parts, RfsMemberPart, 0).bit / 8 >=
                              2 * RFS_SPAN_SIZE);
}

/* Notes where zlib paused, and ends the part if the span is due and can end here. */
static void note_pause(Inflater *inflater)
{
    int flags = inflater->stream.data_type;
    uint64_t bit = 8 * position(inflater) - (flags & UNUSED_BITS);

    if (flags & AT_BLOCK_BOUNDARY) {
        inflater->block_bit = inflater->cut_bit = bit;
        inflater->place = flags & IN_LAST_BLOCK ? IN_TRAILER : IN_BLOCKS;
        if (inflater->place == IN_TRAILER || span_is_full(inflater))
            end_part(inflater);
    } else if (flags & AFTER_BLOCK_HEADER) {
        inflater->header_bits = bit - inflater->block_bit;
    } else if (inflater->in_part && inflater->filled >= RFS_SPAN_SIZE) {
        /* The mark is how many bits back the current code began, and how much of it is out. */
        long mark = inflateMark(&inflater->stream);
        if (mark >= 0 && (mark & 0xffff) == 0) {
            inflater->cut_bit = bit - (uint64_t)(mark >> 16);
            end_part(inflater);
        }
    }
}

/* After a bad trailer the bytes simply go on, unless both the checksum and the size are wrong. Then
 * some were lost or made up, and a record must not be taken to run on into the next member. */
static bool end_member(Inflater *inflater, bool is_sound, GError **error)
{
    uint64_t trailer = (inflater->block_bit + 7) / 8, size = inflater->is_gzip ? 8 : 4;
    const z_stream *stream = &inflater->stream;

    if (!is_sound) {
        if (!seek(inflater, trailer, size, error))
            return false;
        if (inflater->is_gzip && stream->avail_in >= size &&
            rfs_load32(stream->next_in) != stream->adler &&
            rfs_load32(stream->next_in + 4) !=
                (uint32_t)(inflater->state.size - inflater->state.member_start))
            return stop_broken(inflater, error);
        rfs_unpacker_suspect_member(&inflater->state);
    }
    inflater->place = BETWEEN_MEMBERS;
    return seek(inflater, trailer + size, 0, error);
}

static bool inflate_some(Inflater *inflater, size_t most, GError **error)
{
    z_stream *stream = &inflater->stream;

    if (!seek(inflater, position(inflater), 1, error))
        return false;
    size_t room = inflater->filled < most ? most - inflater->filled : 1;
    stream->next_out = inflater->output->data + inflater->filled;
    stream->avail_out = (uInt)room;

    int result = inflate(stream, Z_TREES);
    size_t size = room - stream->avail_out;
    if (size) {
        last_part(inflater)->size += size;
        inflater->filled += size;
        inflater->state.size += size;
        inflater->point.end_byte = position(inflater);
    }

    /* zlib also reports no progress for a pause that needed no new input. */
    bool has_paused = stream->data_type & (AT_BLOCK_BOUNDARY | AFTER_BLOCK_HEADER);
    if (result == Z_OK || (result == Z_BUF_ERROR && has_paused)) {
        note_pause(inflater);
        return true;
    }
    end_part(inflater);
    if (result == Z_BUF_ERROR)
        return stop_early(inflater, error);
    if (inflater->place != IN_TRAILER)
        return stop_broken(inflater, error);
    return end_member(inflater, result == Z_STREAM_END, error);
}

static bool next_span(RfsUnpacker *unpacker, size_t most, RfsBytes *span, GString *seek_point,
                      GError **error)
{
    Inflater *inflater = (Inflater *)unpacker;
    RfsCache *cache = inflater->source->context->cache;

    if (!inflater->input && !(inflater->input = rfs_block_new(cache, INPUT_SIZE, error)))
        return false;
    if (!inflater->output && !(inflater->output = rfs_block_new(cache, RFS_SPAN_ROOM, error)))
        return false;

    inflater->filled = 0;
    inflater->in_part = false;
    g_array_set_size(inflater->point.parts, 0);
    while (!inflater->state.stop && (most == RFS_SPAN_SIZE || inflater->filled < most)) {
        if (inflater->place == IN_BLOCKS && !inflater->in_part) {
            if (span_is_full(inflater))
                break;
            begin_part(inflater);
        }
        if (inflater->place == BETWEEN_MEMBERS ? !begin_member(inflater, error)
                                               : !inflate_some(inflater, most, error))
            return false;
    }

    inflater->state.input = MAX(inflater->state.input, position(inflater));
    *span = rfs_bytes(inflater->output->data, inflater->filled);
    if (seek_point && span->size)
        rfs_put_seek_point(g_string_truncate(seek_point, 0), &inflater->point);
    return true;
}

/* A magic with one flipped bit counts, so that later members can still be read. */
static bool is_gzip(RfsBytes head)
{
    uint8_t magic[4] = {0};

    memcpy(magic, head.data, MIN(head.size, 3));
    return __builtin_popcount(rfs_load32(magic) ^ 0x088b1f) <= 1;
}

static bool is_zlib(RfsBytes head)
{
    return head.size > 1 && (head.data[0] & 0x8f) == 0x08 && !(head.data[1] & 0x20) &&
           (head.data[0] << 8 | head.data[1]) % 31 == 0;
}

const RfsCodec rfs_codec_gzip = {
    "gzip",        is_gzip,   "a gzip of something else", new_inflater,
    free_inflater, next_span, rfs_span_inflate,
};

const RfsCodec rfs_codec_zlib = {
    "zlib",    is_zlib,          "a zlib stream of something else", new_inflater, free_inflater,
    next_span, rfs_span_inflate,
};

const RfsCodec rfs_codec_deflate = {
    "deflate", NULL, NULL, new_inflater, free_inflater, next_span, rfs_span_inflate,
};
