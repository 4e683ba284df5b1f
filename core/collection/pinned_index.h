/* Speeds up locating records that come in no order, as those of a shuffle do.
 *
 * Each such record is on another page of the index. Asking the cache for that page takes a lock and
 * a reference, which other cores want too. So an index that is small enough is pinned: one cached
 * table holds its pages, and looking into that writes nothing. Thread-safe. */
#pragma once

#include "collection/collection.h"

/* False if it would take too much of the memory. */
bool rfs_index_can_be_pinned(const RfsCollection *collection);

/* NULL if it cannot be. Pages are pinned as they are first used. */
RfsBlock *rfs_pinned_index(const RfsCollection *collection);

/* Moves a cursor to a record that will be located soon, so that the processor can fetch its row
 * meanwhile. `pinned` may be NULL; if not, it must outlive the cursor. */
void rfs_collection_prefetch(const RfsCollection *collection, RfsBlock *pinned, uint64_t number,
                             RfsCursor *cursor);
