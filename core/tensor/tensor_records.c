#include "tensor/tensor_records.h"

#include "decode/message_writer.h"
#include "tensor/tensor_proto.h"

#define MAX_TENSORS 4096

/* Writers put the dtype first, and no Example starts with a number. */
static bool starts_as_tensor(RfsBytes head)
{
    return head.size && *head.data == RFS_TAG(1, VARINT);
}

static bool add_tensor(RfsExample *example, const char *key, RfsBytes tensor)
{
    uint32_t index = example->feature_count;

    if (!rfs_tensor_proto_parse(&(RfsTensorProto){0}, example->pager, tensor))
        return false;
    example->copies = example->copies ? example->copies : g_string_chunk_new(64);
    RFS_APPEND(example, run, (RfsRun){tensor, 0, RFS_FIELD_BYTES});
    RFS_APPEND(example, step, (RfsStep){RFS_KIND_BYTES, 1, index, 1});
    RFS_APPEND(example, feature,
               (RfsFeature){rfs_bytes_of_text(g_string_chunk_insert(example->copies, key)),
                            .kind = RFS_KIND_BYTES, 1, index, 1, index});
    return true;
}

static bool add_strings(RfsExample *example)
{
    RfsRun run;
    uint32_t count;

    if (!rfs_string_tensor_parse(&run, &count, example->pager, example->payload) ||
        count > MAX_TENSORS)
        return false;

    RfsValues strings = rfs_run_values(example->pager, run);
    for (RfsValue string; rfs_values_next(&strings, &string);) {
        char key[sizeof "4294967295"];

        g_snprintf(key, sizeof key, "%u", example->feature_count);
        if (!add_tensor(example, key, string.bytes))
            return false;
    }
    return count;
}

static void decode(const RfsDecoder *decoder, RfsExample *example)
{
    rfs_pager_need(example->pager, example->payload, 1);
    if (starts_as_tensor(example->payload)) {
        if (add_tensor(example, "tensor", example->payload) || add_strings(example)) {
            example->looks = RFS_LOOKS_RIGHT;
            example->is_tensor = true;
            rfs_example_sort(example);
            return;
        }
        rfs_example_begin(example, example->payload, example->pager);
    }
    rfs_example_decoder.decode(decoder, example);
}

static uint64_t narrow(const RfsExample *example, const RfsFeatureFilter *filter,
                       const RfsPayloadSink *sink)
{
    RfsMessageWriter message = {0};

    if (!example->is_tensor)
        return rfs_example_decoder.narrow(example, filter, sink);
    rfs_message_begin(&message);
    rfs_message_open(&message, 1);
    for (const RfsFeature *each = example->features;
         each < example->features + example->feature_count; each++)
        if (filter->takes(filter->data, each->key, false))
            rfs_message_put_entry(&message, each->key, RFS_KIND_BYTES,
                                  (RfsValue[]){rfs_feature_first(example, each)});
    rfs_message_close(&message);
    for (uint32_t i = 0; sink && i < message.part_count; i++) {
        RfsBytes part = rfs_message_part(&message, i);

        sink->put(sink->data, part,
                  (uintptr_t)part.data - (uintptr_t)example->payload.data < example->payload.size);
    }
    rfs_message_clear(&message);
    return message.size;
}

static bool could_decode(RfsBytes head, uint64_t size)
{
    bool has_shape_next = head.size > 2 && head.data[2] == RFS_TAG(2, SIZED);

    return (starts_as_tensor(head) && has_shape_next) ||
           rfs_example_decoder.could_decode(head, size);
}

void rfs_decode_tensor_records(RfsDecoder *decoder)
{
    decoder->decode = decoder->survey = decode;
    decoder->narrow = narrow;
    decoder->could_decode = could_decode;
}
