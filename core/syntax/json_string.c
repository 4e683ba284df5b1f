#include "syntax/json_string.h"

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

/* Appends the character at the front of `text` and returns its size. */
static size_t put_special(GString *out, RfsBytes text)
{
    static const char named[] = "\"\\\n\r\t", names[] = "\"\\nrt";
    const char *next = (const char *)text.data, *name = memchr(named, *next, sizeof named - 1);
    gunichar character = *next ? g_utf8_get_char_validated(next, (gssize)text.size) : 0;

    if (!g_unichar_validate(character)) {
        g_string_append_printf(out, "\\\\x%02x", *text.data);
        return 1;
    }
    size_t size = (size_t)(g_utf8_next_char(next) - next);
    if (name)
        rfs_put(out, rfs_bytes((char[]){'\\', names[name - named]}, 2));
    else if (character < 0xa0 || character == 0x2028 || character == 0x2029)
        g_string_append_printf(out, "\\u%04x", character);
    else
        rfs_put(out, rfs_bytes(next, size));
    return size;
}

void rfs_put_json_characters(GString *out, RfsBytes text)
{
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        while (at < text.size && is_plain(text.data[at]))
            at++;
        rfs_put(out, rfs_bytes(text.data + start, at - start));
        if (at < text.size)
            at += put_special(out, rfs_bytes(text.data + at, text.size - at));
    }
}

void rfs_put_json_string(GString *out, RfsBytes text)
{
    rfs_put_text(out, "\"");
    rfs_put_json_characters(out, text);
    rfs_put_text(out, "\"");
}

void rfs_put_json_text(GString *out, const char *text)
{
    if (text)
        rfs_put_json_string(out, rfs_bytes_of_text(text));
    else
        rfs_put_text(out, "null");
}
