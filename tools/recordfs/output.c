#include "output.h"

#include "base/portable.h"
#include "copy.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool is_a_shard(const RfsCollection *collection, const struct stat *target)
{
    for (size_t i = 0; i < collection->shards->len; i++) {
        const RfsSource *source = rfs_source_outermost(rfs_collection_shard(collection, i)->source);
        struct stat status;
        bool is_another = source->object || (source->inode && source->inode != target->st_ino);

        if (!is_another && stat(source->path, &status) == 0 && status.st_dev == target->st_dev &&
            status.st_ino == target->st_ino)
            return true;
    }
    return false;
}

bool output_check(const Output *output, GError **error)
{
    const char *path = output->path;
    struct stat status;

    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return rfs_fail(error, RFS_ERROR_IO,
                        "%s exists and is not a file; recordfs cat writes to pipes and devices",
                        path);
    if (!output->may_replace)
        return rfs_fail(error, RFS_ERROR_IO, "%s exists; --force replaces it", path);
    return stat(path, &status) != 0 || !is_a_shard(output->tree->collection, &status) ||
           rfs_fail(error, RFS_ERROR_IO, "%s is a source, and sources are never written", path);
}

/* No more may read it than may read the source, or the file that it replaces. */
static void share(int fd, const Output *output)
{
    const RfsCollection *collection = output->tree->collection;
    RfsPermission access = collection->all_sources.access;
    struct stat status;

    if (output->may_replace && stat(output->path, &status) == 0)
        access = rfs_access_meet(access, rfs_file_access(output->path, &status));
    rfs_grant_access(fd, access, collection->context->options.umask);
}

bool output_write(Output *output, const RfsFile *file, bool is_named, RfsProgress *progress,
                  GError **error)
{
    const char *path = output->path;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *temporary = g_build_filename(folder, ".recordfs-export-XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);

    if (fd < 0)
        return rfs_fail_system(error, RFS_ERROR_IO, "cannot create %s", path);
    output->temporary = g_steal_pointer(&temporary);
    output->is_named = is_named;
    share(fd, output);

    bool ok = copy_file(file, fd, path, is_named && g_str_has_suffix(path, ".gz"), progress, error);
    bool is_stored = !ok || !is_named || fsync(fd) == 0;
    if ((close(fd) != 0 || !is_stored) && ok)
        return rfs_fail_system(error, RFS_ERROR_IO, "cannot write %s", path);
    return ok;
}

/* Not every file system can sync a folder, so this is no more than a try. */
static void sync_name(const char *path)
{
    g_autofree char *name = g_path_get_dirname(path);
    int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

bool output_publish(Output *output, GError **error)
{
    if (renameat2(AT_FDCWD, output->temporary, AT_FDCWD, output->path,
                  output->may_replace ? 0 : RENAME_NOREPLACE) != 0) {
        /* NFS cannot refuse to replace, so there a second look has to do. */
        bool is_unsupported = errno == EINVAL || errno == ENOSYS;
        if (!output_check(output, error))
            return false;
        if (!is_unsupported || rename(output->temporary, output->path) != 0)
            return rfs_fail_system(error, RFS_ERROR_IO, "cannot create %s", output->path);
    }
    g_clear_pointer(&output->temporary, g_free);
    if (output->is_named)
        sync_name(output->path);
    return true;
}

void output_clear(Output *output)
{
    if (output->temporary)
        unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->path);
}
