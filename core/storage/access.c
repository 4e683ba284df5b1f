#include "storage/access.h"

#include <stdbool.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A mode that lets in all but one group is too odd to carry over. */
static RfsPermission access_of(mode_t readers, gid_t group)
{
    return (RfsPermission){readers == S_IROTH ? 0 : readers, group};
}

RfsPermission rfs_access_meet(RfsPermission a, RfsPermission b)
{
    if (b.readers == RFS_EVERYBODY)
        return a;
    if (a.readers == RFS_EVERYBODY)
        return (RfsPermission){b.readers, b.readers ? b.group : a.group};
    return (RfsPermission){a.group == b.group ? a.readers & b.readers : 0, a.group};
}

/* An access list can deny people whom the mode seems to let in. */
static bool has_access_list(const char *path)
{
    return getxattr(path, "system.posix_acl_access", NULL, 0) > 0;
}

RfsPermission rfs_file_access(const char *path, const struct stat *status)
{
    return access_of(has_access_list(path) ? 0 : status->st_mode & RFS_EVERYBODY, status->st_gid);
}

static RfsPermission folder_access(const char *folder)
{
    struct stat status;

    if (stat(folder, &status) != 0 || has_access_list(folder))
        return (RfsPermission){0};
    return access_of((status.st_mode & (S_IXGRP | S_IXOTH)) << 2, status.st_gid);
}

RfsPermission rfs_path_access(const char *path)
{
    g_autofree char *folder = realpath(path, NULL);
    RfsPermission access = {folder ? RFS_EVERYBODY : 0};

    for (char *slash; access.readers && (slash = strrchr(folder, '/')) > folder;) {
        *slash = '\0';
        access = rfs_access_meet(access, folder_access(folder));
    }
    return access;
}

void rfs_grant_access(int fd, RfsPermission access, mode_t umask)
{
    if (access.readers == RFS_EVERYBODY ||
        (access.readers == S_IRGRP && fchown(fd, (uid_t)-1, access.group) == 0))
        fchmod(fd, S_IRUSR | S_IWUSR | (access.readers & ~umask));
}

void rfs_restrict_access(int fd, RfsPermission access)
{
    struct stat status;

    if (access.readers == RFS_EVERYBODY || fstat(fd, &status) != 0)
        return;

    mode_t excess =
        status.st_mode & RFS_EVERYBODY & ~(status.st_gid == access.group ? access.readers : 0);
    if (excess)
        fchmod(fd, status.st_mode & ACCESSPERMS & ~excess);
}
