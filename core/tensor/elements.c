#include "tensor/elements.h"

#include "tensor/tensor_proto.h"

#include <inttypes.h>

#define BATCH 512

void rfs_elements_clear(RfsElements *elements)
{
    rfs_packed_value_clear(&elements->packed);
}

static const RfsDtypeInfo *stored_as(const RfsElements *elements)
{
    return &rfs_dtypes[elements->tensor->form.dtype];
}

static uint64_t count_in_each_value(const RfsTensor *tensor)
{
    RfsForm each = tensor->type->has_axis ? rfs_form_row(tensor->form) : tensor->form;
    return rfs_form_count(&each);
}

static bool fail_length(const RfsElements *elements, const char *how, GError **error)
{
    return rfs_fail(error, RFS_ERROR_DAMAGE,
                    "it unpacks to %s than the %" PRIu64 " bytes of its shape", how,
                    count_in_each_value(elements->tensor) * stored_as(elements)->size);
}

static bool read_numbers(RfsElements *elements, uint8_t *target, size_t count, GError **error)
{
    RfsDtype from = rfs_dtype_of_kind(elements->values.kind), to = elements->tensor->form.dtype;
    uint8_t batch[BATCH * sizeof(uint64_t)];

    if (from == to) {
        rfs_values_take_numbers(&elements->values, target, count);
        return true;
    }
    for (size_t some; count; count -= some, target += some * rfs_dtypes[to].size) {
        some = MIN(count, BATCH);
        rfs_values_take_numbers(&elements->values, batch, some);
        if (!rfs_cast_all(from, batch, to, target, some, error))
            return false;
    }
    return true;
}

static void open_next_value(RfsElements *elements)
{
    RfsPacking packing = elements->tensor->type->packing;
    RfsPager *pager = elements->values.pager;
    RfsTensorProto proto = {0};
    RfsValue value = {0};

    rfs_values_next(&elements->values, &value);
    if (packing == RFS_PACKING_TENSOR && rfs_tensor_proto_parse(&proto, pager, value.bytes))
        value.bytes = proto.content;
    elements->listed = rfs_run_values(pager, proto.listed);
    elements->left = count_in_each_value(elements->tensor);
    rfs_packed_value_open(&elements->packed, packing, pager, value.bytes);
}

/* A listed number has the element's bits, or those of half a complex one, at its low end. */
static void read_listed(RfsElements *elements, uint8_t *target, size_t count)
{
    size_t size = stored_as(elements)->size;
    size_t part_size = stored_as(elements)->letter == 'c' ? size / 2 : size;

    for (; count; count--, target += size) {
        RfsValue value;
        for (size_t at = 0; at < size && rfs_values_next(&elements->listed, &value);
             at += part_size)
            memcpy(elements->last_listed + at, &value, part_size);
        memcpy(target, elements->last_listed, size);
    }
}

/* A value is unpacked no further than its shape allows, so a bomb costs nothing. */
static bool read_packed(RfsElements *elements, uint8_t *target, size_t count, GError **error)
{
    size_t wanted = count * stored_as(elements)->size, size = wanted, beyond = 1;

    if (!rfs_packed_value_read(&elements->packed, target, &size, error))
        return false;
    if (size < wanted)
        return fail_length(elements, "fewer", error);
    if (count < elements->left)
        return true;
    return rfs_packed_value_read(&elements->packed, &(uint8_t){0}, &beyond, error) &&
           (!beyond || fail_length(elements, "more", error));
}

static bool read_stored(RfsElements *elements, uint8_t *target, size_t count, GError **error)
{
    if (elements->tensor->type->packing == RFS_PACKING_NUMBERS)
        return read_numbers(elements, target, count, error);
    for (size_t some; count; count -= some, target += some * stored_as(elements)->size) {
        if (!elements->left)
            open_next_value(elements);
        some = MIN(count, elements->left);
        if (elements->listed.kind)
            read_listed(elements, target, some);
        else if (!read_packed(elements, target, some, error))
            return false;
        elements->left -= some;
    }
    return true;
}

bool rfs_elements_read(RfsElements *elements, RfsDtype dtype, uint8_t *target, uint64_t count,
                       GError **error)
{
    RfsDtype stored = elements->tensor->form.dtype;
    uint8_t batch[BATCH * RFS_MAX_ELEMENT_SIZE];

    if (!elements->has_begun)
        elements->values = elements->tensor->values;
    elements->has_begun = true;
    if (target && dtype == stored)
        return read_stored(elements, target, count, error);
    for (size_t some; count; count -= some) {
        some = MIN(count, BATCH);
        if (!read_stored(elements, batch, some, error) ||
            (target && !rfs_cast_all(stored, batch, dtype, target, some, error)))
            return false;
        target = target ? target + some * rfs_dtypes[dtype].size : NULL;
    }
    return true;
}
