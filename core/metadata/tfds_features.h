/* The features.json of TensorFlow Datasets, in today's form and in the older ones. */
#pragma once

#include "discovery/beside.h"
#include "schema/schema.h"

/* What a file says of one key. */
typedef struct {
    bool has_type;
    RfsType type;
    RfsPurpose purpose;
    bool is_sequence; /* then it says only that this key and all below it are in one */
} RfsDeclaration;

/* Is told of each key that the records may have. What it is given lasts only for the call. */
typedef void (*RfsDeclare)(void *data, const char *key, const RfsDeclaration *declaration);

/* Features of kinds that it does not know are passed over. `declare` may be NULL. */
RFS_MUST_USE bool rfs_tfds_parse_features(const json_t *root, RfsDeclare declare, void *data,
                                          GError **error);

/* The bounds of all keys that the records have; see key_bounds.h. NULL unless it can tell them. */
RfsStats *rfs_tfds_bounds(const json_t *root);

/* A feature's body may be there as its text. Returns a new reference, or NULL for no JSON. */
json_t *rfs_tfds_body(json_t *content);
