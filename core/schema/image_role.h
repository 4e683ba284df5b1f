/* Which feature is the image, and how it is shown. */
#pragma once

#include "schema/schema.h"

/* Whether --image may name it. */
bool rfs_key_can_be_image(const RfsKey *key);

/* Whether it evidently holds one image a record, encoded or as uint8 pixels. */
bool rfs_key_holds_pictures(const RfsKey *key);

/* How its raw pixels are shown, or NULL if it has none. */
const RfsPresenter *rfs_key_picture(const RfsKey *key);

/* Whether its name says that its pixels are classes rather than colours. */
bool rfs_key_is_named_as_mask(const RfsKey *key);

/* Chooses the image unless an option has, and sets `picture` if it is raw. If there is none, it
 * sets `why_no_image`. */
void rfs_settle_image(RfsSchema *schema, RfsNotes *notes);

/* Whether any key could become the image. */
bool rfs_may_have_image(const RfsSchema *schema);

/* Returns a copy of `picture` that lasts as long as the key. The first one stays. Thread-safe. */
const RfsPresenter *rfs_key_keep_picture(RfsKey *key, const RfsPresenter *picture);
