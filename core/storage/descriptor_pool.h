/* For storages: a turn at one source, with the file that was opened for it last time, if any. */
#pragma once

#include "storage/source.h"

typedef struct {
    RfsSource *source;
    int fd; /* or -1 */
    GList link;
} RfsDescriptor;

/* Waits if the pool's limit is reached, so a thread must not hold two. One source gets at most half
 * of the pool, so that others go on if it stalls. */
RfsDescriptor *rfs_descriptor_borrow(RfsSource *source, GError **error);
void rfs_descriptor_release(RfsDescriptor *descriptor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsDescriptor, rfs_descriptor_release)

void rfs_descriptor_close(RfsDescriptor *descriptor);

/* Those of a source that is about to be freed. */
void rfs_discard_descriptors(RfsSource *source);

/* rfs_path_access(), which is worked out once for a row of files in one folder. */
RfsPermission rfs_pool_path_access(RfsSourcePool *pool, const char *path);
