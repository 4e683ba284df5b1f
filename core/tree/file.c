#include "tree/file.h"

#include "tree/items.h"
#include "tree/rendering.h"
#include "tree/tree.h"

/* How many slices or items are collected before they are read. */
#define MAX_SLICES 4096

/* The rendering of a larger record or item is kept between the reads that each want a portion of
 * it.
 */
#define MAX_RENDERED_AGAIN (256 * RFS_KIB)

typedef struct {
    RfsItem item;
    uint64_t offset, size;
} Placed;

/* One read. Its offsets count from the first item. */
typedef struct {
    const RfsFile *file;
    RfsReadContext reading;
    uint64_t start, end;
    uint8_t *buffer;
    RfsColumn *only_column; /* see rfs_file_only_column() */

    GString *slices;  /* an array of RfsSlice: ranges of records that go straight to the buffer */
    GString *pending; /* an array of Placed: items that wait for their payloads */
    RfsSegments segments;
} Read;

static void clear_read(Read *read)
{
    g_string_free(read->slices, true);
    g_string_free(read->pending, true);
    rfs_segments_clear(&read->segments);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Read, clear_read)

static bool flush_slices(Read *read, GError **error)
{
    size_t count = read->slices->len / sizeof(RfsSlice);

    read->slices->len = 0;
    return rfs_scheduler_read(&read->reading, (RfsSlice *)read->slices->str, count, error);
}

/* What the read wants of `size` bytes at `offset`; empty if nothing. */
static RfsRange clip(const Read *read, uint64_t offset, uint64_t size)
{
    uint64_t start = MAX(offset, read->start);
    return (RfsRange){start, MAX(start, MIN(offset + size, read->end))};
}

/* `size` bytes of text, from `text_at` on, that lie at `offset`. */
static bool emit_text(Read *read, uint64_t offset, const RfsRendering *rendering, uint64_t text_at,
                      uint64_t size, GError **error)
{
    RfsRange wanted = clip(read, offset, size);

    return wanted.start == wanted.end ||
           rfs_rendering_copy_text(rendering, text_at + (wanted.start - offset),
                                   wanted.end - wanted.start,
                                   read->buffer + (wanted.start - read->start), error);
}

/* It comes from `frame` if that is at hand, and else becomes a slice. */
static void emit_splice(Read *read, const Placed *placed, const RfsSplice *splice,
                        const uint8_t *frame)
{
    const RfsKey *key = read->file->key;
    uint64_t offset = placed->offset + splice->at;
    RfsRange wanted = clip(read, offset, splice->size);

    if (wanted.start == wanted.end)
        return;

    RfsSlice slice = {
        .record = placed->item.record,
        .position = placed->item.position,
        .offset = (uint32_t)(splice->offset + wanted.start - offset),
        .size = (uint32_t)(wanted.end - wanted.start),
        .target = read->buffer + (wanted.start - read->start),
        .has_earlier_portion = wanted.start > offset,
        .has_later_portion = wanted.end < offset + splice->size,
        .is_one_of_many = rfs_file_parses(read->file) || (key && key->stats.max_bytes_count > 1),
    };
    if (frame)
        memcpy(slice.target, frame + slice.offset, slice.size);
    else
        rfs_put(read->slices, rfs_bytes(&slice, sizeof slice));
}

/* Goes by splices, each with the text before it, from the first that the read reaches. */
static bool emit(Read *read, const Placed *placed, const RfsRendering *rendering,
                 const uint8_t *frame, GError **error)
{
    const RfsSplice *splices = rendering->splices;
    const RfsSplice past_all = {placed->size, rendering->spilled + rendering->text.size};
    size_t i = read->start > placed->offset
                   ? rfs_rendering_splice_at(rendering, read->start - placed->offset)
                   : 0;

    for (uint64_t text_at = i ? splices[i - 1].text_at : 0; i <= rendering->splice_count; i++) {
        const RfsSplice *splice = i < rendering->splice_count ? &splices[i] : &past_all;
        uint64_t text_size = splice->text_at - text_at, offset = placed->offset + splice->at;

        if (text_size && !emit_text(read, offset - text_size, rendering, text_at, text_size, error))
            return false;
        if (offset >= read->end || splice == &past_all)
            break;
        emit_splice(read, placed, splice, frame);
        text_at = splice->text_at;
    }
    return true;
}

static bool render_and_emit(Read *read, const Placed *placed, const uint8_t *frame, GError **error)
{
    RfsRendering rendering;

    return rfs_render(&placed->item, placed->size, rfs_segments_reset(&read->segments), &rendering,
                      error) &&
           emit(read, placed, &rendering, frame, error);
}

static bool locate_pending(RfsRecordIterator *records, uint64_t index, RfsSlice *slice,
                           GError **error)
{
    const Read *read = records->data;
    const Placed *placed = (Placed *)read->pending->str + index;

    *slice = rfs_whole_frame(&placed->item.record, placed->item.position, NULL);
    slice->has_earlier_portion = placed->offset < read->start;
    slice->has_later_portion = placed->offset + placed->size > read->end;
    return true;
}

static bool flush_pending(Read *read, GError **error)
{
    if (!read->pending->len)
        return true;

    g_auto(RfsRecordIterator) records = {{0, read->pending->len / sizeof(Placed)},
                                         locate_pending,
                                         read,
                                         rfs_scheduler_read,
                                         &read->reading};
    while (rfs_records_next(&records)) {
        Placed *placed = (Placed *)read->pending->str + records.index;
        placed->item.example = records.example;
        if (!render_and_emit(read, placed, records.frame, error))
            return false;
    }
    read->pending->len = 0;
    return rfs_records_check(&records, error);
}

static bool emit_kept_rendering(Read *read, const Placed *placed, GError **error)
{
    RfsRendering rendering;
    g_autoptr(RfsBlock) block = rfs_render_kept(&placed->item, placed->size, &rendering, error);

    if (!block)
        return false;
    if (placed->offset + placed->size <= read->end)
        rfs_block_retire(block);
    return emit(read, placed, &rendering, NULL, error);
}

static bool add_item(Read *read, Placed *placed, GError **error)
{
    const RfsEncoding *encoding = read->file->encoding;
    const RfsRecord *record = &placed->item.record;
    bool is_cut = placed->offset < read->start || placed->offset + placed->size > read->end;

    if (!encoding->shows_damaged && !rfs_record_check(record, error))
        return false;
    if (read->only_column) {
        RfsColumnCursor *cursor = placed->item.values_cursor;

        if (!rfs_column_example(read->only_column, record, cursor, error))
            return false;
        placed->item.example = &cursor->parsed.example;
    }
    if (read->only_column || !rfs_file_parses(read->file))
        return render_and_emit(read, placed, NULL, error) &&
               (read->slices->len < MAX_SLICES * sizeof(RfsSlice) || flush_slices(read, error));
    if ((is_cut && MAX(record->frame_size, placed->size) > MAX_RENDERED_AGAIN) ||
        rfs_record_is_large(record))
        return flush_pending(read, error) && emit_kept_rendering(read, placed, error) &&
               flush_slices(read, error);

    rfs_put(read->pending, rfs_bytes(placed, sizeof *placed));
    return read->pending->len < MAX_SLICES * sizeof *placed || flush_pending(read, error);
}

/* Lowers `read->end` to the end of the tail if that comes first. */
static bool read_items(Read *read, GError **error)
{
    g_auto(RfsItems) items;

    rfs_items_init(&items, read->file);
    if (!rfs_items_seek(&items, read->start, error))
        return false;
    while (rfs_items_remain(&items) && rfs_items_end(&items) < read->end) {
        if (!rfs_items_next(&items, error))
            return false;
        if (items.size && rfs_items_end(&items) > read->start &&
            !add_item(read, &(Placed){items.item, items.offset, items.size}, error))
            return false;
    }
    if (!flush_pending(read, error) || !flush_slices(read, error))
        return false;

    if (!rfs_items_remain(&items)) {
        uint64_t tail_size = read->file->encoding->tail_size;
        RfsRange tail = clip(read, rfs_items_end(&items), tail_size);
        if (tail.start < tail.end)
            memset(read->buffer + (tail.start - read->start), 0, tail.end - tail.start);
        read->end = CLAMP(rfs_items_end(&items) + tail_size, read->start, read->end);
    }
    return true;
}

static bool read_encoding(const RfsFile *file, uint64_t client, uint64_t offset, uint8_t *buffer,
                          size_t *size, GError **error)
{
    size_t done = 0;

    if (file->encoding->head) {
        g_autoptr(RfsBlock) head = file->encoding->head(file, error);
        if (!head)
            return false;
        if (offset < head->size) {
            done = MIN(*size, head->size - offset);
            memcpy(buffer, head->data + offset, done);
        }
        offset -= MIN(offset, head->size);
    }

    g_auto(Read) read = {
        .file = file,
        .reading = rfs_file_reading(file, client),
        .start = offset,
        .end = offset + (*size - done),
        .buffer = buffer + done,
        .only_column = rfs_file_only_column(file),
        .slices = g_string_new(NULL),
        .pending = g_string_new(NULL),
        .segments = rfs_segments(RFS_SPOOL_HOLDS),
    };
    if (read.start < read.end && !read_items(&read, error))
        return false;
    *size = done + (read.end - read.start);
    return true;
}

static bool measure_encoding(const RfsFile *file, uint64_t *size, GError **error)
{
    g_autoptr(RfsBlock) head = NULL;
    RfsTotals totals;

    if ((file->encoding->head && !(head = file->encoding->head(file, error))) ||
        !rfs_items_add_up(file, &totals, error))
        return false;
    *size = (head ? head->size : 0) + totals.size + file->encoding->tail_size;
    return true;
}

/* To the cache each encoding is a file of its own. One that renders nothing is a head alone. */
static RfsFile followed_by(RfsFile file)
{
    file.encoding = file.encoding->followed_by;
    file.entry += (uint64_t)1 << RFS_ENTRY_BITS;
    file.end = file.encoding->render ? file.end : file.first;
    return file;
}

static bool read_encodings(const RfsFile *file, uint64_t client, uint64_t offset, uint8_t *buffer,
                           size_t *size, GError **error)
{
    size_t done = *size;
    uint64_t first_size;

    if (!read_encoding(file, client, offset, buffer, &done, error))
        return false;
    if (done == *size || !file->encoding->followed_by) {
        *size = done;
        return true;
    }

    RfsFile next = followed_by(*file);
    size_t more = *size - done;
    if (!measure_encoding(file, &first_size, error) ||
        !rfs_file_read(&next, client, offset + done - first_size, buffer + done, &more, error))
        return false;
    *size = done + more;
    return true;
}

static bool measure_encodings(const RfsFile *file, uint64_t *size, GError **error)
{
    uint64_t rest = 0;

    if (file->encoding->followed_by) {
        RfsFile next = followed_by(*file);
        if (!rfs_file_size(&next, &rest, error))
            return false;
    }
    if (!measure_encoding(file, size, error))
        return false;
    *size += rest;
    return true;
}

static const RfsFileOps *ops_of(const RfsFile *file)
{
    static const RfsFileOps item_ops = {measure_encodings, read_encodings};
    return file->encoding->ops ? file->encoding->ops : &item_ops;
}

bool rfs_file_size(const RfsFile *file, uint64_t *size, GError **error)
{
    return ops_of(file)->size(file, size, error);
}

bool rfs_file_read(const RfsFile *file, uint64_t client, uint64_t offset, uint8_t *buffer,
                   size_t *size, GError **error)
{
    return ops_of(file)->read(file, client, offset, buffer, size, error);
}

bool rfs_item_fail(const RfsItem *item, const RfsKey *key, const char *cause, GError **error)
{
    g_autofree char *problem = g_strconcat(key ? key->name : "", key ? ": " : "", cause, NULL);

    /* A portion that could not be fetched reads as zeros, and is then the true cause. */
    return (!item->example || rfs_pager_check(item->example->pager, error)) &&
           rfs_record_fail(&item->record, problem, error);
}
