/* JSON strings, appended to a buffer. */
#pragma once

#include "base/bytes.h"

/* Appends any bytes as a JSON string. Control characters and line separators are escaped. A byte
 * that is not UTF-8 becomes the four characters \xNN. */
void rfs_put_json_string(GString *out, RfsBytes text);

/* The same without the quotes. */
void rfs_put_json_characters(GString *out, RfsBytes text);

/* A string, or null for NULL. */
void rfs_put_json_text(GString *out, const char *text);
