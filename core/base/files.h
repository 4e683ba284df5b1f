/* Local files other than shards. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <sys/stat.h>

/* A private file that gets its name only when it is whole. Clearing it before that removes it. */
typedef struct {
    char *path; /* NULL if there is no such file */
    int fd;
} RfsTemporary;

/* Each fails and sets errno. The first creates the folder if need be. */
bool rfs_temporary_create(RfsTemporary *temporary, const char *folder);
bool rfs_temporary_commit(RfsTemporary *temporary, const char *path);
void rfs_temporary_clear(RfsTemporary *temporary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsTemporary, rfs_temporary_clear)

/* Each transfers all the bytes, or fails and sets errno. */
bool rfs_write_at(int fd, uint64_t offset, RfsBytes bytes);
bool rfs_read_at(int fd, uint64_t offset, void *target, size_t size);

/* Reads a whole side file, which may be a pipe, and appends a NUL. Fails past RFS_MAX_SIDE_FILE. */
char *rfs_read_small_file(const char *path, size_t *size, GError **error);

/* A new file in `folder` that goes away when it is closed. On failure it returns -1 and sets errno.
 */
int rfs_open_nameless(const char *folder);

/* Removes the temporary files that killed processes left behind, once they are a day old. */
void rfs_sweep_temporaries(const char *folder);
