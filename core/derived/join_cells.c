#include "derived/join_cells.h"

#include <math.h>

#define DIGITS "0123456789"

static bool is_not_finite(const char *cell)
{
    const char *word = cell + (*cell == '-');

    return !g_ascii_strcasecmp(word, "nan") || !g_ascii_strcasecmp(word, "inf") ||
           !g_ascii_strcasecmp(word, "infinity");
}

/* Where spreadsheets separate by semicolons, they write a comma for the point. */
static bool read_float(const RfsTextTable *table, const char *cell, float *number)
{
    g_autofree char *pointed = table->separator == ';' && strchr(cell, ',')
                                   ? g_strdelimit(g_strdup(cell), ",", '.')
                                   : NULL;
    const char *text = pointed ? pointed : cell;
    char *end;
    double precise = g_ascii_strtod(text, &end);

    *number = (float)precise;
    return is_not_finite(cell) ||
           (!*end && !text[strspn(text, DIGITS "+-.eE")] && isfinite(*number));
}

bool rfs_read_cell(const RfsTextTable *table, const char *cell, RfsKind kind, RfsValue *value)
{
    if (kind == RFS_KIND_INT64)
        return rfs_read_whole_number(cell, &value->integer);
    if (kind == RFS_KIND_FLOAT)
        return read_float(table, cell, &value->real);
    value->bytes = rfs_bytes_of_text(cell);
    return true;
}

/* A number would lose the plus of a telephone number, and the zeros of 007. */
static bool has_significant_start(const char *cell)
{
    const char *digits = cell + (*cell == '-');
    return *cell == '+' || (*digits == '0' && g_ascii_isdigit(digits[1]));
}

/* A float may round a fraction, but not the digits before the point: those of a time stamp, or of
 * an id that pandas has written as 123456789.0. */
static bool holds_whole_part(const char *cell)
{
    int64_t whole = g_ascii_strtoll(cell, NULL, 10);

    return strpbrk(cell, "eE") ||
           (whole != INT64_MIN && whole != INT64_MAX && (long double)whole == (float)whole);
}

RfsKind rfs_column_kind(const RfsTextTable *table, int column)
{
    bool are_integers = true, are_floats = true, has_finite = false;

    for (unsigned row = 1; row < rfs_row_count(table) && (are_integers || are_floats); row++) {
        const char *cell = rfs_table_cell(table, row, column);
        float real;

        if (!cell)
            continue;
        if (has_significant_start(cell) || !read_float(table, cell, &real))
            return RFS_KIND_BYTES;

        are_integers &= g_ascii_string_to_signed(cell, 10, INT64_MIN, INT64_MAX, NULL, NULL);
        are_floats &= holds_whole_part(cell);
        has_finite |= isfinite(real);
    }
    return are_integers               ? RFS_KIND_INT64
           : are_floats && has_finite ? RFS_KIND_FLOAT
                                      : RFS_KIND_BYTES;
}
