#include "decode/values.h"

#include "base/numbers.h"

#include <math.h>

static const struct {
    RfsKind kind;
    RfsWire wire;
} field_types[RFS_FIELD_TYPE_COUNT] = {
    [RFS_FIELD_DOUBLE] = {RFS_KIND_DOUBLE, RFS_WIRE_FIXED64},
    [RFS_FIELD_FLOAT] = {RFS_KIND_FLOAT, RFS_WIRE_FIXED32},
    [RFS_FIELD_INT64] = {RFS_KIND_INT64, RFS_WIRE_VARINT},
    [RFS_FIELD_UINT64] = {RFS_KIND_UINT64, RFS_WIRE_VARINT},
    [RFS_FIELD_INT32] = {RFS_KIND_INT64, RFS_WIRE_VARINT},
    [RFS_FIELD_FIXED64] = {RFS_KIND_UINT64, RFS_WIRE_FIXED64},
    [RFS_FIELD_FIXED32] = {RFS_KIND_INT64, RFS_WIRE_FIXED32},
    [RFS_FIELD_BOOL] = {RFS_KIND_INT64, RFS_WIRE_VARINT},
    [RFS_FIELD_STRING] = {RFS_KIND_BYTES, RFS_WIRE_SIZED},
    [RFS_FIELD_GROUP] = {RFS_KIND_NONE, RFS_WIRE_GROUP_END},
    [RFS_FIELD_MESSAGE] = {RFS_KIND_NONE, RFS_WIRE_SIZED},
    [RFS_FIELD_BYTES] = {RFS_KIND_BYTES, RFS_WIRE_SIZED},
    [RFS_FIELD_UINT32] = {RFS_KIND_INT64, RFS_WIRE_VARINT},
    [RFS_FIELD_ENUM] = {RFS_KIND_INT64, RFS_WIRE_VARINT},
    [RFS_FIELD_SFIXED32] = {RFS_KIND_INT64, RFS_WIRE_FIXED32},
    [RFS_FIELD_SFIXED64] = {RFS_KIND_INT64, RFS_WIRE_FIXED64},
    [RFS_FIELD_SINT32] = {RFS_KIND_INT64, RFS_WIRE_VARINT},
    [RFS_FIELD_SINT64] = {RFS_KIND_INT64, RFS_WIRE_VARINT},
};

const char *rfs_kind_name(RfsKind kind)
{
    static const char *const names[RFS_KIND_COUNT] = {"none",  "bytes",  "float",
                                                      "int64", "double", "uint64"};
    return names[kind];
}

RfsKind rfs_field_kind(RfsFieldType type)
{
    return field_types[type].kind;
}

bool rfs_field_accepts(RfsFieldType type, bool is_repeated, RfsWire wire)
{
    if (type == RFS_FIELD_ANY)
        return wire != RFS_WIRE_GROUP_END;
    if (!rfs_field_kind(type)) /* editions let a message be written either way */
        return wire == RFS_WIRE_SIZED || wire == RFS_WIRE_GROUP_END;
    return wire == field_types[type].wire || (is_repeated && wire == RFS_WIRE_SIZED);
}

RfsFieldType rfs_field_type_of_wire(RfsWire wire)
{
    return wire == RFS_WIRE_VARINT    ? RFS_FIELD_INT64
           : wire == RFS_WIRE_FIXED64 ? RFS_FIELD_DOUBLE
           : wire == RFS_WIRE_FIXED32 ? RFS_FIELD_FLOAT
                                      : RFS_FIELD_BYTES;
}

/* Of a number that is no varint. */
static size_t size_of(RfsWire wire)
{
    return wire == RFS_WIRE_FIXED32 ? 4 : 8;
}

RfsRun rfs_zero_run(RfsFieldType type)
{
    static const uint8_t zeros[][9] = {
        [RFS_WIRE_VARINT] = {RFS_TAG(1, VARINT)},
        [RFS_WIRE_FIXED64] = {RFS_TAG(1, FIXED64)},
        [RFS_WIRE_FIXED32] = {RFS_TAG(1, FIXED32)},
    };
    RfsWire wire = field_types[type].wire;

    return (RfsRun){rfs_bytes(zeros[wire], wire == RFS_WIRE_VARINT ? 2 : 1 + size_of(wire)), 1,
                    type};
}

static inline uint64_t widen(RfsFieldType type, uint64_t bits)
{
    switch (type) {
    case RFS_FIELD_INT32:
    case RFS_FIELD_ENUM:
    case RFS_FIELD_SFIXED32:
        return (uint64_t)(int64_t)(int32_t)bits;
    case RFS_FIELD_UINT32:
        return (uint32_t)bits;
    case RFS_FIELD_BOOL:
        return bits != 0;
    case RFS_FIELD_SINT32:
        return (uint32_t)bits >> 1 ^ -(bits & 1);
    case RFS_FIELD_SINT64:
        return bits >> 1 ^ -(bits & 1);
    default:
        return bits;
    }
}

/* Takes fields until one is a value by itself, or has numbers, which it leaves in `packed`. */
static inline bool next_field_with_values(RfsValues *values, RfsField *field)
{
    RfsWire wanted = field_types[values->type].wire;

    if (G_UNLIKELY(!values->number)) {
        *field = (RfsField){.body = rfs_take(&values->fields, values->fields.rest.size)};
        return field->body.size;
    }
    while (!values->packed.failed && rfs_next_field(values->pager, &values->fields, field)) {
        RfsWire wire = rfs_field_wire(field);

        if (rfs_field_number(field) != values->number || (wire != wanted && wire != RFS_WIRE_SIZED))
            continue;
        if (wire == wanted && (wire == RFS_WIRE_SIZED || wire == RFS_WIRE_VARINT))
            return true;
        values->packed.rest = field->body;
        if (field->body.size)
            return true;
    }
    return false;
}

static inline bool next_in_run(RfsValues *values, RfsValue *value)
{
    RfsWire wire = field_types[values->type].wire;
    RfsField field;

    if (!values->packed.rest.size && !next_field_with_values(values, &field))
        return false;
    if (!values->packed.rest.size) {
        if (wire == RFS_WIRE_SIZED)
            value->bytes = field.body;
        else
            value->natural = widen(values->type, field.varint);
        return true;
    }

    uint64_t bits = 0;
    rfs_pager_need(values->pager, values->packed.rest, RFS_MAX_VARINT_SIZE);
    if (wire == RFS_WIRE_VARINT) {
        bits = rfs_take_varint(&values->packed);
    } else {
        RfsBytes bytes = rfs_take(&values->packed, size_of(wire));
        bits = !bytes.size ? 0 : bytes.size == 4 ? rfs_load32(bytes.data) : rfs_load64(bytes.data);
    }
    value->natural = widen(values->type, bits);
    return !values->packed.failed;
}

static bool enter_next_run(RfsValues *values)
{
    while (values->next_run == values->last_run) {
        if (values->step == values->last_step)
            return false;
        const RfsStep *step = values->step++;
        if (step->kind == values->kind && step->run_count) {
            values->next_run = values->all_runs + step->first_run;
            values->last_run = values->next_run + step->run_count;
        }
    }
    const RfsRun *run = values->next_run++;
    values->fields.rest = run->fields;
    values->number = run->number;
    values->type = run->type;
    return true;
}

bool rfs_values_next(RfsValues *values, RfsValue *value)
{
    while (!((values->packed.rest.size || values->fields.rest.size) && next_in_run(values, value)))
        if (!enter_next_run(values))
            return false;
    if (values->kind == RFS_KIND_BYTES)
        rfs_pager_need(values->pager, value->bytes, RFS_PAGER_PAGE);
    return true;
}

/* Of 8 bytes of varints, the top bits of those that end one. */
static inline uint64_t ends_in(const uint8_t *bytes)
{
    return ~rfs_load64(bytes) & 0x8080808080808080;
}

/* Those of at most 8 bytes. */
static inline uint64_t decode_varint(const uint8_t *bytes, size_t size)
{
    uint64_t bits = rfs_load64(bytes) & 0x7f7f7f7f7f7f7f7f >> (64 - 8 * size);

    bits = (bits & 0x007f007f007f007f) | (bits & 0x7f007f007f007f00) >> 1;
    bits = (bits & 0x00003fff00003fff) | (bits & 0x3fff00003fff0000) >> 2;
    return (bits & 0x0fffffff) | (bits & 0x0fffffff00000000) >> 4;
}

/* The sizes of token ids cannot be predicted. So this first finds all ends in 64 bytes, and then
 * decodes with no branch. It stops near the end of the bytes, and at a long varint. */
static size_t take_varints(RfsParser *packed, uint8_t *target, size_t count)
{
    size_t taken = 0;

    for (size_t used = 1; used && packed->rest.size >= 64 + 8; rfs_take(packed, used)) {
        const uint8_t *bytes = packed->rest.data;
        uint64_t ends = 0;

        for (size_t i = 0; i < 64; i += 8)
            ends |= (ends_in(bytes + i) >> 7) * 0x0102040810204080 >> 56 << i;
        for (used = 0; ends && taken < count; ends &= ends - 1) {
            size_t size = (size_t)__builtin_ctzll(ends) + 1 - used;

            if (size > 8) {
                rfs_take(packed, used);
                return taken;
            }
            rfs_store64(target + 8 * taken++, decode_varint(bytes + used, size));
            used += size;
        }
    }
    return taken;
}

/* As many of the next `count` as can be taken in bulk. */
static size_t take_packed_numbers(RfsValues *values, uint8_t *target, size_t count, size_t size)
{
    if (values->pager)
        return 0;
    if (values->type == RFS_FIELD_INT64 || values->type == RFS_FIELD_UINT64)
        return take_varints(&values->packed, target, count);
    if (values->type != RFS_FIELD_FLOAT && values->type != RFS_FIELD_DOUBLE)
        return 0;
    count = MIN(count, values->packed.rest.size / size);
    if (count)
        memcpy(target, rfs_take(&values->packed, count * size).data, count * size);
    return count;
}

void rfs_values_take_numbers(RfsValues *values, uint8_t *target, size_t count)
{
    size_t size = values->kind == RFS_KIND_FLOAT ? 4 : 8;

    for (size_t taken = 0; taken < count;) {
        RfsValue value = {0};

        rfs_values_next(values, &value);
        if (size == 4)
            rfs_store32(target + 4 * taken++, (uint32_t)value.natural);
        else
            rfs_store64(target + 8 * taken++, value.natural);
        if (values->kind != RFS_KIND_INT64 || value.integer >= 0) /* or long ones may follow */
            taken += take_packed_numbers(values, target + size * taken, count - taken, size);
    }
}

RfsBytes rfs_values_take_packed(RfsValues *values)
{
    for (RfsField field; !values->packed.rest.size && !next_field_with_values(values, &field);)
        if (!enter_next_run(values))
            break;
    return rfs_take(&values->packed, values->packed.rest.size);
}

RfsValues rfs_run_values(RfsPager *pager, RfsRun run)
{
    RfsValues values = rfs_values_of(rfs_field_kind(run.type), NULL, NULL, NULL, pager);

    values.number = run.number;
    values.type = run.type;
    values.fields.rest = run.fields;
    return values;
}

static bool count_packed(RfsWire wire, RfsBytes body, uint32_t *count)
{
    unsigned unfinished = 0;
    size_t i = 0;

    if (wire != RFS_WIRE_VARINT) {
        *count += body.size / size_of(wire);
        return body.size % size_of(wire) == 0;
    }
    for (; i + 8 <= body.size; i += 8) {
        uint64_t ends = ends_in(body.data + i);

        if (unfinished + (ends ? (unsigned)__builtin_ctzll(ends) / 8 : 8) >= RFS_MAX_VARINT_SIZE)
            return false;
        unfinished = ends ? (unsigned)__builtin_clzll(ends) / 8 : unfinished + 8;
        *count += (uint32_t)((ends >> 7) * 0x0101010101010101 >> 56);
    }
    for (; i < body.size && unfinished < RFS_MAX_VARINT_SIZE; i++) {
        unfinished = body.data[i] < 0x80 ? 0 : unfinished + 1;
        *count += !unfinished;
    }
    return !unfinished;
}

static bool count_by_iterating(RfsPager *pager, const RfsRun *run, uint32_t *count)
{
    RfsValues values = rfs_run_values(pager, *run);
    RfsWire wire = field_types[run->type].wire;

    for (RfsValue value; next_in_run(&values, &value);) {
        ++*count;
        if (wire != RFS_WIRE_VARINT && values.packed.rest.size) { /* the rest needs no look */
            size_t more = values.packed.rest.size / size_of(wire);
            rfs_take(&values.packed, more * size_of(wire));
            *count += more;
        }
    }
    return !values.fields.failed && !values.packed.failed;
}

bool rfs_run_count(RfsPager *pager, const RfsRun *run, uint32_t *count)
{
    RfsWire wire = field_types[run->type].wire;
    RfsBytes body;

    if (pager || !rfs_run_is_one_field(*run, &body))
        return count_by_iterating(pager, run, count);
    *count += wire == RFS_WIRE_SIZED;
    return wire == RFS_WIRE_SIZED || count_packed(wire, body, count);
}

void rfs_put_list(GString *out, RfsValues values)
{
    RfsWire wire = field_types[rfs_list_type(values.kind)].wire;

    for (RfsValue value = {0}; rfs_values_next(&values, &value);) {
        rfs_put_varint(out, 1 << 3 | wire);
        if (wire == RFS_WIRE_SIZED)
            rfs_put_sized(out, value.bytes);
        else if (wire == RFS_WIRE_VARINT)
            rfs_put_varint(out, value.natural);
        else
            rfs_put(out, rfs_bytes(&value, size_of(wire)));
    }
}

static int compare_reals(double a, double b)
{
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : rfs_compare(a, b);
}

int rfs_value_compare(RfsKind kind, const RfsValue *a, const RfsValue *b)
{
    switch (kind) {
    case RFS_KIND_BYTES:
        return rfs_bytes_compare(a->bytes, b->bytes);
    case RFS_KIND_FLOAT:
        return compare_reals(a->real, b->real);
    case RFS_KIND_DOUBLE:
        return compare_reals(a->precise, b->precise);
    case RFS_KIND_UINT64:
        return rfs_compare(a->natural, b->natural);
    default:
        return rfs_compare(a->integer, b->integer);
    }
}
