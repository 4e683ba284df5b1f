/* Encodings that need only the index. */
#include "tree/encoding/encodings.h"

#include "base/text.h"
#include "shard/assembly.h"

static bool measure_payload(const RfsItem *item, uint64_t *size, GError **error)
{
    *size = item->record.size;
    return true;
}

static bool render_payload(const RfsItem *item, RfsSegments *out, GError **error)
{
    rfs_segments_splice(out, item->record.payload_offset, item->record.size);
    return true;
}

const RfsEncoding rfs_encoding_payload = {.measure = measure_payload, .render = render_payload};

/* What a shard's last frame lacks, if it is a line with no newline. */
static RfsBytes missing_terminator(const RfsRecord *record)
{
    return record->frame_size == record->size ? record->shard->container->terminator
                                              : (RfsBytes){0};
}

static bool measure_frame(const RfsItem *item, uint64_t *size, GError **error)
{
    *size = item->record.frame_size + missing_terminator(&item->record).size;
    return true;
}

static bool render_frame(const RfsItem *item, RfsSegments *out, GError **error)
{
    rfs_segments_splice(out, 0, item->record.frame_size);
    rfs_put(out->text, missing_terminator(&item->record));
    return true;
}

const RfsEncoding rfs_encoding_frames = {
    .measure = measure_frame, .render = render_frame, .is_as_stored = true};

static bool weigh_frame(const RfsItem *item, uint64_t *weight, GError **error)
{
    *weight = item->record.frame_size;
    return true;
}

bool rfs_render_idx(const RfsItem *item, RfsSegments *out, GError **error)
{
    rfs_put_decimal(out->text, item->weight_before, 0);
    rfs_put_text(out->text, " ");
    rfs_put_decimal(out->text, item->weight, 0);
    rfs_put_text(out->text, "\n");
    return true;
}

const RfsEncoding rfs_encoding_idx = {
    .weigh = weigh_frame, .render = rfs_render_idx, .shows_damaged = true};

static RfsBlock *origin_head(const RfsFile *file, GError **error)
{
    const char *head = rfs_collection_is_cut(file->view->collection)
                           ? "position\tnumber\tshard\trecord\toffset\tstep\n"
                           : "position\tnumber\tshard\trecord\toffset\n";

    return rfs_head_new(file, rfs_bytes_of_text(head), error);
}

static bool render_origin(const RfsItem *item, RfsSegments *out, GError **error)
{
    const RfsCollection *root = rfs_collection_root(item->file->view->collection);
    RfsRecord record;
    uint64_t step;

    if (!rfs_record_origin(&item->record, &record, &step, error))
        return false;
    rfs_put_decimal(out->text, item->position, 0);
    rfs_put_text(out->text, "\t");
    rfs_put_decimal(out->text, rfs_collection_number(root, record.shard, record.number), 0);
    rfs_put_text(out->text, "\t");
    rfs_put_field(out->text, record.shard->source->path);
    rfs_put_text(out->text, "\t");
    rfs_put_decimal(out->text, record.number, 0);
    rfs_put_text(out->text, "\t");
    rfs_put_decimal(out->text, record.offset, 0);
    if (rfs_shard_is_cut(item->record.shard))
        rfs_put_decimal(g_string_append_c(out->text, '\t'), step, 0);
    rfs_put_text(out->text, "\n");
    return true;
}

const RfsEncoding rfs_encoding_origin = {origin_head, .render = render_origin,
                                         .shows_damaged = true};
