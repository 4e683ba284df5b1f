#include "tensor/dtype.h"

#include <math.h>

const RfsDtypeInfo rfs_dtypes[RFS_DTYPE_COUNT] = {
    [RFS_DTYPE_NONE] = {"none"},
    [RFS_DTYPE_BOOL] = {"bool", 'b', 1, 10, 11, RFS_FIELD_BOOL},
    [RFS_DTYPE_INT8] = {"int8", 'i', 1, 6, 7, RFS_FIELD_INT32},
    [RFS_DTYPE_INT16] = {"int16", 'i', 2, 5, 7, RFS_FIELD_INT32},
    [RFS_DTYPE_INT32] = {"int32", 'i', 4, 3, 7, RFS_FIELD_INT32},
    [RFS_DTYPE_INT64] = {"int64", 'i', 8, 9, 10, RFS_FIELD_INT64},
    [RFS_DTYPE_UINT8] = {"uint8", 'u', 1, 4, 7, RFS_FIELD_INT32},
    [RFS_DTYPE_UINT16] = {"uint16", 'u', 2, 17, 7, RFS_FIELD_INT32},
    [RFS_DTYPE_UINT32] = {"uint32", 'u', 4, 22, 16, RFS_FIELD_UINT32},
    [RFS_DTYPE_UINT64] = {"uint64", 'u', 8, 23, 17, RFS_FIELD_UINT64},
    [RFS_DTYPE_FLOAT16] = {"float16", 'f', 2, 19, 13, RFS_FIELD_INT32},
    [RFS_DTYPE_FLOAT32] = {"float32", 'f', 4, 1, 5, RFS_FIELD_FLOAT},
    [RFS_DTYPE_FLOAT64] = {"float64", 'f', 8, 2, 6, RFS_FIELD_DOUBLE},
    [RFS_DTYPE_BFLOAT16] = {"bfloat16", 'f', 2, 14, 13, RFS_FIELD_INT32},
    [RFS_DTYPE_COMPLEX64] = {"complex64", 'c', 8, 8, 9, RFS_FIELD_FLOAT},
    [RFS_DTYPE_COMPLEX128] = {"complex128", 'c', 16, 18, 12, RFS_FIELD_DOUBLE},
};

RfsDtype rfs_dtype_named(RfsBytes name)
{
    for (RfsDtype dtype = RFS_DTYPE_BOOL; dtype < RFS_DTYPE_COUNT; dtype++)
        if (rfs_bytes_equal(name, rfs_bytes_of_text(rfs_dtypes[dtype].name)))
            return dtype;
    return RFS_DTYPE_NONE;
}

RfsDtype rfs_dtype_of_kind(RfsKind kind)
{
    static const RfsDtype dtypes[RFS_KIND_COUNT] = {
        [RFS_KIND_FLOAT] = RFS_DTYPE_FLOAT32,
        [RFS_KIND_INT64] = RFS_DTYPE_INT64,
        [RFS_KIND_DOUBLE] = RFS_DTYPE_FLOAT64,
        [RFS_KIND_UINT64] = RFS_DTYPE_UINT64,
    };
    return dtypes[kind];
}

/* The two floats of 16 bits differ in how many of those are the fraction. */
static int fraction_bits(RfsDtype dtype)
{
    return dtype == RFS_DTYPE_FLOAT16 ? 10 : 7;
}

static int lowest_exponent(RfsDtype dtype)
{
    return dtype == RFS_DTYPE_FLOAT16 ? -14 : -126;
}

static double widen_short_float(RfsDtype dtype, unsigned bits)
{
    int width = fraction_bits(dtype), exponent = (int)(bits & 0x7fff) >> width;
    unsigned fraction = bits & ((1U << width) - 1);
    double magnitude = ldexp(fraction | (exponent ? 1U << width : 0),
                             MAX(exponent, 1) - 1 + lowest_exponent(dtype) - width);

    if (exponent == 0x7fff >> width)
        magnitude = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

/* A fraction that rounds up past its bits carries into the exponent, as it should. */
static uint16_t narrow_float(RfsDtype dtype, double value)
{
    int width = fraction_bits(dtype), infinity = 0x7fff >> width << width, bits = infinity;

    if (isnan(value)) {
        bits |= 1 << (width - 1);
    } else if (isfinite(value)) {
        int exponent = MAX(value != 0 ? ilogb(value) : INT_MIN, lowest_exponent(dtype));
        bits = (exponent - lowest_exponent(dtype)) * (1 << width) +
               (int)rint(ldexp(fabs(value), width - exponent));
        bits = MIN(bits, infinity);
    }
    return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

/* Any element. An integer is in both fields, and exact only in the second. */
typedef struct {
    double real;
    __int128_t integer;
    bool is_real;
} Number;

static Number load(RfsDtype dtype, const void *element)
{
    const RfsDtypeInfo *info = &rfs_dtypes[dtype];
    unsigned spare = 64 - 8 * info->size;
    RfsValue value = {0};

    memcpy(&value, element, info->size);
    if (info->letter == 'f')
        return (Number){info->size == 8   ? value.precise
                        : info->size == 4 ? value.real
                                          : widen_short_float(dtype, (unsigned)value.natural),
                        .is_real = true};
    if (info->letter != 'i')
        return (Number){(double)value.natural, value.natural};

    int64_t integer = (int64_t)(value.natural << spare) >> spare;
    return (Number){(double)integer, integer};
}

static bool holds(const RfsDtypeInfo *info, __int128_t integer)
{
    __int128_t span = (__int128_t)1 << 8 * info->size, least = info->letter == 'i' ? -span / 2 : 0;
    return integer >= least && integer < least + span;
}

static bool cast_one(RfsDtype from, const void *element, RfsDtype to, void *target, GError **error)
{
    const RfsDtypeInfo *info = &rfs_dtypes[to];
    Number number = load(from, element);
    RfsValue value = {0};
    bool fits = true;

    if (info->letter == 'b') {
        value.natural = number.real != 0;
    } else if (to == RFS_DTYPE_FLOAT64) {
        value.precise = number.real;
    } else if (to == RFS_DTYPE_FLOAT32 && from == RFS_DTYPE_BFLOAT16) {
        memcpy((uint8_t *)&value + 2, element, 2); /* which keeps even the bits of a NaN */
    } else if (to == RFS_DTYPE_FLOAT32) {
        value.real = number.is_real ? (float)number.real : (float)number.integer;
    } else if (info->letter == 'f') {
        value.natural = narrow_float(to, number.real);
    } else {
        bool is_huge = !(fabs(number.real) <= 0x1p64);
        bool trades_bits = !number.is_real && info->size == 8 && rfs_dtypes[from].size == 8;
        __int128_t integer = number.is_real && !is_huge ? (__int128_t)number.real : number.integer;

        fits = !is_huge && (trades_bits || holds(info, integer));
        value.natural = (uint64_t)integer;
    }
    if (info->letter == 'f' && info->size <= rfs_dtypes[from].size)
        fits = isinf(number.real) || !isinf(load(to, &value).real);
    memcpy(target, &value, info->size);
    return fits || rfs_fail(error, RFS_ERROR_DAMAGE, "%s cannot hold the value %.10g", info->name,
                            number.real);
}

/* For token ids. Returns whether all fit. The caller's constant `size` makes the loop simple. */
static inline bool narrow_all(const uint8_t *elements, size_t size, bool is_signed, uint8_t *target,
                              size_t count)
{
    uint64_t bias = is_signed ? (uint64_t)1 << (8 * size - 1) : 0, all_bits = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t bits = rfs_load64(elements + 8 * i);

        all_bits |= bits + bias;
        memcpy(target + size * i, &bits, size);
    }
    return !(all_bits >> 8 * size);
}

bool rfs_cast_all(RfsDtype from, const uint8_t *elements, RfsDtype to, uint8_t *target,
                  size_t count, GError **error)
{
    const RfsDtypeInfo *info = &rfs_dtypes[to];
    bool is_signed = info->letter == 'i';

    if (from == RFS_DTYPE_INT64 && (is_signed || info->letter == 'u') &&
        ((info->size == 2 && narrow_all(elements, 2, is_signed, target, count)) ||
         (info->size == 4 && narrow_all(elements, 4, is_signed, target, count))))
        return true;
    for (size_t i = 0; i < count; i++)
        if (!cast_one(from, elements + i * rfs_dtypes[from].size, to, target + i * info->size,
                      error))
            return false;
    return true;
}
