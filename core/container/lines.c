/* Text files, in which a record is a line without its newline. */
#include "container/foreign.h"
#include "container/frame.h"

static RfsIdentity probe(RfsBytes head)
{
    RfsIdentity foreign = rfs_identify_foreign(head);

    if (rfs_begins_with_frame(head))
        return (RfsIdentity){RFS_MATCH_OTHER, "a TFRecord file (leave out --format lines)",
                             .is_certain = true};
    if (rfs_bytes_start_with(head, "\xff\xfe") || rfs_bytes_start_with(head, "\xfe\xff"))
        return (RfsIdentity){RFS_MATCH_OTHER, "UTF-16 text (save it as UTF-8)"};
    if (foreign.is_certain && (!rfs_looks_like_text(head) || rfs_bytes_start_with(head, "version")))
        return foreign;
    if (memchr(head.data, 0, head.size))
        return (RfsIdentity){RFS_MATCH_UNCLEAR, "not text"};
    return (RfsIdentity){RFS_MATCH_SHARD,
                         .lead = rfs_bytes_start_with(head, "\xef\xbb\xbf") ? 3 : 0};
}

static RfsFrame read_line(RfsStream *stream, uint64_t offset)
{
    uint64_t size = 0;
    uint32_t crc = 0;
    bool has_newline = false;

    while (!has_newline && size <= RFS_MAX_RECORD_SIZE) {
        RfsBytes portion = rfs_stream_peek_line(stream, offset + size);
        if (!portion.size)
            break;
        size += portion.size;
        crc = rfs_crc(crc, portion);
        has_newline = portion.data[portion.size - 1] == '\n';
    }
    return (RfsFrame){has_newline ? RFS_FRAME_INTACT : RFS_FRAME_UNTERMINATED, size,
                      size - has_newline, rfs_crc_mask(crc)};
}

static bool next_frame(RfsFramer *framer, uint64_t offset, RfsFrame *frame, GError **error)
{
    *frame = read_line(framer->stream, offset);
    if (frame->payload_size > RFS_MAX_RECORD_SIZE)
        frame->state = RFS_FRAME_TOO_LARGE;
    return true;
}

/* Nothing tells a whole line from the end of one, so the first is given up. */
static uint64_t find_start(RfsFramer *framer, uint64_t offset)
{
    return offset + read_line(framer->stream, offset).size;
}

const RfsContainer rfs_container_lines = {
    .name = "lines",
    .id = 1,
    .noun = "text",
    .plural = "text files",
    .joined_name = "all.txt",
    .probe = probe,
    .next_frame = next_frame,
    .find_start = find_start,
    .terminator = {(const uint8_t *)"\n", 1},
};
