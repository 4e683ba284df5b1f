/* Archives that a search leaves for the shards beside them. */
#pragma once

#include "discovery/findings.h"

/* Fails if the first members of such an archive are shards that its search has not found outside
 * it. Then it is no copy, and leaving it would lose records. */
RFS_MUST_USE bool rfs_check_unread_archives(const RfsDiscoveryRequest *request,
                                            const GPtrArray *findings, GError **error);
