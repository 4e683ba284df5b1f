/* The types that the user gives. */
#pragma once

#include "schema/schema.h"

/* The origin of such a type. */
#define RFS_TYPE_OPTION "--type"

/* Each of `options` is KEY=TYPE. An option that names a key goes before a glob that matches it. It
 * reads records until each type has fitted one, and fails if one fits none. `schema` may be NULL.
 */
RFS_MUST_USE bool rfs_apply_type_options(RfsSchema *schema, const GPtrArray *shards,
                                         char *const *options, GError **error);

/* Only their syntax, so that a typo does not wait for the indexing. */
RFS_MUST_USE bool rfs_check_type_options(char *const *options, GError **error);
