#include "storage/downloads.h"

#include "base/files.h"
#include "storage/extents.h"

#include <sys/statvfs.h>
#include <unistd.h>

struct RfsDownloads {
    int fd;
    uint64_t capacity;

    GRWLock lock; /* held for reading during each transfer, so that its place is not given away */
    uint64_t end; /* of the last source; places go on counting as the ring turns */
};

RfsDownloads *rfs_downloads_new(const char *folder, uint64_t capacity)
{
    struct statvfs disk;

    if (g_mkdir_with_parents(folder, S_IRWXU) != 0 || statvfs(folder, &disk) != 0)
        return NULL;

    int fd = rfs_open_nameless(folder);
    if (fd < 0)
        return NULL;

    RfsDownloads *downloads = g_new(RfsDownloads, 1);
    *downloads = (RfsDownloads){fd, MIN(capacity, disk.f_bavail / 2 * disk.f_frsize)};
    g_rw_lock_init(&downloads->lock);
    return downloads;
}

void rfs_downloads_free(RfsDownloads *downloads)
{
    close(downloads->fd);
    g_rw_lock_clear(&downloads->lock);
    g_free(downloads);
}

void rfs_downloads_reserve(RfsDownloads *downloads, RfsSource *source)
{
    if (!source->size || source->size > downloads->capacity)
        return;
    g_rw_lock_writer_lock(&downloads->lock);
    source->downloads = downloads;
    source->kept_at = downloads->end;
    source->kept_size = 0;
    downloads->end += source->size;
    g_rw_lock_writer_unlock(&downloads->lock);
}

static bool transfer(const RfsSource *source, RfsExtent extent, bool is_write)
{
    RfsDownloads *downloads = source->downloads;

    g_rw_lock_reader_lock(&downloads->lock);
    bool ok = downloads->end - source->kept_at <= downloads->capacity;
    while (ok && extent.size) {
        uint64_t place = (source->kept_at + extent.offset) % downloads->capacity;
        size_t size = MIN(extent.size, downloads->capacity - place);

        ok = is_write ? rfs_write_at(downloads->fd, place, rfs_bytes(extent.target, size))
                      : rfs_read_at(downloads->fd, place, extent.target, size);
        extent = (RfsExtent){extent.offset + size, extent.size - size, extent.target + size};
    }
    g_rw_lock_reader_unlock(&downloads->lock);
    return ok;
}

void rfs_keep_download(RfsSource *source, uint64_t offset, RfsBytes bytes)
{
    if (source->downloads && offset == source->kept_size &&
        transfer(source, (RfsExtent){offset, bytes.size, (uint8_t *)bytes.data}, true))
        source->kept_size += bytes.size;
}

bool rfs_read_kept_download(RfsSource *source, const RfsExtent *extents, size_t count)
{
    if (!source->downloads || rfs_furthest_end(extents, count) > source->kept_size)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!transfer(source, extents[i], false))
            return false;
    return true;
}
