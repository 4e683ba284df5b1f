/* How to read a feature as a tensor. */
#pragma once

#include "tensor/form.h"

typedef enum {
    RFS_PACKING_NUMBERS, /* the feature's own, which are cast */
    RFS_PACKING_RAW,
    RFS_PACKING_ZLIB,
    RFS_PACKING_BASE64,
    RFS_PACKING_TENSOR, /* a TensorProto, which has its own dtype and dims */
    RFS_PACKING_PNG,    /* the bytes of its pixels; its header has the first two dims */
} RfsPacking;

typedef struct {
    int32_t size; /* at most one is RFS_ANY_SIZE, and takes up the rest */
    RfsBytes key; /* or else a feature, whose integers in the same record are one or more dims */
} RfsDim;

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): it reads best in this order */
    RfsPacking packing;
    RfsDtype dtype;
    unsigned dim_count;
    RfsDim dims[RFS_MAX_RANK];

    /* The dims are those of each bytes value, or of each step of a feature list. */
    bool has_axis;
    bool has_steps; /* its first axis or dim counts steps of some kind, so it is no picture */
} RfsType;

/* Parses `tensor` or [zlib:|base64:|png:]DTYPE[:DIM,...]. Keys point into `text`. With no prefix,
 * the packing is raw. */
RFS_MUST_USE bool rfs_type_parse(RfsType *type, const char *text, GError **error);

/* Appends it in that syntax. */
void rfs_put_type(GString *out, const RfsType *type);

/* Whether a value can tell all the sizes that the type leaves open. Its length tells only one. */
bool rfs_type_is_decidable(const RfsType *type);

bool rfs_type_has_free_dim(const RfsType *type);
bool rfs_type_has_key_dim(const RfsType *type);
