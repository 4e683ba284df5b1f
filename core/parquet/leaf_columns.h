/* How features become Parquet's leaf columns.
 *
 * A key is one leaf. But a key of several kinds is a struct with a leaf for each, and the image is
 * Hugging Face's struct of its bytes and a path that is always null. */
#pragma once

#include "present/segments.h"
#include "view/view.h"

typedef struct {
    const RfsKey *key;
    RfsKind kind;   /* RFS_KIND_NONE for the path */
    uint8_t depth;  /* 0 for a scalar, 1 for a list, 2 for a list of lists */
    bool is_member; /* of a struct */
    bool is_text;
    bool is_light; /* in the file at hand; see plan.h */
} RfsLeaf;

/* Returns how many there are. */
unsigned rfs_leaves_of_key(const RfsSchema *schema, const RfsKey *key,
                           RfsLeaf leaves[RFS_KIND_COUNT]);

bool rfs_key_is_image_column(const RfsSchema *schema, const RfsKey *key);

/* Whether all of a key's bytes values are known to be text. */
bool rfs_key_is_text(const RfsSchema *schema, const RfsKey *key);

/* Appends a feature's values for a leaf, in Parquet's plain encoding. With `segments`, whose text
 * `out` must then be, long ones are spliced. */
void rfs_put_leaf_values(GString *out, RfsSegments *segments, const RfsLeaf *leaf,
                         const RfsExample *example, const RfsFeature *feature);

/* The size of that. */
uint64_t rfs_leaf_values_size(const RfsLeaf *leaf, const RfsExample *example,
                              const RfsFeature *feature);
