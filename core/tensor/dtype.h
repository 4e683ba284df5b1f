/* The types of a tensor's elements, and casts between them. Elements are little-endian. */
#pragma once

#include "decode/values.h"

/* Saved files hold these numbers: add new ones at the end. */
typedef enum {
    RFS_DTYPE_NONE,
    RFS_DTYPE_BOOL,
    RFS_DTYPE_INT8,
    RFS_DTYPE_INT16,
    RFS_DTYPE_INT32,
    RFS_DTYPE_INT64,
    RFS_DTYPE_UINT8,
    RFS_DTYPE_UINT16,
    RFS_DTYPE_UINT32,
    RFS_DTYPE_UINT64,
    RFS_DTYPE_FLOAT16,
    RFS_DTYPE_FLOAT32,
    RFS_DTYPE_FLOAT64,
    RFS_DTYPE_BFLOAT16,
    RFS_DTYPE_COMPLEX64,
    RFS_DTYPE_COMPLEX128,
    RFS_DTYPE_COUNT,
} RfsDtype;

#define RFS_MAX_ELEMENT_SIZE 16

typedef struct {
    const char *name;
    char letter; /* NumPy's: b, i, u, f or c */
    uint8_t size;

    /* In a TensorProto: its DataType, and the field that lists its values. */
    uint8_t code, field;
    RfsFieldType field_type;
} RfsDtypeInfo;

extern const RfsDtypeInfo rfs_dtypes[RFS_DTYPE_COUNT];

/* RFS_DTYPE_NONE if there is none, as for bytes. */
RfsDtype rfs_dtype_named(RfsBytes name);
RfsDtype rfs_dtype_of_kind(RfsKind kind);

/* NumPy has no bfloat16, and a float32 holds one exactly. */
static inline RfsDtype rfs_dtype_shown(RfsDtype dtype)
{
    return dtype == RFS_DTYPE_BFLOAT16 ? RFS_DTYPE_FLOAT32 : dtype;
}

/* The elements must not be complex. Casting a float to a float rounds to nearest. Casting a float
 * to an integer truncates it. The cast fails if a result does not fit. Between int64 and uint64 it
 * just copies the bits, as TFDS does. */
RFS_MUST_USE bool rfs_cast_all(RfsDtype from, const uint8_t *elements, RfsDtype to, uint8_t *target,
                               size_t count, GError **error);
