/* The lists of values that --set names. */
#pragma once

#include "base/digest.h"
#include "lists/text_form.h"
#include "schema/schema.h"

typedef struct {
    char *name, *path;
    char *text;
    RfsTextForm form;
    RfsDigest digest;
    _Atomic bool has_warned; /* of values that some part of the collection lacks */
} RfsValueSet;

/* Returns an array of RfsValueSet. `options` are NAME=FILE; the list ends with NULL, or is NULL. */
GPtrArray *rfs_value_sets_read(char *const *options, GError **error);

RfsValueSet *rfs_value_set_find(const GPtrArray *sets, const char *name);

/* The set as a table, whose `column` has the values for `key`: the one named as the key, or the
 * only one. It has a header if its first row is no value. */
RfsTextTable *rfs_value_set_table(const RfsValueSet *set, const RfsSchema *schema,
                                  const RfsKey *key, int *column, GError **error);
