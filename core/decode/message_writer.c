#include "decode/message_writer.h"

#include "decode/example.h"
#include "decode/wide_numbers.h"

void rfs_message_begin(RfsMessageWriter *message)
{
    message->text = message->text ? g_string_truncate(message->text, 0) : g_string_new(NULL);
    message->part_count = message->depth = 0;
    message->size = 0;
}

void rfs_message_clear(RfsMessageWriter *message)
{
    if (message->text)
        g_string_free(message->text, true);
    g_free(message->parts);
}

/* Nothing continues the size of a field that is still open, which is a part with no length yet. */
static bool continues(const RfsMessagePart *last, RfsMessagePart part)
{
    if (!last->size || !last->borrowed != !part.borrowed)
        return false;
    return part.borrowed ? last->borrowed + last->size == part.borrowed
                         : last->at + last->size == part.at;
}

static void add_part(RfsMessageWriter *message, RfsMessagePart part)
{
    message->size += part.size;
    if (message->part_count && continues(&message->parts[message->part_count - 1], part))
        message->parts[message->part_count - 1].size += part.size;
    else
        RFS_APPEND(message, part, part);
}

/* Makes a part of the text from `at` on. */
static void add_text(RfsMessageWriter *message, size_t at)
{
    add_part(message, (RfsMessagePart){NULL, at, message->text->len - at});
}

void rfs_message_put_varint(RfsMessageWriter *message, uint64_t value)
{
    size_t at = message->text->len;

    rfs_put_varint(message->text, value);
    add_text(message, at);
}

void rfs_message_borrow(RfsMessageWriter *message, RfsBytes bytes)
{
    if (bytes.size)
        add_part(message, (RfsMessagePart){bytes.data, 0, bytes.size});
}

/* A sized field whose body is borrowed. */
static void put_field(RfsMessageWriter *message, uint32_t number, RfsBytes body)
{
    rfs_message_put_varint(message, RFS_TAG(number, SIZED));
    rfs_message_put_varint(message, body.size);
    rfs_message_borrow(message, body);
}

void rfs_message_open(RfsMessageWriter *message, uint32_t number)
{
    rfs_message_put_varint(message, RFS_TAG(number, SIZED));
    message->open[message->depth].part = message->part_count;
    message->open[message->depth++].size_before = message->size;
    RFS_APPEND(message, part, (RfsMessagePart){0});
}

void rfs_message_close(RfsMessageWriter *message)
{
    RfsMessagePart *size = &message->parts[message->open[--message->depth].part];

    size->at = message->text->len;
    rfs_put_varint(message->text, message->size - message->open[message->depth].size_before);
    message->size += size->size = message->text->len - size->at;
}

void rfs_message_open_entry(RfsMessageWriter *message, RfsBytes key)
{
    rfs_message_open(message, 1);
    put_field(message, 1, key);
    rfs_message_open(message, 2);
}

void rfs_message_close_entry(RfsMessageWriter *message)
{
    rfs_message_close(message);
    rfs_message_close(message);
}

static void open_wide_numbers(RfsMessageWriter *message, RfsKind kind, uint64_t count)
{
    rfs_message_open(message, RFS_KIND_BYTES);
    rfs_message_open(message, 1);
    rfs_message_borrow(message, rfs_bytes_of_text(RFS_WIDE_MARK));
    rfs_message_put_varint(message, RFS_TAG(1, VARINT));
    rfs_message_put_varint(message, rfs_wide_form(kind).dtype);
    rfs_message_open(message, 2);
    rfs_message_open(message, 2);
    rfs_message_put_varint(message, RFS_TAG(1, VARINT));
    rfs_message_put_varint(message, count);
    rfs_message_close(message);
    rfs_message_close(message);
}

void rfs_message_open_feature(RfsMessageWriter *message, RfsKind kind, uint64_t count)
{
    if (rfs_kind_is_wide(kind))
        open_wide_numbers(message, kind, count);
    else if (kind)
        rfs_message_open(message, kind);
    if (kind > RFS_KIND_BYTES && count)
        rfs_message_open(message, rfs_kind_is_wide(kind) ? rfs_wide_form(kind).values_field : 1);
}

void rfs_message_close_feature(RfsMessageWriter *message, RfsKind kind, uint64_t count)
{
    if (kind > RFS_KIND_BYTES && count)
        rfs_message_close(message);
    if (rfs_kind_is_wide(kind))
        rfs_message_close(message);
    if (kind)
        rfs_message_close(message);
}

/* In a packed list; 0 for varints. */
static size_t size_of(RfsKind kind)
{
    return kind == RFS_KIND_FLOAT ? 4 : kind == RFS_KIND_DOUBLE ? 8 : 0;
}

static void put_value(RfsMessageWriter *message, RfsKind kind, RfsValue value)
{
    if (kind == RFS_KIND_BYTES) {
        put_field(message, 1, value.bytes);
    } else if (size_of(kind)) {
        rfs_put(message->text, rfs_bytes(&value, size_of(kind)));
        add_text(message, message->text->len - size_of(kind));
    } else {
        rfs_message_put_varint(message, value.natural);
    }
}

/* Takes up to `*count` numbers that lie side by side just as they would be written. */
static RfsBytes take_packed(RfsValues *values, uint64_t *count)
{
    RfsBytes rest = values->packed.rest;
    size_t size = size_of(values->kind);

    if (!rest.size || values->type != rfs_list_run(values->kind, rest).type)
        return (RfsBytes){0};
    if (size) {
        uint64_t taken = MIN(*count, rest.size / size);
        *count -= taken;
        return rfs_take(&values->packed, taken * size);
    }
    for (; *count && values->packed.rest.size; --*count) {
        rfs_pager_need(values->pager, values->packed.rest, RFS_MAX_VARINT_SIZE);
        rfs_take_varint(&values->packed);
    }
    return rfs_bytes(rest.data, rest.size - values->packed.rest.size);
}

void rfs_message_put_values(RfsMessageWriter *message, RfsValues *values, uint64_t count)
{
    for (RfsValue value; count;) {
        RfsBytes packed = take_packed(values, &count);

        if (message)
            rfs_message_borrow(message, packed);
        if (!count || !rfs_values_next(values, &value))
            break;
        if (message)
            put_value(message, values->kind, value);
        count--;
    }
}

void rfs_message_put_entry(RfsMessageWriter *message, RfsBytes key, RfsKind kind,
                           const RfsValue *value)
{
    rfs_message_open_entry(message, key);
    rfs_message_open_feature(message, kind, value != NULL);
    if (value)
        put_value(message, kind, *value);
    rfs_message_close_feature(message, kind, value != NULL);
    rfs_message_close_entry(message);
}
