/* One mount, from its options to its end. */
#pragma once

#include "tree/tree.h"

typedef struct RfsSession RfsSession;

/* Checks FUSE's own `options` and starts the primer, so call it while there is only one thread.
 * `mountpoint` is a real path, and borrowed. `name` is what `mount` and `df` will show. */
RfsSession *rfs_session_new(const char *mountpoint, const char *name, char *const *options,
                            GError **error);

/* From here on requests queue up, and SIGTERM, SIGINT and SIGHUP end the session. */
RFS_MUST_USE bool rfs_session_mount(RfsSession *session, RfsTree *tree, GError **error);

/* Serves until a signal or an unmount. */
RFS_MUST_USE bool rfs_session_run(RfsSession *session, GError **error);

/* Unmounts if need be. The tree must still exist. */
void rfs_session_free(RfsSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsSession, rfs_session_free)
