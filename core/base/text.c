#include "base/text.h"

#include "base/numbers.h"

bool rfs_is_text(RfsBytes bytes)
{
    const uint64_t ones = 0x0101010101010101;

    /* GLib goes byte by byte, and most text is ASCII. */
    for (; bytes.size >= 8; bytes = rfs_bytes(bytes.data + 8, bytes.size - 8)) {
        uint64_t word = rfs_load64(bytes.data);
        if ((word | (word - ones)) & 0x80 * ones)
            break;
    }
    return !bytes.size || g_utf8_validate_len((const char *)bytes.data, bytes.size, NULL);
}

/* How many bytes from `text` on can be shown as they are: a run of ASCII, or one character. */
static size_t printable_size(const char *text, size_t size)
{
    size_t run = 0;

    while (run < size && g_ascii_isprint(text[run]))
        run++;
    if (run)
        return run;

    gunichar character = g_utf8_get_char_validated(text, (gssize)size);
    if (!g_unichar_validate(character) || g_unichar_iscntrl(character) || character == 0x2028 ||
        character == 0x2029)
        return 0;
    return (size_t)(g_utf8_next_char(text) - text);
}

void rfs_put_printable(GString *out, RfsBytes text)
{
    for (size_t at = 0; at < text.size;) {
        const char *next = (const char *)text.data + at;
        size_t size = printable_size(next, text.size - at);

        if (size) {
            rfs_put(out, rfs_bytes(next, size));
        } else if (*next == '\t' || *next == '\n' || *next == '\r') {
            rfs_put_text(out, *next == '\t' ? "\\t" : *next == '\n' ? "\\n" : "\\r");
        } else {
            g_string_append_printf(out, "\\x%02x", text.data[at]);
        }
        at += MAX(size, 1);
    }
}

void rfs_put_field(GString *out, const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\\");
        rfs_put_printable(out, rfs_bytes(text, size));
        for (text += size; *text == '\\'; text++)
            rfs_put_text(out, "\\\\");
    }
}

void rfs_put_decimal(GString *out, uint64_t value, unsigned width)
{
    unsigned digits = MAX(width, rfs_digit_count(value));
    uint8_t *text = rfs_extend(out, digits);

    for (; digits--; value /= 10)
        text[digits] = (uint8_t)('0' + value % 10);
}

void rfs_put_signed(GString *out, int64_t value)
{
    if (value < 0)
        rfs_put_text(out, "-");
    rfs_put_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

void rfs_put_quantity(GString *out, uint64_t count, const char *noun)
{
    rfs_put_decimal(out, count, 0);
    g_string_append_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

int rfs_compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *rfs_replace(const char *text, const char *old, const char *new)
{
    g_auto(GStrv) portions = g_strsplit(text, old, -1);
    return g_strjoinv(new, portions);
}

bool rfs_eat(const char **text, const char *prefix)
{
    size_t size = strlen(prefix);

    if (strncmp(*text, prefix, size) != 0)
        return false;
    *text += size;
    return true;
}

bool rfs_eat_digits(const char **text, uint64_t *value)
{
    char *end;

    if (!g_ascii_isdigit(**text))
        return false;
    errno = 0;
    *value = strtoull(*text, &end, 10);
    if (errno)
        return false;
    *text = end;
    return true;
}

bool rfs_eat_number(const char **text, uint64_t *value)
{
    return !(**text == '0' && g_ascii_isdigit((*text)[1])) && rfs_eat_digits(text, value);
}

char *rfs_decode_text(const char *content, size_t size, const char *path, GError **error)
{
    g_autofree char *narrow = NULL;

    if (g_str_has_prefix(content, "\xff\xfe") || g_str_has_prefix(content, "\xfe\xff"))
        content = narrow = g_convert(content, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL);
    if (!content || strlen(content) != size)
        return rfs_fail_null(error, RFS_ERROR_SOURCE, "%s is not text; save it as UTF-8", path);
    rfs_eat(&content, "\xef\xbb\xbf");
    return g_strdup(content);
}

char *rfs_read_text(const char *path, GError **error)
{
    g_autofree char *content = NULL;
    gsize size;

    return g_file_get_contents(path, &content, &size, error)
               ? rfs_decode_text(content, size, path, error)
               : NULL;
}

bool rfs_lines_next(RfsLines *lines, RfsBytes *line)
{
    while (*lines->rest) {
        const char *start = lines->rest, *end = start + strcspn(start, "\r\n");

        lines->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        lines->number++;
        while (start < end && g_ascii_isspace(*start))
            start++;
        while (start < end && g_ascii_isspace(end[-1]))
            end--;
        *line = rfs_bytes(start, (size_t)(end - start));
        if (line->size)
            return true;
    }
    return false;
}
