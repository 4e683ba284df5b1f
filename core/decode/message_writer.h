/* Writes a protobuf as a row of parts. Long values are borrowed rather than copied, so that the
 * user can tell where they came from, and need not have them in memory. */
#pragma once

#include "decode/values.h"

#define RFS_MAX_OPEN_FIELDS 8

typedef struct {
    const uint8_t *borrowed; /* or NULL for the writer's own text from `at` on */
    uint64_t at, size;
} RfsMessagePart;

/* Start from zeros, and reuse it for many messages. */
typedef struct {
    RfsMessagePart *parts;
    uint32_t part_count, part_room;
    uint64_t size;
    GString *text;

    struct {
        uint32_t part;
        uint64_t size_before;
    } open[RFS_MAX_OPEN_FIELDS];
    unsigned depth;
} RfsMessageWriter;

void rfs_message_begin(RfsMessageWriter *message);
void rfs_message_clear(RfsMessageWriter *message);

static inline RfsBytes rfs_message_part(const RfsMessageWriter *message, uint32_t index)
{
    const RfsMessagePart *part = &message->parts[index];
    return rfs_bytes(part->borrowed ? part->borrowed : (uint8_t *)message->text->str + part->at,
                     part->size);
}

/* What is put between these two is the body of a sized field. */
void rfs_message_open(RfsMessageWriter *message, uint32_t number);
void rfs_message_close(RfsMessageWriter *message);

void rfs_message_put_varint(RfsMessageWriter *message, uint64_t value);
void rfs_message_borrow(RfsMessageWriter *message, RfsBytes bytes);

/* The parts of an Example. An entry is one of a Features or a FeatureLists message, and a feature
 * is the body of a Feature message. Doubles and uint64s are written as wide_numbers.h says. */
void rfs_message_open_entry(RfsMessageWriter *message, RfsBytes key);
void rfs_message_close_entry(RfsMessageWriter *message);
void rfs_message_open_feature(RfsMessageWriter *message, RfsKind kind, uint64_t count);
void rfs_message_close_feature(RfsMessageWriter *message, RfsKind kind, uint64_t count);

/* Takes the next `count` values, which must be there. With no `message` it only skips them. */
void rfs_message_put_values(RfsMessageWriter *message, RfsValues *values, uint64_t count);

/* A whole entry with one value, or with none if `value` is NULL. */
void rfs_message_put_entry(RfsMessageWriter *message, RfsBytes key, RfsKind kind,
                           const RfsValue *value);
