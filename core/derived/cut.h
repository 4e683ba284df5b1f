/* Choosing how a collection is cut, and which features its steps get. */
#pragma once

#include "derived/cutter.h"

/* Fails with RFS_ERROR_PATH if the records have no steps. */
RfsCutter *rfs_cutter_new(const RfsCollection *episodes, RfsCut cut, GError **error);
void rfs_cutter_free(RfsCutter *cutter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsCutter, rfs_cutter_free)

/* The RfsKeyStats of the keys that steps would have, for a cut that gives none. */
GPtrArray *rfs_cutter_expected_keys(const RfsCutter *cutter);

/* The bounds of the steps of a declared collection; see key_bounds.h. `seen` is of `step_count`
 * sound steps. A key is left out if its form was only ever told by the records. */
RfsStats *rfs_cutter_bounds(const RfsCutter *cutter, const RfsStats *seen, uint64_t step_count);
