/* What only a look at every record tells of a label. The results are saved. Thread-safe. */
#pragma once

#include "collection/collection.h"

typedef enum {
    RFS_HOTNESS_ONE,     /* lists of one length, each with zeros and at most one 1 */
    RFS_HOTNESS_SEVERAL, /* the same, but some list has several ones */
    RFS_HOTNESS_NONE,    /* any other values */
} RfsHotness;

RFS_MUST_USE bool rfs_find_hotness(const RfsCollection *collection, const RfsKey *key,
                                   RfsHotness *hotness, GError **error);

/* `labels` has the other values of the integer label in `shards`. This adds the negative ones,
 * unless they mean that a record has no label. `is_of_tfds` says that -1 does so in any case. */
RFS_MUST_USE bool rfs_add_negative_labels(const RfsCollection *collection, const GPtrArray *shards,
                                          bool is_of_tfds, RfsLabelSet *labels, GError **error);

/* Sets `*description` to "has ..." if a shard has a label that is no class, and that does not stand
 * for none. */
RFS_MUST_USE bool rfs_find_strange_label(const RfsCollection *collection, RfsShard *shard,
                                         char **description, GError **error);
