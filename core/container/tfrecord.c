/* TFRecord files: the frames of frame.h, one after another. */
#include "container/foreign.h"
#include "container/frame.h"
#include "container/resync.h"

/* A larger payload is gone through once for its checksum, and then paged in where it is looked at.
 */
#define MAX_HELD_PAYLOAD (4 * RFS_MIB)

G_STATIC_ASSERT(RFS_SMALL_PAYLOAD + RFS_FRAMING_SIZE <= RFS_STREAM_MAX_PEEK);

static RfsIdentity probe(RfsBytes head)
{
    RfsIdentity foreign = rfs_identify_foreign(head);

    if (rfs_begins_with_frame(head))
        return (RfsIdentity){RFS_MATCH_SHARD, .is_certain = true};
    if (foreign.is_certain)
        return foreign;
    if (rfs_looks_like_text(head))
        return (RfsIdentity){RFS_MATCH_OTHER, "text", "--format lines reads that"};
    return (RfsIdentity){RFS_MATCH_UNCLEAR, "not a TFRecord file"};
}

static bool shows_frame(RfsBytes bytes)
{
    for (size_t at = 0; at + RFS_HEADER_SIZE <= bytes.size; at++)
        if (rfs_header_is_likely(bytes.data + at))
            return true;
    return false;
}

static bool owns_name(const char *name)
{
    static GRegex *pattern;

    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new("\\.(tfrecords?|tfrec|tfr|records?)(\\.(gz|zz|zlib|"
                                                "snappy|zst|xz|bz2|lz4))?(-\\d+-of-\\d+)?$",
                                                G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    return g_regex_match(pattern, name, 0, NULL);
}

static RfsFrame whole_frame(const RfsFramer *framer, uint64_t length, RfsBytes payload,
                            uint32_t crc, uint32_t footer)
{
    bool is_intact = !framer->verify || rfs_crc_mask(crc) == footer;

    return (RfsFrame){is_intact ? RFS_FRAME_INTACT : RFS_FRAME_BAD_PAYLOAD,
                      length + RFS_FRAMING_SIZE, length, footer, payload};
}

static RfsFrame read_small_frame(const RfsFramer *framer, uint64_t offset, uint64_t length)
{
    RfsBytes bytes = rfs_stream_peek(framer->stream, offset, length + RFS_FRAMING_SIZE);

    if (bytes.size < length + RFS_FRAMING_SIZE)
        return (RfsFrame){RFS_FRAME_TORN, bytes.size};
    RfsBytes payload = rfs_bytes(bytes.data + RFS_HEADER_SIZE, length);
    return whole_frame(framer, length, payload, framer->verify ? rfs_crc(0, payload) : 0,
                       rfs_load32(payload.data + length));
}

static bool fetch(void *data, uint64_t offset, size_t size, uint8_t *target, GError **error)
{
    const RfsFramer *framer = data;

    return rfs_stream_pass(framer->stream, framer->paged_from + offset, size, NULL, target) ==
               size ||
           rfs_stream_check(framer->stream, error);
}

static bool read_large_frame(RfsFramer *framer, uint64_t offset, uint64_t length, RfsFrame *frame,
                             GError **error)
{
    uint64_t start = offset + RFS_HEADER_SIZE;
    bool is_wanted =
        !framer->decoder->could_decode ||
        framer->decoder->could_decode(rfs_stream_peek(framer->stream, start, 32), length);
    uint32_t crc = 0;

    if (is_wanted && length <= MAX_HELD_PAYLOAD &&
        !(framer->held = rfs_block_new(framer->cache, length, error)))
        return false;
    uint64_t size = rfs_stream_pass(framer->stream, start, length, framer->verify ? &crc : NULL,
                                    framer->held ? framer->held->data : NULL);
    RfsBytes footer = rfs_stream_peek(framer->stream, start + size, RFS_FOOTER_SIZE);
    if (footer.size < RFS_FOOTER_SIZE) {
        *frame = (RfsFrame){RFS_FRAME_TORN, RFS_HEADER_SIZE + size + footer.size};
        return true;
    }
    *frame =
        whole_frame(framer, length, framer->held ? rfs_block_bytes(framer->held) : (RfsBytes){0},
                    crc, rfs_load32(footer.data));
    if (!is_wanted || framer->held)
        return true;
    framer->paged_from = start;
    frame->pager = framer->pager = rfs_pager_new(framer->cache, length, fetch, framer, error);
    return frame->pager;
}

static bool next_frame(RfsFramer *framer, uint64_t offset, RfsFrame *frame, GError **error)
{
    RfsBytes header = rfs_stream_peek(framer->stream, offset, RFS_HEADER_SIZE);

    rfs_framer_release(framer);
    if (header.size < RFS_HEADER_SIZE)
        *frame = (RfsFrame){RFS_FRAME_TORN, header.size};
    else if (!rfs_header_is_valid(header.data))
        *frame = (RfsFrame){RFS_FRAME_BAD_LENGTH, rfs_resync_end_of(framer, offset) - offset};
    else if (rfs_load64(header.data) <= RFS_SMALL_PAYLOAD)
        *frame = read_small_frame(framer, offset, rfs_load64(header.data));
    else if (rfs_load64(header.data) > RFS_MAX_RECORD_SIZE)
        *frame = (RfsFrame){RFS_FRAME_TOO_LARGE, RFS_HEADER_SIZE};
    else
        return read_large_frame(framer, offset, rfs_load64(header.data), frame, error);
    return true;
}

static bool framing_agrees(const uint8_t *header, const uint8_t *footer, uint64_t size,
                           uint32_t checksum)
{
    return rfs_load64(header) == size && rfs_header_is_valid(header) &&
           rfs_load32(footer) == checksum;
}

const RfsContainer rfs_container_tfrecord = {
    .name = "tfrecord",
    .id = 0,
    .noun = "TFRecord",
    .plural = "TFRecord shards",
    .joined_name = "all.tfrecord",
    .holds_messages = true,
    .checks_payloads = true,
    .may_be_zlib = true,
    .probe = probe,
    .shows_frame = shows_frame,
    .owns_name = owns_name,
    .next_frame = next_frame,
    .find_start = rfs_resync_next,
    .header_size = RFS_HEADER_SIZE,
    .footer_size = RFS_FOOTER_SIZE,
    .framing_agrees = framing_agrees,
};
