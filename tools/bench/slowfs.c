/* Remote storage for the benchmark: shows its working folder at a mountpoint, uncached, with 2 ms
 * added to every read. It cannot list. */
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <unistd.h>

#define DELAY_US 2000

static int root;

static const char *relative(const char *path)
{
    return path[1] ? path + 1 : ".";
}

static int on_getattr(const char *path, struct stat *status, struct fuse_file_info *info)
{
    return fstatat(root, relative(path), status, 0) == 0 ? 0 : -errno;
}

static int on_open(const char *path, struct fuse_file_info *info)
{
    int fd = openat(root, relative(path), O_RDONLY);

    info->fh = (uint64_t)fd;
    info->direct_io = 1;
    return fd < 0 ? -errno : 0;
}

static int on_read(const char *path, char *buffer, size_t size, off_t offset,
                   struct fuse_file_info *info)
{
    usleep(DELAY_US);
    ssize_t result = pread((int)info->fh, buffer, size, offset);
    return result < 0 ? -errno : (int)result;
}

static int on_release(const char *path, struct fuse_file_info *info)
{
    return close((int)info->fh);
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = {
        .getattr = on_getattr,
        .open = on_open,
        .read = on_read,
        .release = on_release,
    };

    root = open(".", O_PATH);
    return fuse_main(argc, argv, &operations, NULL);
}
