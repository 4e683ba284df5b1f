#include "tensor/type.h"

#include "base/text.h"

static const char *const prefixes[] = {
    [RFS_PACKING_NUMBERS] = "",       [RFS_PACKING_RAW] = "",          [RFS_PACKING_ZLIB] = "zlib:",
    [RFS_PACKING_BASE64] = "base64:", [RFS_PACKING_TENSOR] = "tensor", [RFS_PACKING_PNG] = "png:",
};

static bool add_dim(RfsType *type, RfsBytes text, GError **error)
{
    const char *start = (const char *)text.data, *digits = start + (*start == '-');
    size_t digit_count = strspn(digits, "0123456789");
    RfsDim dim = {.key = text};
    uint64_t size;

    if (!text.size)
        return rfs_fail(error, RFS_ERROR_USAGE, "a dim is missing");
    if (type->dim_count == RFS_MAX_RANK)
        return rfs_fail(error, RFS_ERROR_USAGE, "past the limit of %d dims", RFS_MAX_RANK);
    if (rfs_bytes_equal(text, rfs_bytes_of_text("-1"))) {
        dim = (RfsDim){RFS_ANY_SIZE};
    } else if (digit_count && digits + digit_count == start + text.size) {
        if (!rfs_eat_digits(&start, &size) || size > INT32_MAX)
            return rfs_fail(error, RFS_ERROR_USAGE, "a dim is -1, or from 0 to 2^31 - 1");
        dim = (RfsDim){(int32_t)size};
    }
    type->dims[type->dim_count++] = dim;
    return rfs_type_is_decidable(type) ||
           rfs_fail(error, RFS_ERROR_USAGE, "only one dim can be -1");
}

static bool check_size(const RfsType *type, GError **error)
{
    RfsForm known = {type->dtype};

    for (unsigned i = 0; i < type->dim_count; i++)
        known.dims[known.rank++] = type->dims[i].key.data ? RFS_ANY_SIZE : type->dims[i].size;
    return rfs_form_size(&known) <= RFS_MAX_TENSOR_SIZE ||
           rfs_fail(error, RFS_ERROR_USAGE, "past the limit of 2 GiB in a tensor");
}

bool rfs_type_parse(RfsType *type, const char *text, GError **error)
{
    *type = (RfsType){RFS_PACKING_RAW};
    if (strcmp(text, prefixes[RFS_PACKING_TENSOR]) == 0) {
        type->packing = RFS_PACKING_TENSOR;
        return true;
    }
    if (rfs_eat(&text, prefixes[RFS_PACKING_ZLIB]))
        type->packing = RFS_PACKING_ZLIB;
    else if (rfs_eat(&text, prefixes[RFS_PACKING_BASE64]))
        type->packing = RFS_PACKING_BASE64;
    else if (rfs_eat(&text, prefixes[RFS_PACKING_PNG]))
        type->packing = RFS_PACKING_PNG;

    size_t size = strcspn(text, ":");
    type->dtype = rfs_dtype_named(rfs_bytes(text, size));
    if (!type->dtype || rfs_dtypes[type->dtype].letter == 'c')
        return rfs_fail(
            error, RFS_ERROR_USAGE,
            "expected tensor or [zlib:|base64:|png:]DTYPE[:DIM,...], where DTYPE is bool, "
            "int8 to int64, uint8 to uint64, float16, float32, float64 or bfloat16");
    if (!text[size])
        return add_dim(type, rfs_bytes_of_text("-1"), error);
    do {
        text += size + 1;
        size = strcspn(text, ",");
        if (!add_dim(type, rfs_bytes(text, size), error))
            return false;
    } while (text[size]);
    return check_size(type, error);
}

void rfs_put_type(GString *out, const RfsType *type)
{
    rfs_put_text(out, prefixes[type->packing]);
    rfs_put_text(out, type->dtype ? rfs_dtypes[type->dtype].name : "");
    for (unsigned i = 0; i < type->dim_count; i++) {
        rfs_put_text(out, i ? "," : ":");
        if (type->dims[i].key.data)
            rfs_put(out, type->dims[i].key);
        else
            rfs_put_signed(out, type->dims[i].size);
    }
}

bool rfs_type_is_decidable(const RfsType *type)
{
    unsigned open = 0;

    for (unsigned i = type->packing == RFS_PACKING_PNG ? 2 : 0; i < type->dim_count; i++)
        open += !type->dims[i].key.data && type->dims[i].size == RFS_ANY_SIZE;
    return open <= 1;
}

bool rfs_type_has_free_dim(const RfsType *type)
{
    for (unsigned i = 0; i < type->dim_count; i++)
        if (type->dims[i].size == RFS_ANY_SIZE)
            return true;
    return false;
}

bool rfs_type_has_key_dim(const RfsType *type)
{
    for (unsigned i = 0; i < type->dim_count; i++)
        if (type->dims[i].key.data)
            return true;
    return false;
}
