#include "base/files.h"

#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define TEMPORARY_PREFIX ".unfinished-"
#define TEMPORARY_NAME TEMPORARY_PREFIX "XXXXXX"
#define ABANDONED_AFTER_SECONDS 86400

bool rfs_temporary_create(RfsTemporary *temporary, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, TEMPORARY_NAME, NULL);

    if (g_mkdir_with_parents(folder, S_IRWXU) != 0)
        return false;
    temporary->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    temporary->path = temporary->fd < 0 ? NULL : g_steal_pointer(&path);
    return temporary->path;
}

bool rfs_temporary_commit(RfsTemporary *temporary, const char *path)
{
    int fd = temporary->fd;

    temporary->fd = -1;
    if (close(fd) != 0 || rename(temporary->path, path) != 0)
        return false;
    g_clear_pointer(&temporary->path, g_free);
    return true;
}

void rfs_temporary_clear(RfsTemporary *temporary)
{
    if (!temporary->path)
        return;
    if (temporary->fd >= 0)
        close(temporary->fd);
    unlink(temporary->path);
    g_clear_pointer(&temporary->path, g_free);
}

bool rfs_write_at(int fd, uint64_t offset, RfsBytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t result = TEMP_FAILURE_RETRY(
            pwrite(fd, bytes.data + done, bytes.size - done, (off_t)(offset + done)));
        if (result < 0)
            return false;
        done += (size_t)result;
    }
    return true;
}

bool rfs_read_at(int fd, uint64_t offset, void *target, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t result = TEMP_FAILURE_RETRY(
            pread(fd, (char *)target + done, size - done, (off_t)(offset + done)));
        if (result == 0)
            errno = ENODATA;
        if (result <= 0)
            return false;
        done += (size_t)result;
    }
    return true;
}

char *rfs_read_small_file(const char *path, size_t *size, GError **error)
{
    g_autofree char *content = g_malloc(RFS_MAX_SIDE_FILE + 1);
    FILE *file = fopen(path, "re");

    *size = file ? fread(content, 1, RFS_MAX_SIDE_FILE + 1, file) : 0;
    bool ok = (file && !ferror(file)) ||
              rfs_fail_system(error, errno == EIO ? RFS_ERROR_IO : RFS_ERROR_SOURCE,
                              "cannot read %s", path);
    if (file)
        fclose(file);
    if (!ok)
        return NULL;
    if (*size > RFS_MAX_SIDE_FILE)
        return rfs_fail_null(error, RFS_ERROR_LIMIT, "%s is past the limit of 16 MiB", path);
    content[*size] = '\0';
    return g_realloc(g_steal_pointer(&content), *size + 1);
}

int rfs_open_nameless(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, TEMPORARY_NAME, NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);

    if (fd >= 0)
        unlink(path);
    return fd;
}

void rfs_sweep_temporaries(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, TEMPORARY_PREFIX))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (lstat(path, &status) == 0 && time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS)
            unlink(path);
    }
}
