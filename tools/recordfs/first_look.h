/* What `info` prints. Long lists are cut short. */
#pragma once

#include "collection/collection.h"

/* It also tells whether steps/ can be read. */
RFS_MUST_USE bool print_first_look(const RfsCollection *collection, bool *has_steps,
                                   GError **error);
