/* Views that are a table over a counted parent, which is built on first use. */
#pragma once

#include "view/view.h"

typedef struct RfsTabled RfsTabled;

typedef RfsBlock *(*RfsTableBuilder)(const RfsTabled *tabled, GError **error);

struct RfsTabled {
    RfsView view;
    RfsTableBuilder build;
    RfsKey *key;
};

/* Each returns a zeroed struct of `size` that starts with an RfsTabled. The table of the first is a
 * sealed bitmap, and that of the second is RfsBuckets with all the parent's positions. */
void *rfs_view_new_filter(RfsView *parent, RfsTableBuilder build, RfsKey *key, size_t size);
void *rfs_view_new_reordering(RfsView *parent, RfsTableBuilder build, RfsKey *key, size_t size);

/* For a view of another type, which starts with an RfsTabled and whose table is RfsBuckets. */
RfsBlock *rfs_tabled_buckets(RfsView *view, GError **error);
bool rfs_tabled_map_buckets(RfsView *view, uint64_t *positions, size_t count, GError **error);
