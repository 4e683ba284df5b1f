/* Users' text on its way in and out. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* UTF-8 with no NUL. */
bool rfs_is_text(RfsBytes bytes);

/* Appends `text` for a terminal: control characters and bytes that are not UTF-8
 * become \t, \n, \r or \xNN. */
void rfs_put_printable(GString *out, RfsBytes text);

/* Escapes a TSV field in the same way. It also doubles backslashes, so the text can be
 * recovered. */
void rfs_put_field(GString *out, const char *text);

/* Appends `value` in decimal, with leading zeros up to `width` digits. */
void rfs_put_decimal(GString *out, uint64_t value, unsigned width);
void rfs_put_signed(GString *out, int64_t value);

/* Appends "1 shard" or "2 shards". */
void rfs_put_quantity(GString *out, uint64_t count, const char *noun);

/* For g_ptr_array_sort(). */
int rfs_compare_texts(const void *a, const void *b);

/* A copy of `text` with each `old` replaced. */
char *rfs_replace(const char *text, const char *old, const char *new);

/* Each consumes the front of `*text`. If that does not match, it leaves `*text` unchanged. */
bool rfs_eat(const char **text, const char *prefix);
bool rfs_eat_digits(const char **text, uint64_t *value);
bool rfs_eat_number(const char **text, uint64_t *value); /* digits with no leading zero */

/* Reads a text file that a person wrote: UTF-8, or UTF-16 with a byte order mark. */
char *rfs_read_text(const char *path, GError **error);

/* Decodes such a file from memory. A NUL must follow its `size` bytes. */
char *rfs_decode_text(const char *content, size_t size, const char *path, GError **error);

/* Iterates over the lines of a text, with any line ending. It trims each line and skips blank ones.
 * Initialize `rest` to the text and `number` to 0. */
typedef struct {
    const char *rest;
    uint64_t number; /* of the line last given, from 1 */
} RfsLines;

bool rfs_lines_next(RfsLines *lines, RfsBytes *line);
