#include "lists/text_table.h"

#include "base/text.h"

#include <math.h>

#define DIGITS "0123456789"
#define FIRST_INEXACT_DOUBLE 0x1p53

RfsTextTable *rfs_text_table_new(unsigned width, const char *unit)
{
    RfsTextTable *table = g_new(RfsTextTable, 1);

    *table = (RfsTextTable){
        .width = width,
        .unit = unit,
        .places = g_array_new(false, false, sizeof(unsigned)),
        .cells = g_ptr_array_new(),
        .texts = g_string_chunk_new(4096),
    };
    return table;
}

void rfs_text_table_free(RfsTextTable *table)
{
    g_array_unref(table->places);
    g_ptr_array_unref(table->cells);
    g_string_chunk_free(table->texts);
    g_free(table);
}

void rfs_text_table_add_row(RfsTextTable *table, unsigned place)
{
    g_array_append_val(table->places, place);
}

void rfs_text_table_add_cell(RfsTextTable *table, const char *cell)
{
    g_ptr_array_add(table->cells, cell ? g_string_chunk_insert(table->texts, cell) : NULL);
}

RfsTextTable *rfs_text_table_of_lines(const char *text)
{
    RfsTextTable *table = rfs_text_table_new(1, "line");
    RfsLines lines = {text};

    for (RfsBytes line; rfs_lines_next(&lines, &line);) {
        rfs_text_table_add_row(table, (unsigned)lines.number);
        g_ptr_array_add(
            table->cells,
            g_string_chunk_insert_len(table->texts, (const char *)line.data, (gssize)line.size));
    }
    return table;
}

typedef struct {
    RfsTextTable *table;
    const char *at;
    unsigned line;
    GString *cell;
} Scanner;

static bool ends_cell(const Scanner *scanner, char byte)
{
    return byte == scanner->table->separator || byte == '\r' || byte == '\n' || !byte;
}

static const char *past_spaces(const Scanner *scanner, const char *at)
{
    while (g_ascii_isspace(*at) && !ends_cell(scanner, *at))
        at++;
    return at;
}

static void take_bare(Scanner *scanner)
{
    const char *start = scanner->at;

    while (!ends_cell(scanner, *scanner->at))
        scanner->at++;

    const char *end = scanner->at;
    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    rfs_put(g_string_truncate(scanner->cell, 0), rfs_bytes(start, (size_t)(end - start)));
}

/* A cell that goes on after its quotes, as in `"Red" ant`, was not quoted by its writer. */
static bool take_quoted(Scanner *scanner, GError **error)
{
    const char *at = scanner->at + 1;
    unsigned breaks = 0;

    g_string_truncate(scanner->cell, 0);
    for (; *at && (*at != '"' || at[1] == '"'); at += 1 + (*at == '"')) {
        breaks += *at == '\n' || (*at == '\r' && at[1] != '\n');
        g_string_append_c(scanner->cell, *at);
    }

    const char *end = *at ? past_spaces(scanner, at + 1) : NULL;
    if (!end || (breaks && !ends_cell(scanner, *end)))
        return rfs_fail(error, RFS_ERROR_SOURCE, "line %u: a quote is not closed", scanner->line);
    if (ends_cell(scanner, *end))
        scanner->at = end;
    else
        take_bare(scanner);
    scanner->line += breaks;
    return true;
}

/* Appends the cells up to the end of the line. `*filled` counts them up to the last with text. */
static bool take_cells(Scanner *scanner, unsigned *count, unsigned *filled, GError **error)
{
    for (;; scanner->at++) {
        scanner->at = past_spaces(scanner, scanner->at);
        if (*scanner->at != '"')
            take_bare(scanner);
        else if (!take_quoted(scanner, error))
            return false;
        rfs_text_table_add_cell(scanner->table, scanner->cell->len ? scanner->cell->str : NULL);
        ++*count;
        *filled = scanner->cell->len ? *count : *filled;
        if (*scanner->at != scanner->table->separator)
            return true;
    }
}

/* Below the first row, a line that could be a comment is a row if it has the width of one. */
static bool take_row(Scanner *scanner, GError **error)
{
    RfsTextTable *table = scanner->table;
    unsigned line = scanner->line, start = table->cells->len, count = 0, filled = 0;
    bool is_first = !rfs_row_count(table), is_comment = rfs_is_comment(scanner->at);

    if (!(is_first && is_comment) && !take_cells(scanner, &count, &filled, error))
        return false;
    if (is_first && filled)
        table->width = filled;

    bool fits = filled <= table->width && table->width <= count;
    if (filled && !fits && !is_comment)
        return rfs_fail(error, RFS_ERROR_SOURCE, "line %u has %u column%s, but line %u has %u",
                        line, count, count == 1 ? "" : "s", rfs_row_place(table, 0), table->width);
    if (filled && fits)
        rfs_text_table_add_row(table, line);
    g_ptr_array_set_size(table->cells, (int)(start + (filled && fits ? table->width : 0)));
    return true;
}

static char declared_separator(const char *text)
{
    return (char)(rfs_eat(&text, "sep=") && *text && strchr(",;\t|", *text) &&
                          strchr("\r\n", text[1])
                      ? *text
                      : '\0');
}

RfsTextTable *rfs_text_table_split(const char *text, char separator, GError **error)
{
    g_autoptr(RfsTextTable) table = rfs_text_table_new(1, "line");
    g_autoptr(GString) cell = g_string_new(NULL);

    table->separator = separator;
    for (Scanner scanner = {table, text, 1, cell}; *scanner.at; scanner.line++) {
        if (!(scanner.line == 1 && declared_separator(text)) && !take_row(&scanner, error))
            return NULL;
        scanner.at += strcspn(scanner.at, "\r\n");
        rfs_eat(&scanner.at, "\r");
        rfs_eat(&scanner.at, "\n");
    }
    return g_steal_pointer(&table);
}

RfsTextTable *rfs_text_table_read(const char *text, char usual, GError **error)
{
    if (declared_separator(text))
        return rfs_text_table_split(text, declared_separator(text), error);
    for (const char *separator = "\t;,"; *separator; separator++) {
        g_autoptr(RfsTextTable) table =
            strchr(text, *separator) ? rfs_text_table_split(text, *separator, NULL) : NULL;
        if (table && table->width > 1)
            return g_steal_pointer(&table);
    }
    return rfs_text_table_split(text, usual, error);
}

static const char *past_punctuation(const char *text)
{
    while (g_ascii_ispunct(*text) || g_ascii_isspace(*text))
        text++;
    return text;
}

static bool are_same_title(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = past_punctuation(a);
        b = past_punctuation(b);
        if (g_ascii_tolower(*a) != g_ascii_tolower(*b) || !*a)
            return !*a && !*b;
    }
}

bool rfs_is_title(const char *cell, const char *const *titles)
{
    for (; cell && *titles; titles++)
        if (are_same_title(cell, *titles))
            return true;
    return false;
}

int rfs_find_column(const RfsTextTable *table, const char *const *titles)
{
    for (; *titles && rfs_row_count(table); titles++)
        for (int column = 0; column < (int)table->width; column++)
            if (rfs_is_title(rfs_table_cell(table, 0, column), (const char *[]){*titles, NULL}))
                return column;
    return RFS_NO_COLUMN;
}

bool rfs_is_comment(const char *line)
{
    size_t marks = strspn(line, "#");
    const char *text = line + marks + strspn(line + marks, " \t");

    return marks && text > line + marks && !strchr("\r\n", *text);
}

bool rfs_read_whole_number(const char *cell, int64_t *number)
{
    if (!cell || g_ascii_string_to_signed(cell, 10, INT64_MIN, INT64_MAX, number, NULL))
        return cell;

    const char *digits = cell + (*cell == '-'), *point = digits + strspn(digits, DIGITS);
    if (point == digits)
        return false;

    size_t decimals = *point == '.' ? strspn(point + 1, DIGITS) : 0;
    const char *rest = point + (*point == '.') + decimals;
    uint64_t exponent = 0;
    if (!*rest && (!decimals || (decimals == 3 && point - digits <= 3 && *digits != '0')))
        return false;
    if ((rfs_eat(&rest, "e+") || rfs_eat(&rest, "E+")) && !rfs_eat_digits(&rest, &exponent))
        return false;

    double value = g_ascii_strtod(cell, NULL);
    if (*rest || exponent > decimals || value != trunc(value) ||
        fabs(value) >= FIRST_INEXACT_DOUBLE)
        return false;
    *number = (int64_t)value;
    return true;
}
