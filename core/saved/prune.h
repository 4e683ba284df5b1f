/* Removes saved files that have not been used lately, going by their access times. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

/* Updates the access time. Call it on each read, since the file system may be mounted with
 * noatime. */
void rfs_note_use(int fd, const struct stat *status);

typedef struct {
    uint64_t removed, bytes, kept;
} RfsPruned;

/* Only files that are named like saved files are removed. It stops at the first failure. */
RFS_MUST_USE bool rfs_prune(const char *folder, uint64_t days, RfsPruned *pruned, GError **error);
