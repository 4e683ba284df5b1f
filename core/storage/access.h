/* Who besides its owner may read a file. What we write from a source must be no more readable. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

#define RFS_EVERYBODY (S_IRGRP | S_IROTH)

typedef struct {
    mode_t readers; /* S_IRGRP and S_IROTH, where they really grant reading */
    gid_t group;
} RfsPermission;

/* Lets in only those whom both do. */
RfsPermission rfs_access_meet(RfsPermission a, RfsPermission b);

/* By a file's own mode. */
RfsPermission rfs_file_access(const char *path, const struct stat *status);

/* Who can get to a file through the folders that it really lies in. */
RfsPermission rfs_path_access(const char *path);

/* For a private file of ours. It stays private unless it can be given the group, or everybody may
 * read. `umask` takes away from that. */
void rfs_grant_access(int fd, RfsPermission access, mode_t umask);

/* For a file that was written earlier: takes away what it grants beyond `access`, if it is ours. */
void rfs_restrict_access(int fd, RfsPermission access);
