/* Locating the records of a shuffle or a sort, when the index does not fit in memory.
 *
 * Each such record is on another page of the index, which would be loaded for that one row. So the
 * rows of a long *stretch* of the view are gathered in one pass over the index, in storage order.
 * Short cells of one column come with them. Thread-safe. */
#pragma once

#include "view/view.h"

/* The stretch that has `position`, whose next `count` records are about to be located. NULL if it
 * does not pay yet, or if gathering fails. `column` may be NULL. */
RfsBlock *rfs_gathered_stretch(RfsView *view, RfsColumn *column, uint64_t position, uint64_t count);

/* False unless `stretch`, which may be NULL, has that position. It hands the record's cell to
 * `cells`, if that was gathered. */
bool rfs_stretch_locate(const RfsBlock *stretch, uint64_t position, RfsRecord *record,
                        RfsColumnCursor *cells);
