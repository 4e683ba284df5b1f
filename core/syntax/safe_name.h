/* Users' text as a file name that is safe in any shell, glob, archive or tool. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Leaves room for what goes around a key in where-KEY-OP-VALUE. */
#define RFS_SAFE_NAME_MAX 128

typedef struct {
    RfsBytes text;
    bool is_second;     /* tells two equal texts apart */
    bool keeps_letters; /* of any script, and not only those of ASCII */
    char *name;         /* the result, which the caller frees */
} RfsNaming;

/* Gives each text a distinct name of at most `most` bytes. '/' becomes '.', and any other byte
 * outside letters, digits, '_', '.' and '-' becomes '_'. A name that would be empty, hidden or too
 * long is cut, and ends in '~' and a hash of its text. Names that collide get a hash too, except
 * one that equals its text. With `fold_case`, names collide if they differ only in case. */
void rfs_make_safe_names(RfsNaming *namings, size_t count, size_t most, bool fold_case);

char *rfs_safe_name(RfsBytes text);

/* Escapes any bytes reversibly, as in ~2F for a slash. It escapes slashes, tildes, a leading dot,
 * control characters and bytes that are not UTF-8. It stops at a whole character before `out` would
 * pass `most` bytes. Returns whether all of `text` fit. */
bool rfs_put_spelled(GString *out, RfsBytes text, size_t most);

/* Undoes those escapes in place. It accepts an escape for any byte. */
RFS_MUST_USE bool rfs_unspell(char *text, RfsBytes *bytes, GError **error);
