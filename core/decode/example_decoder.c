/* tf.train.Example and SequenceExample.
 *
 * It follows protobuf's merge rules as Python's protobuf applies them: lists may be packed,
 * unpacked or given more than once, the last of two equal keys wins, and unknown fields are passed
 * over. Unlike protobuf it keeps keys that are not UTF-8. */
#include "decode/narrowing.h"
#include "decode/wide_numbers.h"

/* Merges a Feature message into the last step: the same kind adds to it, another replaces it. */
static bool merge_step(RfsExample *example, RfsBytes body)
{
    RfsStep *step = &example->steps[example->step_count - 1];
    RfsParser message = {.rest = body};

    for (RfsField field; rfs_next_field(example->pager, &message, &field);) {
        if (rfs_field_wire(&field) != RFS_WIRE_SIZED || rfs_field_number(&field) > RFS_KIND_INT64)
            continue;
        RfsKind kind = (RfsKind)rfs_field_number(&field);
        RfsRun run = rfs_list_run(kind, field.body);
        if (kind == RFS_KIND_BYTES)
            kind = rfs_unwrap_wide_numbers(example->pager, &run);
        if (kind != step->kind)
            *step = (RfsStep){.kind = kind, .first_run = example->run_count};
        RFS_APPEND(example, run, run);
        if (!rfs_run_count(example->pager, &example->runs[example->run_count - 1], &step->count))
            return false;
        step->run_count++;
    }
    return !message.failed;
}

static bool add_steps(RfsExample *example, RfsBytes feature_list)
{
    RfsParser message = {.rest = feature_list};

    for (RfsField field; rfs_next_field(example->pager, &message, &field);) {
        if (field.tag != RFS_TAG(1, SIZED))
            continue;
        RFS_APPEND(example, step, (RfsStep){0});
        if (!merge_step(example, field.body))
            return false;
    }
    return !message.failed;
}

/* Each member is written once, and in place. Copying a struct that was just put together stalls the
 * processor for as long as it takes to parse the entry. */
static void add_feature(RfsExample *example, RfsBytes key, bool is_sequence, uint32_t first_step)
{
    RfsKind kind = RFS_KIND_NONE;
    uint32_t count = 0, arrival = example->feature_count;

    for (uint32_t i = first_step; i < example->step_count; i++) {
        kind = kind ? kind : example->steps[i].kind;
        count += example->steps[i].kind == kind ? example->steps[i].count : 0;
    }
    if (kind)
        example->looks = RFS_LOOKS_RIGHT;
    RFS_APPEND(example, feature,
               (RfsFeature){key, is_sequence, 0, kind, count, first_step,
                            example->step_count - first_step, arrival});
}

static bool add_entry(RfsExample *example, RfsBytes entry, bool is_sequence)
{
    RfsBytes key = {entry.data, 0};
    RfsParser message = {.rest = entry};
    uint32_t first_step = example->step_count;
    bool has_empty_value = false, has_unknown_field = false;

    if (!is_sequence)
        RFS_APPEND(example, step, (RfsStep){0});
    for (RfsField field; rfs_next_field(example->pager, &message, &field);) {
        if (field.tag == RFS_TAG(1, SIZED))
            key = rfs_example_keep(example, field.body);
        else if (field.tag != RFS_TAG(2, SIZED))
            has_unknown_field = true;
        else if (!field.body.size)
            has_empty_value = true;
        else if (!(is_sequence ? add_steps : merge_step)(example, field.body))
            return false;
    }
    if (has_unknown_field) /* protobuf then sets the whole entry aside as unknown */
        return !message.failed;
    if (has_empty_value)
        example->looks = RFS_LOOKS_RIGHT;
    add_feature(example, key, is_sequence, first_step);
    return !message.failed;
}

static bool add_entries(RfsExample *example, RfsBytes map, bool is_sequence)
{
    RfsParser message = {.rest = map};

    for (RfsField field; rfs_next_field(example->pager, &message, &field);)
        if (field.tag == RFS_TAG(1, SIZED) && !add_entry(example, field.body, is_sequence))
            return false;
    return !message.failed;
}

static bool could_decode(RfsBytes head, uint64_t size)
{
    if (size <= RFS_SMALL_PAYLOAD)
        return true;

    RfsParser message = {.rest = head};
    uint64_t tag = rfs_take_varint(&message);
    uint64_t map_size = rfs_take_up_to(&message, size);

    if (tag != RFS_TAG(1, SIZED) && tag != RFS_TAG(2, SIZED))
        return false;
    return !message.failed && (!map_size || rfs_take_varint(&message) == RFS_TAG(1, SIZED));
}

static void decode(const RfsDecoder *decoder, RfsExample *example)
{
    RfsParser message = {.rest = example->payload};
    bool has_content = false;

    rfs_pager_need(example->pager, message.rest, 2 * RFS_MAX_FIELD_HEAD);
    if (!could_decode(message.rest, message.rest.size))
        return;
    for (RfsField field; rfs_next_field(example->pager, &message, &field);) {
        uint32_t features_before = example->feature_count;
        bool is_context = field.tag == RFS_TAG(1, SIZED), is_lists = field.tag == RFS_TAG(2, SIZED);

        has_content |= !(is_context || is_lists) || field.body.size;
        if (is_context && !add_entries(example, field.body, false))
            rfs_parser_fail(&message);
        /* To a plain Example, a second field that is no FeatureLists is merely unknown. */
        if (is_lists && !add_entries(example, field.body, true))
            example->feature_count = features_before;
    }
    if (message.failed)
        example->feature_count = 0;
    if (!example->feature_count)
        example->looks = message.failed || has_content ? RFS_LOOKS_WRONG : RFS_LOOKS_EMPTY;
    rfs_example_sort(example);
}

const RfsDecoder rfs_example_decoder = {decode, decode, rfs_narrow_example, could_decode,
                                        .plural = "Examples"};
