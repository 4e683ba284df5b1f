#include "saved/prune.h"

#include "base/files.h"
#include "saved/saved.h"

#include <time.h>
#include <unistd.h>

#define HOUR ((time_t)3600)

static time_t idle_time(const struct stat *status)
{
    return time(NULL) - MAX(status->st_atime, status->st_mtime);
}

void rfs_note_use(int fd, const struct stat *status)
{
    if (idle_time(status) > HOUR)
        futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
}

bool rfs_prune(const char *folder, uint64_t days, RfsPruned *pruned, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &cause);

    if (!entries)
        return cause->code == G_FILE_ERROR_NOENT || rfs_fail_with(error, &cause);
    rfs_sweep_temporaries(folder);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;

        if (!rfs_is_saved_file_name(name) || lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (idle_time(&status) < (time_t)days * 24 * HOUR) {
            pruned->kept++;
            continue;
        }
        if (unlink(path) != 0 && errno != ENOENT)
            return rfs_fail_system(error, RFS_ERROR_IO, "cannot remove %s", path);
        pruned->removed++;
        pruned->bytes += (uint64_t)status.st_size;
    }
    return true;
}
