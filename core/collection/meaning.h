/* What a collection's records mean. */
#pragma once

#include "collection/collection.h"

/* Works out the schema with its types and roles, the classes and the boxes. */
RFS_MUST_USE bool rfs_find_meaning(RfsCollection *collection, GError **error);

/* Only the schema's keys, for a collection that is about to be joined. */
RFS_MUST_USE bool rfs_find_keys(RfsCollection *collection, GError **error);

/* Appends all that types, sound and boxes add to the content of files. That is nothing for a
 * collection without them. */
void rfs_put_meaning(GString *out, const RfsCollection *collection);
