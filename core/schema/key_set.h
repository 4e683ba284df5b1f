/* The features that a view has left after `keep` and `drop`. Equal sets are one object, which lasts
 * as long as the schema, so that what is saved for one serves all views that have it. */
#pragma once

#include "schema/schema.h"

typedef struct {
    RfsBytes identity;
    const RfsSchema *schema;
    unsigned number; /* from 1 to RFS_MAX_KEY_SETS */
    size_t count;    /* of its keys */
    bool has_sequences;
    bool keeps_the_rest; /* it came of dropping alone, so what is no feature stays */
    uint8_t bits[];      /* one for each key */
} RfsKeySet;

/* What is left of `before`, which may be NULL for all, if `keys` are kept or else dropped.
 * They must be in it. Thread-safe. */
const RfsKeySet *rfs_key_set_narrow(RfsSchema *schema, const RfsKeySet *before,
                                    const GPtrArray *keys, bool are_kept, GError **error);

/* A NULL set has every key, and no set has a NULL key. */
static inline bool rfs_key_set_has(const RfsKeySet *set, const RfsKey *key)
{
    return key &&
           (!set || set->bits[(key - set->schema->keys) / 8] >> (key - set->schema->keys) % 8 & 1);
}

RfsFeatureFilter rfs_key_set_filter(const RfsKeySet *set);
