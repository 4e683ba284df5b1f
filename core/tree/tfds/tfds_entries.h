/* The entries of features.json for keys that the source's own file does not describe. */
#pragma once

#include "lists/json_table.h"
#include "view/view.h"

/* Sets `*entry`, or leaves it NULL if no record of the counted view has the key. The key is a
 * ClassLabel if `class_count` is not 0. It fails for a key that TFDS cannot express. */
RFS_MUST_USE bool rfs_tfds_entry(RfsView *view, RfsKey *key, uint64_t class_count, json_t **entry,
                                 GError **error);

/* `class_name` is below TFDS's module of features. It takes over `body`. */
json_t *rfs_tfds_node(const char *class_name, const char *field, json_t *body);

/* Protobuf's JSON has integers as strings. */
json_t *rfs_tfds_integer(int64_t number);

/* Sets an error that names the key and the way around it, and returns false. */
bool rfs_tfds_refuse(const RfsKey *key, const char *reason, GError **error);
