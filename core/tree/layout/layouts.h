#pragma once

#include "tree/folder.h"

/* view.c: a view's own folder. */
extern const RfsLayout rfs_layout_view;

/* numbered.c: files of `batch_size` records each in the folder's encoding, and the groups of a
 * view. */
extern const RfsLayout rfs_layout_batches, rfs_layout_json, rfs_layout_groups;

/* values.c: the files of the folder's key. A class is one bucket of a view sorted by class. */
extern const RfsLayout rfs_layout_values, rfs_layout_images, rfs_layout_class;

/* named.c: an entry for each key, class, or view given as an option. */
extern const RfsLayout rfs_layout_features, rfs_layout_arrays, rfs_layout_classes,
    rfs_layout_named_views;
bool rfs_has_arrays(const RfsCollection *collection);
