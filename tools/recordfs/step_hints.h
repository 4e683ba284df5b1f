/* What info says about steps. */
#pragma once

#include "collection/collection.h"

/* Says which features have steps and how many there are, or else suggests --steps if it can. */
RFS_MUST_USE bool print_steps(const RfsCollection *collection, bool *are_readable, GError **error);
