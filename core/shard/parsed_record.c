/* The second half of verified_reads.h: a record with its features. */
#include "shard/verified_reads.h"

/* A shard of something else is not taken for Examples, even where a record happens to parse. */
static bool is_decoded(const RfsShard *shard)
{
    return shard->has_examples || shard->decoder->message;
}

void rfs_record_parse(const RfsRecord *record, const uint8_t *frame, RfsExample *example)
{
    if (is_decoded(record->shard))
        rfs_decode(record->shard->decoder, example,
                   rfs_bytes(frame + record->payload_offset, record->size), NULL);
    else
        rfs_example_begin(example, (RfsBytes){0}, NULL);
}

static bool fetch(void *data, uint64_t offset, size_t size, uint8_t *target, GError **error)
{
    const RfsRecord *record = data;
    RfsSlice slice = {*record, 0, (uint32_t)(record->payload_offset + offset), (uint32_t)size,
                      target};

    return rfs_read_slices(&slice, 1, error);
}

void rfs_parsed_record_release(RfsParsedRecord *parsed)
{
    g_clear_pointer(&parsed->frame, rfs_block_unref);
    g_clear_pointer(&parsed->example.pager, rfs_pager_free);
}

bool rfs_record_page(RfsParsedRecord *parsed, GError **error)
{
    RfsRecord *record = &parsed->record;
    RfsPager *pager =
        rfs_pager_new(record->shard->source->context->cache, record->size, fetch, record, error);

    if (pager)
        rfs_example_begin(&parsed->example, rfs_pager_payload(pager), pager);
    return pager;
}

bool rfs_record_load(const RfsRecord *record, RfsParsedRecord *parsed, GError **error)
{
    rfs_parsed_record_release(parsed);
    parsed->record = *record;
    if (!rfs_record_check(record, error))
        return false;
    if (!is_decoded(record->shard)) {
        rfs_record_parse(record, NULL, &parsed->example);
        return true;
    }
    if (!rfs_record_is_large(record)) {
        if ((parsed->frame = rfs_record_frame(&parsed->record, error)))
            rfs_record_parse(record, parsed->frame->data, &parsed->example);
        return parsed->frame;
    }
    if (!rfs_record_page(parsed, error))
        return false;
    record->shard->decoder->decode(record->shard->decoder, &parsed->example);
    return rfs_pager_check(parsed->example.pager, error);
}

void rfs_parsed_record_clear(RfsParsedRecord *parsed)
{
    rfs_parsed_record_release(parsed);
    rfs_example_clear(&parsed->example);
}
