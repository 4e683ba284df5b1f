/* The JSON that people write, as a table. */
#pragma once

#include "lists/text_table.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A list or an object, in which no key comes twice. */
json_t *rfs_parse_json(const char *text, GError **error);

/* A string as it is, NULL for null or nothing, and any other value as JSON. The caller frees it. */
char *rfs_json_cell(const json_t *value);

/* Reads a list of values, of rows or of objects, or an object with a list for each column. */
RfsTextTable *rfs_text_table_of_json(json_t *json, GError **error);
