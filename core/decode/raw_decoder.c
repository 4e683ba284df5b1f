#include "decode/raw_decoder.h"

#include "decode/leaves.h"
#include "decode/message_decoder.h"
#include "decode/narrowing.h"

/* Groups are left out: they are rare in messages, and common in text read as one. */
static bool is_message(RfsPager *pager, RfsBytes body)
{
    RfsParser message = {body};

    for (RfsField field; rfs_next_field(pager, &message, &field);)
        if (rfs_field_wire(&field) == RFS_WIRE_GROUP_END)
            return false;
    return !message.failed;
}

static RfsBytes spell(uint32_t number, char *end)
{
    char *start = end;

    for (; number; number /= 10)
        *--start = (char)('0' + number % 10);
    return rfs_bytes(start, (size_t)(end - start));
}

static bool survey_message(RfsExample *example, RfsBytes body, unsigned depth, uint32_t *count)
{
    uint64_t stamp = rfs_leaves_new_stamp(example);
    size_t path_size = rfs_leaves_path_size(example);
    RfsParser message = {body};
    RfsField field;

    if (depth > RFS_MAX_NESTING)
        return rfs_example_refuse(example, RFS_TOO_DEEP);
    for (const uint8_t *start = body.data; rfs_next_field(example->pager, &message, &field);
         start = message.rest.data) {
        RfsRun run = {rfs_bytes(start, (size_t)(message.rest.data - start)),
                      rfs_field_number(&field), rfs_field_type_of_wire(rfs_field_wire(&field))};
        char digits[10];

        if (++*count >= RFS_MAX_FIELDS)
            return rfs_example_refuse(example, RFS_TOO_MANY_FIELDS);
        rfs_leaves_leave(example, path_size);
        if (!rfs_leaves_enter(example, spell(run.number, digits + sizeof digits)))
            return false;

        RfsLeafPath *path = rfs_leaves_add(example, run, 1, NULL);
        if (!path)
            break;
        path->marks |= path->last_seen == stamp ? RFS_MARK_REPEATED : 0;
        path->last_seen = stamp;
        if (path->marks & RFS_MARK_OPAQUE || run.type != RFS_FIELD_BYTES ||
            !is_message(example->pager, field.body))
            path->marks |= RFS_MARK_OPAQUE;
        else if (!survey_message(example, field.body, depth + 1, count))
            return false;
    }
    return true;
}

static void survey(const RfsDecoder *decoder, RfsExample *example)
{
    rfs_leaves_begin(example);
    if (!is_message(example->pager, example->payload)) {
        rfs_example_refuse(example, RFS_NOT_PROTOBUF);
    } else if (survey_message(example, example->payload, 0, &(uint32_t){0})) {
        rfs_leaves_finish(example);
        example->looks = RFS_LOOKS_RIGHT;
    }
}

/* A made-up type is named by its key. A slash sorts before the digits, so the keys below one come
 * right after it. */
static bool learn(RfsDecoder *decoder, RfsBytes key, unsigned marks, RfsBytes next_key)
{
    g_autofree char *path = g_strndup((const char *)key.data, key.size);
    g_autofree char *below = g_strconcat(path, "/", NULL);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    RfsMessageType *parent = rfs_descriptors_type(
        decoder->descriptors, rfs_bytes(path, slash ? (size_t)(slash - path) : 0), false);
    bool has_fields = !(marks & RFS_MARK_OPAQUE) && rfs_bytes_start_with(next_key, below);

    if (!parent)
        return false;
    rfs_descriptors_add_field(
        decoder->descriptors, parent,
        (RfsFieldInfo){
            .number = (uint32_t)strtoul(name, NULL, 10),
            .name = name,
            .type = has_fields ? RFS_FIELD_MESSAGE : RFS_FIELD_ANY,
            .is_repeated = marks & RFS_MARK_REPEATED,
            .message = has_fields ? rfs_descriptors_type(decoder->descriptors, key, true) : NULL,
        });
    return !has_fields;
}

/* The survey learned the fields of every record that it took, so one with others is past a limit.
 */
static void decode(const RfsDecoder *decoder, RfsExample *example)
{
    rfs_decode_message(decoder, example);
    if (example->has_unknown_fields && example->looks == RFS_LOOKS_RIGHT)
        rfs_example_refuse(
            example,
            "it has groups, or is past the limit of 100 levels, 2^22 fields or 65,536 keys");
}

RfsDecoder *rfs_raw_decoder_new(void)
{
    RfsDecoder *decoder = g_new(RfsDecoder, 1);
    RfsDescriptors *descriptors = rfs_descriptors_new();

    *decoder = (RfsDecoder){
        .decode = decode,
        .survey = survey,
        .narrow = rfs_narrow_message,
        .learn = learn,
        .plural = g_strdup("protobuf messages"),
        .digest = rfs_digest(rfs_bytes_of_text("raw")),
        .descriptors = descriptors,
        .message = rfs_descriptors_type(descriptors, rfs_bytes_of_text(""), true),
    };
    return decoder;
}
