#include "syntax/decimal.h"

#include "base/numbers.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    uint64_t digits;
    int exponent; /* of the last digit */
} Decimal;

static bool reads_back(Decimal decimal, float value)
{
    char text[32];

    g_snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return strtof(text, NULL) == value;
}

/* A double has 29 bits to spare, so it can tell which decimals lie between the midpoints to a
 * float's neighbours. Only one that all but touches a midpoint needs the slow, exact test. Trying
 * each precision with printf instead would take most of the time of rendering JSON. */
static Decimal shortest(float value)
{
    const double doubt = 1e-14;
    double below = ((double)value + nextafterf(value, 0)) / 2;
    double above =
        value == FLT_MAX ? 2.0 * value - below : ((double)value + nextafterf(value, INFINITY)) / 2;
    int exponent = (int)floor(log10((double)value));

    for (double scale = pow(10, -exponent);; scale *= 10, exponent--) {
        double scaled = value * scale, low = below * scale, high = above * scale;
        double nearest = rint(scaled);
        /* Below a power of two the interval is narrower, so the far side may be the one to fit. */
        double candidates[] = {nearest, nearest < scaled ? nearest + 1 : nearest - 1};

        for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
            Decimal decimal = {(uint64_t)candidates[i], exponent};
            double margin = MIN(candidates[i] - low, high - candidates[i]) / scaled;
            if (margin > doubt || (margin > -doubt && reads_back(decimal, value)))
                return decimal;
        }
    }
}

/* Any 15 digits survive a double of full precision, so fewer show as trailing zeros. */
static Decimal shortest_double(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE], format[8];
    int places = isnormal(value) ? DBL_DIG - 1 : 0;
    Decimal decimal = {0};

    for (;; places++) {
        g_snprintf(format, sizeof format, "%%.%de", places);
        g_ascii_formatd(text, sizeof text, format, value);
        if (places == DBL_DECIMAL_DIG - 1 || g_ascii_strtod(text, NULL) == value)
            break;
    }

    const char *at = text;
    for (; *at != 'e'; at++)
        decimal.digits = *at == '.' ? decimal.digits : 10 * decimal.digits + (uint64_t)(*at - '0');
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - places;
    return decimal;
}

/* Returns whether the digits of its magnitude have to follow. */
static bool put_start(GString *out, double value)
{
    if (signbit(value) && !isnan(value))
        rfs_put_text(out, "-");
    if (isfinite(value) && value != 0)
        return true;
    rfs_put_text(out, isnan(value) ? "NaN" : isinf(value) ? "Infinity" : "0.0");
    return false;
}

static void put_digits(GString *out, Decimal decimal)
{
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    int count = (int)rfs_digit_count(decimal.digits), magnitude = decimal.exponent + count - 1;

    if (magnitude < -4 || magnitude >= 16) {
        rfs_put_decimal(out, decimal.digits, 0);
        if (count > 1)
            g_string_insert_c(out, (gssize)out->len - count + 1, '.');
        rfs_put_text(out, "e");
        rfs_put_signed(out, magnitude);
    } else if (decimal.exponent >= 0) {
        rfs_put_decimal(out, decimal.digits, 0);
        memset(rfs_extend(out, decimal.exponent), '0', decimal.exponent);
        rfs_put_text(out, ".0");
    } else {
        rfs_put_decimal(out, decimal.digits, 1 - decimal.exponent);
        g_string_insert_c(out, (gssize)out->len + decimal.exponent, '.');
    }
}

void rfs_put_float(GString *out, float value)
{
    if (put_start(out, value))
        put_digits(out, shortest(fabsf(value)));
}

void rfs_put_double(GString *out, double value)
{
    if (put_start(out, value))
        put_digits(out, shortest_double(fabs(value)));
}
