#include "derived/derived_writer.h"

#include "base/cancel.h"
#include "column/feature_indexer.h"
#include "container/frame.h"

/* A range of up to this size takes no more room than its address, and saves a read. */
#define MAX_COPIED_RANGE 8
#define MAX_HELD (4 * RFS_MIB)
#define MAX_PLAN_SIZE (16 * RFS_MIB)

void rfs_derived_writer_init(RfsDerivedWriter *writer, const RfsShard *shard, RfsWriter *file)
{
    *writer = (RfsDerivedWriter){
        .plans = {file},
        .indexer = rfs_feature_indexer.begin(file, shard->decoder),
        .fragments = g_string_new(NULL),
        .own_bytes = g_string_new(NULL),
        .payload = g_string_new(NULL),
    };
    rfs_record_writer_init(&writer->records, file);
}

void rfs_derived_writer_clear(RfsDerivedWriter *writer)
{
    rfs_record_writer_clear(&writer->records);
    rfs_plan_writer_clear(&writer->plans);
    rfs_feature_indexer.free(writer->indexer);
    rfs_message_clear(&writer->message);
    g_string_free(writer->fragments, true);
    g_string_free(writer->own_bytes, true);
    g_string_free(writer->payload, true);
}

void rfs_derived_writer_add_damaged(RfsDerivedWriter *writer, RfsRange steps, const char *cause)
{
    rfs_record_writer_add_damaged(&writer->records, writer->offset, RFS_DAMAGE_PAYLOAD);
    rfs_plan_writer_add(&writer->plans, (RfsPlan){writer->episode->record->number, steps,
                                                  rfs_bytes_of_text(cause)});
    writer->offset += RFS_FRAMING_SIZE + 1;
}

bool rfs_derived_writer_pass_on_damage(RfsDerivedWriter *writer, GError **error)
{
    g_autofree char *cause = rfs_record_damage(writer->episode->record, error);

    if (cause)
        rfs_derived_writer_add_damaged(writer, (RfsRange){0, 1}, cause);
    return cause;
}

static void flush_own_bytes(RfsDerivedWriter *writer)
{
    if (writer->own_bytes->len)
        rfs_put_fragment(writer->fragments,
                         (RfsFragment){writer->own_bytes->len, (uint8_t *)writer->own_bytes->str});
    g_string_truncate(writer->own_bytes, 0);
}

/* Turns the message into fragments. Fails if they are past the limit. */
static bool make_plan(RfsDerivedWriter *writer)
{
    const RfsExample *example = writer->episode->example;

    g_string_truncate(writer->fragments, 0);
    g_string_truncate(writer->own_bytes, 0);
    for (uint32_t i = 0; i < writer->message.part_count; i++) {
        RfsBytes part = rfs_message_part(&writer->message, i);
        uint64_t offset = (uintptr_t)part.data - (uintptr_t)example->payload.data;

        if (offset < example->payload.size && part.size > MAX_COPIED_RANGE) {
            flush_own_bytes(writer);
            rfs_put_fragment(writer->fragments, (RfsFragment){part.size, NULL, offset});
            continue;
        }
        if (writer->fragments->len + writer->own_bytes->len + part.size > MAX_PLAN_SIZE)
            return false;
        rfs_pager_need(example->pager, part, part.size);
        rfs_put(writer->own_bytes, part);
    }
    flush_own_bytes(writer);
    return true;
}

/* Part of the payload, as a reader of its plan will get it. */
static bool fetch(void *data, uint64_t offset, size_t size, uint8_t *target, GError **error)
{
    const RfsDerivedWriter *writer = data;
    const RfsExample *example = writer->episode->example;
    RfsFragments fragments = {{rfs_bytes_of_string(writer->fragments)}, offset, size};

    for (RfsFragment fragment; rfs_fragments_next(&fragments, &fragment);) {
        RfsBytes rest = rfs_bytes(
            fragment.data ? fragment.data : example->payload.data + fragment.offset, fragment.size);
        while (rest.size) {
            RfsBytes some = rfs_pager_take(example->pager, &rest);
            target = mempcpy(target, some.data, some.size);
        }
    }
    return rfs_pager_check(example->pager, error);
}

static bool index_record(RfsDerivedWriter *writer, uint64_t size, GError **error)
{
    RfsFrame frame = {.payload_size = size};
    uint32_t crc = 0;

    for (uint64_t at = 0; at < size; at += frame.payload.size) {
        g_string_set_size(writer->payload, MIN(size - at, MAX_HELD));
        frame.payload = rfs_bytes_of_string(writer->payload);
        if (!fetch(writer, at, frame.payload.size, (uint8_t *)writer->payload->str, error))
            return false;
        crc = rfs_crc(crc, frame.payload);
    }
    if (size > MAX_HELD &&
        !(frame.pager = rfs_pager_new(writer->episode->record->shard->source->context->cache, size,
                                      fetch, writer, error)))
        return false;
    rfs_feature_indexer.add(writer->indexer, writer->records.info.count, &frame);
    rfs_record_writer_add(&writer->records, writer->offset, size, rfs_crc_mask(crc));
    writer->offset += RFS_FRAMING_SIZE + size;

    bool ok = rfs_pager_check(frame.pager, error);
    g_clear_pointer(&frame.pager, rfs_pager_free);
    return ok;
}

bool rfs_derived_writer_add(RfsDerivedWriter *writer, RfsRange steps, GError **error)
{
    if (writer->records.info.count == RFS_MAX_VIEW_RECORDS)
        return rfs_fail(error, RFS_ERROR_LIMIT, "past the limit of 2^36 records in a view");
    if (writer->message.size > RFS_MAX_RECORD_SIZE) {
        rfs_derived_writer_add_damaged(writer, steps,
                                       "it is past the limit: a record must be under 2 GiB");
        return true;
    }
    if (!make_plan(writer)) {
        rfs_derived_writer_add_damaged(
            writer, steps,
            "it is past the limit of 16 MiB that are not in its episode as they are");
        return true;
    }
    rfs_plan_writer_add(&writer->plans, (RfsPlan){writer->episode->record->number, steps,
                                                  rfs_bytes_of_string(writer->fragments)});
    return (writer->records.info.count % 1024 || rfs_keep_going(error)) &&
           index_record(writer, writer->message.size, error);
}

void rfs_derived_writer_finish(RfsDerivedWriter *writer)
{
    rfs_plan_writer_flush(&writer->plans);
    rfs_record_writer_end(&writer->records, writer->offset);
    rfs_feature_indexer.finish(writer->indexer, &writer->records.info);
    rfs_record_writer_write_info(&writer->records);
}
