#pragma once

#include "schema/schema.h"

/* Gives keys the types and purposes in each features.json beside the shards. What cannot be
 * understood or fits no record costs a warning. It fails if two files disagree. */
RFS_MUST_USE bool rfs_apply_declared_types(RfsSchema *schema, const GPtrArray *shards,
                                           RfsNotes *notes, GError **error);
