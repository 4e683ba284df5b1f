/* Records with only the features that their view has kept. */
#include "tree/encoding/encodings.h"

#include "container/frame.h"
#include "tree/saved_sizes.h"

#define MIN_SPLICE 256

bool rfs_check_narrowable(const RfsItem *item, GError **error)
{
    return item->example->looks != RFS_LOOKS_WRONG ||
           rfs_item_fail(item, NULL,
                         "it does not parse, so keep and drop cannot tell what is in it", error);
}

typedef struct {
    const RfsExample *example;
    RfsSegments *out;
    bool needs_crc;
    uint32_t crc;
} Writing;

static void put_portion(void *data, RfsBytes portion, bool is_old)
{
    Writing *writing = data;
    bool is_spliced = is_old && portion.size >= MIN_SPLICE;

    if (is_spliced)
        rfs_segments_splice_payload(writing->out, writing->example->payload, portion);
    while (portion.size && (!is_spliced || writing->needs_crc)) {
        RfsBytes readable = rfs_pager_take(is_old ? writing->example->pager : NULL, &portion);
        if (writing->needs_crc)
            writing->crc = rfs_crc(writing->crc, readable);
        if (!is_spliced)
            rfs_put(writing->out->text, readable);
    }
    rfs_spool_drain(&writing->out->spool);
}

static uint64_t narrow(const RfsItem *item, Writing *writing)
{
    RfsFeatureFilter filter = rfs_key_set_filter(item->file->view->kept);
    return item->record.shard->decoder->narrow(item->example, &filter,
                                               &(RfsPayloadSink){put_portion, writing});
}

static bool render_payload(const RfsItem *item, RfsSegments *out, GError **error)
{
    if (!rfs_check_narrowable(item, error))
        return false;
    narrow(item, &(Writing){item->example, out});
    return true;
}

const RfsEncoding rfs_encoding_narrowed_payload = {
    .saved_sizes = {"narrowed-payload", .version = 1}, .render = render_payload, .parses = true};

static RfsColumn *payload_sizes(const RfsFile *file)
{
    return rfs_sizes_column_of(file, &rfs_encoding_narrowed_payload);
}

static bool measure_frame(const RfsItem *item, uint64_t *size, GError **error)
{
    if (!rfs_sizes_measure(item, size, error))
        return false;
    *size += RFS_FRAMING_SIZE;
    return true;
}

/* The header needs the size, so it is filled in after. */
static bool render_frame(const RfsItem *item, RfsSegments *out, GError **error)
{
    Writing writing = {item->example, out, .needs_crc = true};
    uint64_t start = rfs_spool_size(&out->spool);
    uint8_t header[RFS_HEADER_SIZE] = {0};

    if (!rfs_check_narrowable(item, error))
        return false;
    rfs_put(out->text, rfs_bytes(header, sizeof header));
    rfs_store64(header, narrow(item, &writing));
    rfs_store32(header + 8, rfs_masked_crc(rfs_bytes(header, 8)));
    rfs_spool_overwrite(&out->spool, start, rfs_bytes(header, sizeof header));
    rfs_put32(out->text, rfs_crc_mask(writing.crc));
    return true;
}

const RfsEncoding rfs_encoding_narrowed_frames = {
    .measure = measure_frame, .column = payload_sizes, .render = render_frame, .parses = true};

const RfsEncoding rfs_encoding_narrowed_idx = {.column = payload_sizes,
                                               .weigh = measure_frame,
                                               .render = rfs_render_idx,
                                               .shows_damaged = true};
