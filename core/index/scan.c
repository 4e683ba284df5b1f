#include "index/scan.h"

#include "index/record_writer.h"
#include "index/suspect_members.h"

#include <inttypes.h>

typedef struct {
    const RfsScanRequest *request;
    RfsScanInput input;
    RfsFramer framer;
    RfsRecordWriter records;
    void *listening;
    uint64_t offset;
    bool ends_damaged; /* the last record is damaged and has no known end */
} Scan;

static void clear_scan(Scan *scan)
{
    rfs_framer_release(&scan->framer);
    rfs_scan_input_clear(&scan->input);
    rfs_record_writer_clear(&scan->records);
    scan->request->listener->free(scan->listening);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, clear_scan)

/* Call only once the stream has ended. */
static RfsStop stop_of(const Scan *scan)
{
    const RfsArchiveMember *member = scan->request->source->member;
    RfsStop stop = scan->input.unpacker ? scan->input.unpacker->stop : RFS_STOP_END;

    return member && member->is_cut && stop != RFS_STOP_BROKEN ? RFS_STOP_CUT : stop;
}

static bool has_chunks(const Scan *scan)
{
    return rfs_codec(scan->request->compression)->makes_frames;
}

static void add_damaged(Scan *scan, RfsDamageCause cause)
{
    rfs_record_writer_add_damaged(&scan->records, scan->offset, cause);
    scan->ends_damaged = cause != RFS_DAMAGE_PAYLOAD && cause != RFS_DAMAGE_CHUNK;
}

static void add_torn(Scan *scan)
{
    add_damaged(scan, stop_of(scan) == RFS_STOP_BROKEN ? RFS_DAMAGE_STREAM : RFS_DAMAGE_TORN);
}

static void add_intact(Scan *scan, const RfsFrame *frame)
{
    RfsShardInfo *info = &scan->records.info;

    if (scan->request->container->holds_messages)
        scan->request->listener->add(scan->listening, info->count, frame);
    if (frame->state == RFS_FRAME_UNTERMINATED)
        info->flags |= RFS_SHARD_UNTERMINATED;
    rfs_record_writer_add(&scan->records, scan->offset, frame->payload_size, frame->checksum);
    scan->ends_damaged = false;
}

static bool has_enough(const Scan *scan)
{
    return scan->request->most_records && scan->records.info.count >= scan->request->most_records;
}

/* Whether the stream has ended only because the writer has got no further yet. */
static bool has_caught_up(const Scan *scan)
{
    return scan->request->is_growing && stop_of(scan) != RFS_STOP_BROKEN &&
           !(scan->input.unpacker && scan->input.unpacker->can_resume);
}

static bool stop_short(Scan *scan, GError **error)
{
    scan->records.info.flags |= RFS_SHARD_CUT_SHORT;
    return rfs_stream_check(scan->input.stream, error);
}

/* Adds records until the stream ends, or they are enough. */
static bool add_frames(Scan *scan, GError **error)
{
    for (RfsFrame frame;; scan->offset += frame.size) {
        if (has_enough(scan))
            return stop_short(scan, error);
        if (!scan->request->container->next_frame(&scan->framer, scan->offset, &frame, error))
            return false;
        if (!frame.size)
            return rfs_stream_check(scan->input.stream, error);
        if ((frame.state == RFS_FRAME_TORN || frame.state == RFS_FRAME_UNTERMINATED) &&
            has_caught_up(scan))
            return stop_short(scan, error);

        if (frame.state == RFS_FRAME_INTACT ||
            (frame.state == RFS_FRAME_UNTERMINATED && stop_of(scan) == RFS_STOP_END))
            add_intact(scan, &frame);
        else if (frame.state == RFS_FRAME_BAD_PAYLOAD)
            add_damaged(scan, has_chunks(scan) ? RFS_DAMAGE_CHUNK : RFS_DAMAGE_PAYLOAD);
        else if (frame.state == RFS_FRAME_BAD_LENGTH)
            add_damaged(scan, RFS_DAMAGE_LENGTH);
        else if (frame.state != RFS_FRAME_TOO_LARGE)
            add_torn(scan);
        else
            return rfs_fail(error, RFS_ERROR_LIMIT,
                            "%s: record %" PRIu64 " at offset %" PRIu64
                            " is past the limit: a record must be under 2 GiB",
                            scan->request->source->path, scan->records.info.count, scan->offset);
    }
}

/* Accounts for why the bytes stopped, and goes on with whatever inflates further on. That
 * may begin inside a record, whose rest then joins the damage. */
static bool resume(Scan *scan)
{
    RfsStop stop = stop_of(scan);

    if (stop == RFS_STOP_END || has_caught_up(scan))
        return false;
    if (!scan->ends_damaged && stop == RFS_STOP_UNFINISHED && scan->records.info.count)
        scan->records.info.flags |= RFS_SHARD_NO_TRAILER;
    else if (!scan->ends_damaged)
        add_torn(scan);
    if (!scan->input.unpacker || !rfs_unpacker_resume(scan->input.unpacker))
        return false;

    rfs_stream_resume(scan->input.stream);
    scan->offset = scan->request->container->find_start(&scan->framer, scan->offset);
    return true;
}

static bool has_checked_payloads(const Scan *scan)
{
    return scan->framer.verify && scan->request->container->checks_payloads;
}

static bool check_suspects(Scan *scan, const GArray *ranges, GError **error)
{
    return rfs_check_suspects(&scan->records, ranges, has_checked_payloads(scan),
                              has_chunks(scan) ? RFS_DAMAGE_AROUND_CHUNKS : RFS_DAMAGE_TRAILER,
                              error);
}

static bool account_for_members(Scan *scan, GError **error)
{
    const RfsUnpacker *state = scan->input.unpacker;
    const GArray *damage = scan->records.damage;

    if (state->has_padding)
        scan->records.info.flags |= RFS_SHARD_PADDED;
    if (has_checked_payloads(scan) && damage->len)
        rfs_unpacker_note_damage(scan->input.unpacker,
                                 g_array_index(damage, RfsDamage, damage->len - 1).offset);
    return check_suspects(scan, state->suspect, error);
}

/* The unpacker has run ahead, and may know that a member which the scan left early is corrupt. */
static bool account_for_first_members(Scan *scan, GError **error)
{
    GArray *suspect = scan->input.unpacker->suspect;

    rfs_stream_resume(scan->input.stream); /* which waits until it stands still */
    while (suspect->len && g_array_index(suspect, RfsRange, suspect->len - 1).start >= scan->offset)
        g_array_set_size(suspect, suspect->len - 1);
    return has_checked_payloads(scan) || check_suspects(scan, suspect, error);
}

/* A stored member's CRC-32 is worth its time only where the records have no checksums. */
static bool needs_crc(const RfsScanRequest *request)
{
    const RfsArchiveMember *member = request->source->member;

    return member && member->has_crc &&
           (member->is_deflated ||
            (!request->compression && request->verify && !request->container->checks_payloads));
}

/* A checksum of the archive's covers the whole shard. */
static bool account_for_archive(Scan *scan, GError **error)
{
    const RfsArchiveMember *member = scan->request->source->member;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(RfsRange));

    if (!member || (scan->input.unpacker && scan->input.unpacker->suspect->len))
        return true;
    if (member->is_suspect ||
        (needs_crc(scan->request) && !has_enough(scan) && scan->input.crc != member->crc))
        g_array_append_val(ranges, ((RfsRange){0, scan->offset}));
    return check_suspects(scan, ranges, error);
}

/* Under a limit the unpacker has run ahead by any amount, which must not shape the index. */
static void count_pieces(Scan *scan)
{
    if (scan->input.unpacker && !has_enough(scan))
        scan->records.info.piece_count = scan->input.unpacker->piece_count;
}

bool rfs_scan(const RfsScanRequest *request, RfsWriter *writer, RfsProgress *progress,
              GError **error)
{
    RfsSource *source = request->source;
    g_auto(Scan) scan = {request, .listening = request->listener->begin(writer, request->decoder),
                         .offset = request->lead};

    rfs_scan_input_init(&scan.input, source, request->compression, writer, progress);
    if (scan.input.unpacker)
        scan.input.unpacker->is_growing = request->is_growing;
    scan.input.keeper = request->keeper;
    scan.input.takes_crc = needs_crc(request);
    rfs_record_writer_init(&scan.records, writer);
    scan.framer = (RfsFramer){scan.input.stream, source->context->cache,
                              request->verify || has_chunks(&scan), request->decoder};
    if (!rfs_source_check_untouched(source, error))
        return false;
    if (source->member && source->member->is_lost)
        add_damaged(&scan, RFS_DAMAGE_ARCHIVE);
    do {
        if (!add_frames(&scan, error))
            return false;
    } while (!has_enough(&scan) && resume(&scan));
    rfs_record_writer_end(&scan.records, scan.offset);

    if (scan.input.unpacker &&
        !(has_enough(&scan) ? account_for_first_members : account_for_members)(&scan, error))
        return false;
    if (!account_for_archive(&scan, error))
        return false;
    count_pieces(&scan);
    request->listener->finish(scan.listening, &scan.records.info);
    rfs_record_writer_write_info(&scan.records);
    return rfs_source_check_untouched(source, error);
}
