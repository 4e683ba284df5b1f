/* A feature's values, read where they lie in a payload. */
#pragma once

#include "decode/wire.h"

/* Saved files hold these numbers. The first three kinds are the field numbers in a Feature. */
typedef enum {
    RFS_KIND_NONE,
    RFS_KIND_BYTES,
    RFS_KIND_FLOAT,
    RFS_KIND_INT64,
    RFS_KIND_DOUBLE,
    RFS_KIND_UINT64,
    RFS_KIND_COUNT,
} RfsKind;

const char *rfs_kind_name(RfsKind kind);

typedef union {
    RfsBytes bytes;
    float real;
    int64_t integer;
    double precise;
    uint64_t natural; /* also the bits of any number */
} RfsValue;

/* The numbers are those of descriptor.proto. */
typedef enum {
    RFS_FIELD_ANY, /* whatever its wire type suggests */
    RFS_FIELD_DOUBLE,
    RFS_FIELD_FLOAT,
    RFS_FIELD_INT64,
    RFS_FIELD_UINT64,
    RFS_FIELD_INT32,
    RFS_FIELD_FIXED64,
    RFS_FIELD_FIXED32,
    RFS_FIELD_BOOL,
    RFS_FIELD_STRING,
    RFS_FIELD_GROUP,
    RFS_FIELD_MESSAGE,
    RFS_FIELD_BYTES,
    RFS_FIELD_UINT32,
    RFS_FIELD_ENUM,
    RFS_FIELD_SFIXED32,
    RFS_FIELD_SFIXED64,
    RFS_FIELD_SINT32,
    RFS_FIELD_SINT64,
    RFS_FIELD_TYPE_COUNT,
} RfsFieldType;

/* RFS_KIND_NONE for a message or a group. */
RfsKind rfs_field_kind(RfsFieldType type);

/* Whether a field of this type can come with that wire type. */
bool rfs_field_accepts(RfsFieldType type, bool is_repeated, RfsWire wire);

/* What we take a field for when nothing describes it. */
RfsFieldType rfs_field_type_of_wire(RfsWire wire);

/* Consecutive fields of a message. Those with this number hold values, packed or not. With the
 * number 0, all of `fields` is one bytes value. */
typedef struct {
    RfsBytes fields;
    uint32_t number;
    RfsFieldType type;
} RfsRun;

static inline RfsFieldType rfs_list_type(RfsKind kind)
{
    static const RfsFieldType types[RFS_KIND_COUNT] = {
        [RFS_KIND_BYTES] = RFS_FIELD_BYTES,   [RFS_KIND_FLOAT] = RFS_FIELD_FLOAT,
        [RFS_KIND_INT64] = RFS_FIELD_INT64,   [RFS_KIND_DOUBLE] = RFS_FIELD_DOUBLE,
        [RFS_KIND_UINT64] = RFS_FIELD_UINT64,
    };
    return types[kind];
}

/* The body of a BytesList, FloatList or Int64List, or of the like for another kind. */
static inline RfsRun rfs_list_run(RfsKind kind, RfsBytes list)
{
    return (RfsRun){list, 1, rfs_list_type(kind)};
}

/* One number that is 0, and lies in no payload. */
RfsRun rfs_zero_run(RfsFieldType type);

/* Writers put a list's one bytes value, or all its packed numbers, in a single field. If this run
 * is such, gives that field's body, which spares an iterator. Not for paged ones. */
static inline bool rfs_run_is_one_field(RfsRun run, RfsBytes *body)
{
    RfsParser fields = {run.fields};
    RfsField field;

    if (!run.number || !rfs_take_usual_field(&fields, &field) || fields.rest.size ||
        rfs_field_number(&field) != run.number)
        return false;
    *body = field.body;
    return true;
}

/* Adds to `*count`. Fails if the run is malformed. */
bool rfs_run_count(RfsPager *pager, const RfsRun *run, uint32_t *count);

/* Values of one kind, in one or more runs: a Feature message, for example. */
typedef struct {
    RfsKind kind;
    uint32_t count;
    uint32_t first_run;
    uint32_t run_count;
} RfsStep;

/* An iterator over the values of one kind in some steps. A copy goes on by itself. */
typedef struct {
    RfsKind kind;
    const RfsStep *step, *last_step;
    const RfsRun *all_runs;
    RfsPager *pager;

    const RfsRun *next_run, *last_run;
    uint32_t number;
    RfsFieldType type;
    RfsParser fields, packed;
} RfsValues;

/* Each member is set by itself, since zeroing them all at once takes longer than reading a value.
 */
static inline RfsValues rfs_values_of(RfsKind kind, const RfsStep *first, const RfsStep *last,
                                      const RfsRun *all_runs, RfsPager *pager)
{
    RfsValues values;

    values.kind = kind;
    values.step = first;
    values.last_step = last;
    values.all_runs = all_runs;
    values.pager = pager;
    values.next_run = values.last_run = NULL;
    values.number = 0;
    values.type = RFS_FIELD_ANY;
    values.fields = values.packed = (RfsParser){0};
    return values;
}

RfsValues rfs_run_values(RfsPager *pager, RfsRun run);

/* With a pager, only the first page of a bytes value is readable without asking it. */
bool rfs_values_next(RfsValues *values, RfsValue *value);

/* Takes `count` numbers, which must remain, each in the size of its kind. */
void rfs_values_take_numbers(RfsValues *values, uint8_t *target, size_t count);

/* For floats and doubles: as many of the next values as lie side by side, or nothing at the end.
 * A pager has to be asked for them. */
RfsBytes rfs_values_take_packed(RfsValues *values);

/* Appends a list for rfs_list_run(). */
void rfs_put_list(GString *out, RfsValues values);

static inline RfsValues rfs_list_values(RfsKind kind, RfsBytes list)
{
    return kind ? rfs_run_values(NULL, rfs_list_run(kind, list)) : (RfsValues){0};
}

/* Orders two values of one kind. NaN equals itself and comes last. */
int rfs_value_compare(RfsKind kind, const RfsValue *a, const RfsValue *b);
