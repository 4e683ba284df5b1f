#include "codec/snappy_blocks.h"

#include "storage/read_buffer.h"

#include <inttypes.h>
#include <snappy-c.h>

#define WORD 4
#define MAX_HEAD (WORD + 5)
#define MAX_EXPANSION 22 /* at best, three bytes stand for 64 */
#define READ_AHEAD (256 * RFS_KIB)

/* Blocks unpack alone, so a seek point is tiny and spans can be short. */
#define SOFT_SPAN_SIZE (128 * RFS_KIB)
#define MAX_SPAN_INPUT (2 * RFS_MAX_SNAPPY_BLOCK)

typedef struct {
    uint64_t packed, size;
} Sizes;

typedef struct {
    RfsUnpacker state;
    RfsSource *source;
    RfsReadBuffer input;
    RfsBlock *output;
    uint64_t position;
    int64_t owed;   /* by the current member */
    bool is_member; /* its start was seen */
    bool follows_zeros;
    uint64_t tried; /* bytes of false blocks in searches, which have to stay linear */
} Reader;

static uint64_t word_at(RfsBytes bytes)
{
    return GUINT32_SWAP_LE_BE(rfs_load32(bytes.data));
}

/* Whether `bytes` begin the way a block does. */
static bool parse_sizes(RfsBytes bytes, Sizes *sizes)
{
    RfsParser parser = {.rest = bytes};

    if (!rfs_take(&parser, WORD).size)
        return false;
    *sizes = (Sizes){word_at(bytes), rfs_take_up_to(&parser, UINT32_MAX)};
    return !parser.failed && sizes->packed && sizes->size <= MAX_EXPANSION * sizes->packed &&
           sizes->packed <= (sizes->size ? snappy_max_compressed_length(sizes->size) : 1);
}

static bool is_marked(RfsBytes head)
{
    Sizes sizes;

    return parse_sizes(head, &sizes) ||
           (head.size > WORD && parse_sizes(rfs_bytes(head.data + WORD, head.size - WORD), &sizes));
}

/* `block` starts with its size, and must be whole. */
static bool unpack(RfsBytes block, Sizes sizes, uint8_t *target)
{
    size_t size = sizes.size;
    return snappy_uncompress((const char *)block.data + WORD, sizes.packed, (char *)target,
                             &size) == SNAPPY_OK;
}

static bool fits(const Reader *reader, uint64_t offset, Sizes sizes)
{
    return offset + WORD + sizes.packed <= reader->source->size;
}

/* Moves on to the next block that unpacks, if there is one. */
static bool search(Reader *reader, GError **error)
{
    RfsBytes bytes;
    Sizes sizes;

    while (++reader->position < reader->source->size) {
        if (!rfs_read_buffer_peek(&reader->input, reader->position, MAX_HEAD, &bytes, error))
            return false;
        if (!parse_sizes(bytes, &sizes) || !sizes.size || sizes.packed > RFS_SPAN_SIZE ||
            !fits(reader, reader->position, sizes) ||
            reader->tried > 64 * (reader->position + RFS_MIB))
            continue;
        if (!rfs_read_buffer_peek(&reader->input, reader->position, WORD + sizes.packed, &bytes,
                                  error))
            return false;
        if (snappy_validate_compressed_buffer((const char *)bytes.data + WORD, sizes.packed) ==
            SNAPPY_OK) {
            reader->state.can_resume = true;
            break;
        }
        reader->tried += sizes.packed;
    }
    return true;
}

/* What came before is sound: a block that fails takes only its own bytes with it. */
static bool stop_at_damage(Reader *reader, bool seems_cut, GError **error)
{
    reader->is_member = false;
    reader->state.member_start = UINT64_MAX;
    if (!search(reader, error))
        return false;
    reader->state.stop = seems_cut && !reader->state.can_resume ? RFS_STOP_CUT : RFS_STOP_BROKEN;
    return true;
}

/* A member whose blocks do not add up to its size is like one that fails its checksum. */
static void end_member(Reader *reader)
{
    if (reader->is_member && reader->owed)
        rfs_unpacker_suspect_member(&reader->state);
}

static void begin_member(Reader *reader, uint64_t size)
{
    end_member(reader);
    reader->state.member_start = reader->state.size;
    reader->is_member = size > 0;
    reader->owed = (int64_t)size;
    reader->state.has_padding |= !size && reader->follows_zeros; /* Hadoop may end on one zero */
    reader->follows_zeros = !size;
    reader->position += WORD;
}

static bool add_block(Reader *reader, Sizes sizes, size_t *filled, GString *seek_point,
                      GError **error)
{
    RfsBytes block;

    if (sizes.size > RFS_MAX_SNAPPY_BLOCK)
        return rfs_fail(error, RFS_ERROR_LIMIT,
                        "%s: the block at byte %" PRIu64
                        " is past the limit: a snappy block must unpack to at most 64 MiB",
                        reader->source->path, reader->position);
    if (!rfs_read_buffer_peek(&reader->input, reader->position, WORD + sizes.packed, &block,
                              error) ||
        !rfs_make_room(reader->source->context->cache, &reader->output, *filled + sizes.size,
                       *filled, error))
        return false;
    if (!unpack(block, sizes, reader->output->data + *filled))
        return stop_at_damage(reader, false, error);
    if (seek_point && sizes.size) {
        rfs_put_varint(seek_point, reader->position);
        rfs_put_varint(seek_point, sizes.packed);
        rfs_put_varint(seek_point, sizes.size);
    }
    *filled += sizes.size;
    reader->state.size += sizes.size;
    reader->owed -= (int64_t)sizes.size;
    reader->follows_zeros = false;
    reader->position += WORD + sizes.packed;
    return true;
}

/* Its first five bytes are also those of an empty block. */
static bool is_member_of_one_byte(RfsBytes bytes)
{
    static const uint8_t start[] = {0, 0, 0, 1, 0, 0, 0, 3, 1, 0};
    return bytes.size >= sizeof start && memcmp(bytes.data, start, sizeof start) == 0;
}

/* Takes one block or one of Hadoop's words, or else stops. */
static bool step(Reader *reader, size_t *filled, GString *seek_point, GError **error)
{
    RfsBytes bytes;
    Sizes sizes;

    if (!rfs_read_buffer_peek(&reader->input, reader->position, WORD + MAX_HEAD, &bytes, error))
        return false;
    if (parse_sizes(bytes, &sizes) && !is_member_of_one_byte(bytes))
        return fits(reader, reader->position, sizes)
                   ? add_block(reader, sizes, filled, seek_point, error)
                   : stop_at_damage(reader, true, error);
    if (bytes.size >= WORD && (!word_at(bytes) || is_marked(bytes))) {
        begin_member(reader, word_at(bytes));
        return true;
    }
    if (bytes.size || (reader->is_member && reader->owed > 0))
        return stop_at_damage(reader, bytes.size < WORD + MAX_HEAD, error);
    end_member(reader);
    reader->state.stop = RFS_STOP_END;
    return true;
}

/* A seek point is the offset, the packed size and the size of each of the span's blocks. */
static bool next_span(RfsUnpacker *unpacker, size_t most, RfsBytes *span, GString *seek_point,
                      GError **error)
{
    Reader *reader = (Reader *)unpacker;
    uint64_t start = reader->position;
    size_t filled = 0;

    if (seek_point)
        g_string_truncate(seek_point, 0);
    while (!unpacker->stop && filled < MIN(most, SOFT_SPAN_SIZE) &&
           (!filled || reader->position - start < RFS_SPAN_SIZE))
        if (!step(reader, &filled, seek_point, error))
            return false;
    unpacker->input = MIN(reader->position, reader->source->size);
    *span = rfs_bytes(filled ? reader->output->data : NULL, filled);
    return true;
}

static bool take_block(RfsParser *seek_point, uint64_t *offset, Sizes *sizes)
{
    if (!seek_point->rest.size)
        return false;
    *offset = rfs_take_up_to(seek_point, INT64_MAX);
    sizes->packed = rfs_take_up_to(seek_point, MAX_SPAN_INPUT);
    sizes->size = rfs_take_up_to(seek_point, RFS_MAX_SNAPPY_BLOCK);
    return !seek_point->failed;
}

static RfsBlock *load_span(RfsSource *source, RfsBytes seek_point, GError **error)
{
    RfsParser parser = {.rest = seek_point};
    RfsRange extent = {UINT64_MAX, 0};
    uint64_t offset, size = 0;
    Sizes sizes;

    for (; take_block(&parser, &offset, &sizes); size += sizes.size)
        extent =
            (RfsRange){MIN(extent.start, offset), MAX(extent.end, offset + WORD + sizes.packed)};
    if (parser.failed || !size || size > 2 * RFS_MAX_SNAPPY_BLOCK || extent.end > source->size ||
        extent.end - extent.start > MAX_SPAN_INPUT)
        return rfs_fail_null(error, RFS_ERROR_INDEX, "%s: bad seek point", source->path);

    g_autoptr(RfsBlock) input =
        rfs_block_new(source->context->cache, extent.end - extent.start, error);
    if (!input || !rfs_source_read(source, extent.start, input->data, input->size, error))
        return NULL;
    g_autoptr(RfsBlock) span = rfs_block_new(source->context->cache, size, error);
    if (!span)
        return NULL;
    parser.rest = seek_point;
    for (uint64_t done = 0; take_block(&parser, &offset, &sizes); done += sizes.size) {
        RfsBytes block = rfs_bytes(input->data + (offset - extent.start), WORD + sizes.packed);
        Sizes now;
        if (!parse_sizes(block, &now) || now.size != sizes.size ||
            !unpack(block, sizes, span->data + done))
            return rfs_fail_null(error, RFS_ERROR_DAMAGE,
                                 "%s has changed: it no longer inflates as it did", source->path);
    }
    return g_steal_pointer(&span);
}

static RfsUnpacker *new_reader(RfsSource *source, RfsCompression compression)
{
    Reader *reader = g_new0(Reader, 1);

    reader->source = source;
    reader->input = (RfsReadBuffer){source, READ_AHEAD};
    return &reader->state;
}

static void free_reader(RfsUnpacker *unpacker)
{
    Reader *reader = (Reader *)unpacker;

    rfs_read_buffer_clear(&reader->input);
    g_clear_pointer(&reader->output, rfs_block_unref);
    g_free(reader);
}

const RfsCodec rfs_codec_snappy = {
    "snappy", is_marked, NULL, new_reader, free_reader, next_span, load_span,
};
