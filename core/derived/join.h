/* --join: a derived collection whose records have the columns of a table as features. */
#pragma once

#include "collection/collection.h"

/* rfs_collection_open(), and then each join of the options in turn. The result owns the collections
 * below it, and has their notes. */
RfsCollection *rfs_open_and_join(const RfsOptions *options, char *const *sources, GError **error);
