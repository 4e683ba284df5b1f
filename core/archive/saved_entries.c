#include "archive/saved_entries.h"

#include "archive/tar_entries.h"
#include "archive/zip_entries.h"
#include "index/scan_input.h"
#include "storage/read_buffer.h"

#define ENTRIES_PER_PAGE 1024

enum {
    SECTION_ENTRIES,
    SECTION_SUMMARY
};

/* Headers that lie close together are read with the data between them. */
static bool peek_plain(void *input, uint64_t offset, size_t size, RfsBytes *bytes, GError **error)
{
    RfsReadBuffer *buffer = input;
    uint64_t seek = buffer->source->storage->cost.seek;

    buffer->ahead = offset > buffer->range.end + seek / 4 ? 4 * RFS_KIB : seek;
    return rfs_read_buffer_peek(buffer, offset, size, bytes, error);
}

static bool list_plain_tar(RfsSource *source, RfsEntryList *list, GError **error)
{
    g_auto(RfsReadBuffer) input = {source};

    list->size = source->size;
    return rfs_tar_list(peek_plain, &input, list, error) && rfs_tar_end_list(list, error);
}

static bool peek_inflated(void *stream, uint64_t offset, size_t size, RfsBytes *bytes,
                          GError **error)
{
    *bytes = rfs_stream_peek(stream, offset, size);
    return rfs_stream_check(stream, error);
}

static void mark_suspects(RfsEntryList *list, const GArray *suspect)
{
    const RfsRange *range = (const RfsRange *)suspect->data;

    for (unsigned i = 0, passed = 0; i < list->entries->len; i++) {
        RfsEntry *entry = &g_array_index(list->entries, RfsEntry, i);

        while (passed < suspect->len && range[passed].end <= entry->offset)
            passed++;
        if (passed < suspect->len && range[passed].start < entry->offset + entry->size)
            entry->flags |= RFS_ENTRY_SUSPECT;
    }
}

/* Nothing after a break in the stream is read, since no header could be found in it again. */
static bool list_inflated(RfsScanInput *input, RfsEntryList *list, GError **error)
{
    const RfsUnpacker *unpacker = input->unpacker;

    if (!rfs_tar_list(peek_inflated, input->stream, list, error))
        return false;
    rfs_stream_resume(input->stream); /* which waits until the unpacker stands still */
    list->size = unpacker->size;
    if (!rfs_tar_end_list(list, error))
        return false;
    mark_suspects(list, unpacker->suspect);

    bool is_whole = unpacker->stop == RFS_STOP_END ||
                    !(list->flags & RFS_LIST_UNTERMINATED || unpacker->can_resume);
    return is_whole || rfs_entry_list_add_lost(list, list->size, RFS_ENTRY_TAIL, error);
}

static bool list_compressed_tar(const RfsArchiveFile *file, RfsWriter *writer, RfsEntryList *list,
                                GError **error)
{
    g_auto(RfsProgress) progress = {file->source->context, "listing", file->source->size};
    RfsScanInput input;

    rfs_scan_input_init(&input, file->source, file->compression, writer, &progress);
    bool ok = list_inflated(&input, list, error);
    rfs_scan_input_clear(&input);
    return ok;
}

static void write_list(RfsWriter *writer, const RfsEntryList *list)
{
    g_autoptr(GString) page = g_string_new(NULL);
    unsigned count = list->entries->len;

    for (unsigned i = 0; i < count; i++) {
        const RfsEntry *entry = &g_array_index(list->entries, RfsEntry, i);

        rfs_put_varint(page, entry->offset);
        rfs_put_varint(page, entry->size);
        rfs_put_varint(page, entry->crc);
        rfs_put_varint(page, entry->method);
        rfs_put_varint(page, entry->flags);
        rfs_put_sized(page, rfs_bytes_of_text(entry->name));
        rfs_put_sized(page, rfs_bytes_of_text(entry->link));
        if ((i + 1) % ENTRIES_PER_PAGE == 0 || i + 1 == count) {
            rfs_writer_add(writer, SECTION_ENTRIES, i - i % ENTRIES_PER_PAGE,
                           rfs_bytes_of_string(page));
            g_string_truncate(page, 0);
        }
    }
    rfs_put_varint(page, count);
    rfs_put_varint(page, list->size);
    rfs_put_varint(page, list->flags);
    rfs_writer_add(writer, SECTION_SUMMARY, 0, rfs_bytes_of_string(page));
}

static bool build(void *data, RfsWriter *writer, RfsProgress *progress, GError **error)
{
    const RfsArchiveFile *file = data;
    RfsSource *source = file->source;
    g_auto(RfsEntryList) list = rfs_entry_list(source->path);

    rfs_source_outwait_stamp(source);
    if (!rfs_source_check_untouched(source, error))
        return false;

    bool ok = file->format == RFS_FORMAT_ZIP ? rfs_zip_list(source, &list, error)
              : file->compression            ? list_compressed_tar(file, writer, &list, error)
                                             : list_plain_tar(source, &list, error);
    if (ok)
        write_list(writer, &list);
    return ok && rfs_source_check_untouched(source, error);
}

static bool read_page(RfsSaved *saved, uint32_t index, RfsEntryList *list, GError **error)
{
    g_autoptr(RfsBlock) page = rfs_saved_page(saved, index, error);

    if (!page)
        return false;
    for (RfsParser parser = {rfs_block_bytes(page)}; parser.rest.size;) {
        RfsEntry entry = {.offset = rfs_take_varint(&parser)};

        entry.size = rfs_take_varint(&parser);
        entry.crc = (uint32_t)rfs_take_up_to(&parser, UINT32_MAX);
        entry.method = (unsigned)rfs_take_up_to(&parser, UINT16_MAX);
        entry.flags = (unsigned)rfs_take_up_to(&parser, UINT32_MAX);

        RfsBytes name = rfs_take_sized(&parser), link = rfs_take_sized(&parser);
        if (parser.failed)
            return rfs_fail_malformed(error, saved);
        if (!rfs_entry_list_add(list, entry, name, link, error))
            return false;
    }
    rfs_block_retire(page);
    return true;
}

/* The entries are the first section, so the number of a page among them is also its index. */
static bool read_list(RfsSaved *saved, RfsEntryList *list, GError **error)
{
    g_autoptr(RfsBlock) summary = rfs_saved_only_page(saved, SECTION_SUMMARY, error);

    if (!summary)
        return false;

    RfsParser parser = {rfs_block_bytes(summary)};
    uint64_t count = rfs_take_up_to(&parser, (uint64_t)RFS_MAX_FILES);
    list->size = rfs_take_up_to(&parser, INT64_MAX);
    list->flags = (unsigned)rfs_take_up_to(&parser, UINT32_MAX);
    for (uint32_t index = 0; index < rfs_divide_up(count, ENTRIES_PER_PAGE); index++)
        if (!read_page(saved, index, list, error))
            return false;
    return (!parser.failed && list->entries->len == count) || rfs_fail_malformed(error, saved);
}

static bool is_outdated(const RfsArchiveFile *file, const RfsEntryList *list)
{
    unsigned count = list->entries->len;

    return file->format == RFS_FORMAT_TAR && !(list->flags & RFS_LIST_KNOWS_END) && count &&
           g_array_index(list->entries, RfsEntry, count - 1).flags & RFS_ENTRY_LOST;
}

bool rfs_load_entries(RfsArchiveFile *file, RfsIndexFolder *index_folder, RfsSaved *saved,
                      RfsEntryList *list, GError **error)
{
    g_autoptr(GString) recipe = g_string_new("entries");

    rfs_put_file_identity(recipe, file->source, &file->sample);
    *saved = (RfsSaved){index_folder, file->source, rfs_digest(rfs_bytes_of_string(recipe)), build,
                        file};
    if (!rfs_saved_open_or_build(saved, error) || !read_list(saved, list, error))
        return false;
    if (!is_outdated(file, list))
        return true;
    g_array_set_size(list->entries, 0);
    return rfs_saved_build(saved, NULL, error) && read_list(saved, list, error);
}
