/* Which floats a picture shows as black and as white. */
#pragma once

#include "collection/collection.h"

/* Sets the shades of `picture`, which shows `key`: as the options say, or else to the first of the
 * usual ranges that holds the values of some records. It does nothing for a key of bytes. */
RFS_MUST_USE bool rfs_choose_shades(const RfsCollection *collection, const RfsKey *key,
                                    RfsPresenter *picture, GError **error);
