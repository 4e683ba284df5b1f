/* The --type options that info suggests. Each is a guess, and is never applied. */
#pragma once

#include "collection/collection.h"

/* One for each of the first `count` keys, or NULL unless its bytes look like a tensor and have no
 * type. */
GPtrArray *find_type_hints(const RfsCollection *collection, size_t count, GError **error);
