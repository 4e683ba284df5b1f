#include "index/scan_input.h"

#include "index/shard_info.h"
#include "storage/pipeline.h"

#include <isa-l/crc.h>

static void report(RfsScanInput *input, uint64_t position)
{
    if (position > input->reported) {
        rfs_progress_advance(input->progress, position - input->reported);
        input->reported = position;
    }
}

static void keep_span(const RfsScanInput *input, uint64_t start, RfsBytes span)
{
    if (input->keeper.cache)
        rfs_disk_cache_store(input->keeper.cache, (RfsSpanName){input->keeper.shard, start}, span,
                             input->original);
}

static void keep_plain(RfsScanInput *input, uint64_t offset, RfsBytes bytes)
{
    GString *unkept = input->unkept;

    for (uint64_t seen; (seen = input->unkept_start + unkept->len - offset) < bytes.size;) {
        rfs_put(unkept,
                rfs_bytes(bytes.data + seen, MIN(bytes.size - seen, RFS_SPAN_SIZE - unkept->len)));
        if (unkept->len < MIN(RFS_SPAN_SIZE, input->source->size - input->unkept_start))
            return;
        keep_span(input, input->unkept_start, rfs_bytes_of_string(unkept));
        input->unkept_start += unkept->len;
        g_string_truncate(unkept, 0);
    }
}

static bool fill_plain(RfsScanInput *input, uint64_t offset, uint8_t *buffer, size_t *size,
                       GError **error)
{
    uint64_t file_size = input->source->size;

    *size = MIN(*size, file_size - MIN(offset, file_size));
    report(input, MIN(offset, file_size) + *size);
    if (!rfs_source_read(input->source, offset, buffer, *size, error))
        return false;
    if (input->keeper.cache)
        keep_plain(input, offset, rfs_bytes(buffer, *size));
    return true;
}

static bool load_earlier(RfsScanInput *input, uint64_t offset, GError **error)
{
    if (input->earlier && offset - input->earlier_start < input->earlier->size)
        return true;

    g_clear_pointer(&input->earlier, rfs_block_unref);
    g_autoptr(RfsBlock) seek_point = rfs_writer_read(input->writer, RFS_SECTION_SEEK_POINTS, offset,
                                                     &input->earlier_start, error);
    if (seek_point)
        input->earlier =
            input->unpacker->codec->load_span(input->source, rfs_block_bytes(seek_point), error);
    return input->earlier;
}

/* Sets `bytes` to those from `offset` to the end of their span; to none if the unpacker stops. */
static bool inflated_at(RfsScanInput *input, uint64_t offset, RfsBytes *bytes, GError **error)
{
    RfsUnpacker *unpacker = input->unpacker;

    while (offset >= unpacker->size) {
        if (!unpacker->codec->next_span(unpacker, RFS_SPAN_SIZE, bytes, input->seek_point, error))
            return false;
        report(input, unpacker->input);
        if (!bytes->size)
            return true;
        input->newest = *bytes;
        keep_span(input, unpacker->size - bytes->size, *bytes);
        rfs_writer_add(input->writer, RFS_SECTION_SEEK_POINTS, unpacker->size - bytes->size,
                       rfs_bytes_of_string(input->seek_point));
    }

    uint64_t start = unpacker->size - input->newest.size;
    RfsBytes span = input->newest;
    if (offset < start) {
        if (!load_earlier(input, offset, error))
            return false;
        start = input->earlier_start;
        span = rfs_block_bytes(input->earlier);
    }
    *bytes = rfs_bytes(span.data + (offset - start), span.size - (offset - start));
    return true;
}

static bool fill_inflated(RfsScanInput *input, uint64_t offset, uint8_t *buffer, size_t *size,
                          GError **error)
{
    size_t done = 0;

    for (RfsBytes bytes; done < *size; done += bytes.size) {
        if (!inflated_at(input, offset + done, &bytes, error))
            return false;
        if (!bytes.size)
            break;
        bytes.size = MIN(bytes.size, *size - done);
        memcpy(buffer + done, bytes.data, bytes.size);
    }
    *size = done;
    return true;
}

static bool fill(void *data, uint64_t offset, uint8_t *buffer, size_t *size, GError **error)
{
    RfsScanInput *input = data;

    if (!(input->unpacker ? fill_inflated : fill_plain)(input, offset, buffer, size, error))
        return false;
    /* The stream may step back, and then some bytes come twice. */
    if (input->takes_crc && input->crc_end - offset < *size) {
        size_t seen = input->crc_end - offset;
        input->crc = crc32_gzip_refl(input->crc, buffer + seen, *size - seen);
        input->crc_end = offset + *size;
    }
    return true;
}

void rfs_scan_input_init(RfsScanInput *input, RfsSource *source, RfsCompression compression,
                         RfsWriter *writer, RfsProgress *progress)
{
    RfsSource *original = source;

    source = rfs_pipeline_open(original);
    *input = (RfsScanInput){
        .stream = rfs_stream_new(source->context, fill, input),
        .unpacker = compression ? rfs_unpacker_new(source, compression) : NULL,
        .original = original,
        .source = source,
        .writer = writer,
        .progress = progress,
        .seek_point = g_string_new(NULL),
        .unkept = g_string_new(NULL),
    };
}

void rfs_scan_input_clear(RfsScanInput *input)
{
    rfs_stream_free(input->stream);
    g_clear_pointer(&input->unpacker, rfs_unpacker_free);
    g_clear_pointer(&input->earlier, rfs_block_unref);
    g_string_free(input->seek_point, true);
    g_string_free(input->unkept, true);
    rfs_pipeline_close(input->source);
}
