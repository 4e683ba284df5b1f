/* Doubles and uint64s in an Example, which has no kind for either.
 *
 * The Feature has one bytes value, which is a TensorProto of one dimension. So any reader of
 * Examples keeps it, and TensorFlow can parse it. Its first field is a mark, which TensorFlow
 * passes over. By that we know it, and read it as the numbers that it was. */
#pragma once

#include "decode/values.h"

/* Field 100, with our name. */
#define RFS_WIDE_MARK "\xa2\x06\x08recordfs"

/* From tensor.proto and types.proto. */
typedef struct {
    uint32_t dtype, values_field;
} RfsWideForm;

static inline bool rfs_kind_is_wide(RfsKind kind)
{
    return kind > RFS_KIND_INT64;
}

static inline RfsWideForm rfs_wide_form(RfsKind kind)
{
    return kind == RFS_KIND_DOUBLE ? (RfsWideForm){2, 6} : (RfsWideForm){23, 17};
}

/* If `*run`, which is of a BytesList, is such a value, makes it that of the numbers and returns
 * their kind. */
static inline RfsKind rfs_unwrap_wide_numbers(RfsPager *pager, RfsRun *run)
{
    const size_t dtype_at = sizeof RFS_WIDE_MARK; /* after the mark and the field's tag */
    RfsBytes tensor;

    rfs_pager_need(pager, run->fields, RFS_MAX_FIELD_HEAD + dtype_at + 1);
    if (!rfs_run_is_one_field(*run, &tensor) || tensor.size <= dtype_at ||
        !rfs_bytes_start_with(tensor, RFS_WIDE_MARK))
        return RFS_KIND_BYTES;

    RfsKind kind = tensor.data[dtype_at] == rfs_wide_form(RFS_KIND_DOUBLE).dtype ? RFS_KIND_DOUBLE
                                                                                 : RFS_KIND_UINT64;
    *run = (RfsRun){tensor, rfs_wide_form(kind).values_field, rfs_list_type(kind)};
    return kind;
}
