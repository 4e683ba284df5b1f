#include "syntax/safe_name.h"

#include "base/digest.h"

#include <inttypes.h>

#define HASH_DIGITS 12

/* The size of the letter, digit or accent of any script that is at `at`, or 0. An accent counts
 * only after one of those, since emoji have such marks too. */
static size_t letter_size(RfsBytes text, size_t at, bool follows_letter)
{
    const char *next = (const char *)text.data + at;
    gunichar character = g_utf8_get_char_validated(next, (gssize)(text.size - at));
    bool is_letter =
        g_unichar_validate(character) &&
        (g_unichar_isalnum(character) || (follows_letter && g_unichar_ismark(character)));

    return is_letter ? (size_t)(g_utf8_next_char(next) - next) : 0;
}

/* It ends soon past `most`, which is enough to show that it is too long. */
static char *replace_unsafe(const RfsNaming *naming, size_t most)
{
    RfsBytes text = naming->text;
    GString *name = g_string_new(NULL);

    for (size_t at = 0, kept = 0; at < MIN(text.size, most + 1); at += MAX(kept, 1)) {
        char byte = (char)text.data[at];
        bool is_safe = g_ascii_isalnum(byte) || byte == '.' || byte == '-';

        kept = naming->keeps_letters ? letter_size(text, at, kept) : 0;
        if (kept)
            rfs_put(name, rfs_bytes(text.data + at, kept));
        else
            g_string_append_c(name, (char)(is_safe ? byte : byte == '/' ? '.' : '_'));
    }
    return g_string_free(name, false);
}

static void add_hash(RfsNaming *naming, size_t most)
{
    g_autofree char *plain = naming->name;
    uint64_t hash = (rfs_load64(rfs_digest(naming->text).bytes) >> 16) ^ naming->is_second;
    const char *end;

    if (*plain == '.')
        *plain = '_';
    g_utf8_validate_len(plain, MIN(strlen(plain), most - HASH_DIGITS - 1), &end);
    naming->name = g_strdup_printf("%.*s~%0*" PRIx64, (int)(end - plain), plain, HASH_DIGITS, hash);
}

static char *compared_form(const char *name, bool fold_case)
{
    return fold_case ? g_ascii_strdown(name, -1) : g_strdup(name);
}

void rfs_make_safe_names(RfsNaming *namings, size_t count, size_t most, bool fold_case)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < count; i++) {
        namings[i].name = replace_unsafe(&namings[i], most);
        if (!g_hash_table_add(seen, compared_form(namings[i].name, fold_case)))
            g_hash_table_add(shared, compared_form(namings[i].name, fold_case));
    }
    for (size_t i = 0; i < count; i++) {
        RfsNaming *naming = &namings[i];
        g_autofree char *form = compared_form(naming->name, fold_case);
        bool is_exact =
            !naming->is_second && rfs_bytes_equal(naming->text, rfs_bytes_of_text(form));

        if (!*form || *form == '.' || strlen(form) > most ||
            (!is_exact && g_hash_table_contains(shared, form)))
            add_hash(naming, most);
    }
}

char *rfs_safe_name(RfsBytes text)
{
    RfsNaming naming = {.text = text};

    rfs_make_safe_names(&naming, 1, RFS_SAFE_NAME_MAX, false);
    return naming.name;
}

bool rfs_put_spelled(GString *out, RfsBytes text, size_t most)
{
    for (size_t at = 0, size; at < text.size; at += size) {
        const char *next = (const char *)text.data + at;
        gunichar character = g_utf8_get_char_validated(next, (gssize)(text.size - at));
        bool is_plain = g_unichar_validate(character) && !g_unichar_iscntrl(character) &&
                        *next != '/' && *next != '~' && (at || *next != '.');

        size = is_plain ? (size_t)(g_utf8_next_char(next) - next) : 1;
        if (out->len + (is_plain ? size : 3) > most)
            return false;
        if (is_plain)
            rfs_put(out, rfs_bytes(next, size));
        else
            g_string_append_printf(out, "~%02X", text.data[at]);
    }
    return true;
}

bool rfs_unspell(char *text, RfsBytes *bytes, GError **error)
{
    *bytes = rfs_bytes(text, 0);
    for (const char *at = text; *at; at += *at == '~' ? 3 : 1)
        if (*at == '~' && (!g_ascii_isxdigit(at[1]) || !g_ascii_isxdigit(at[2])))
            return rfs_fail(error, RFS_ERROR_PATH, "in '%s', ~ must be followed by two hex digits",
                            text);
    for (const char *at = text; *at;) {
        char byte = *at++;
        if (byte == '~') {
            byte = (char)(g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]));
            at += 2;
        }
        text[bytes->size++] = byte;
    }
    return true;
}
