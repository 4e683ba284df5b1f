/* Files in the file system. */
#include "base/cancel.h"
#include "base/crc.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/portable.h"
#include "storage/descriptor_pool.h"
#include "storage/extents.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/vfs.h>
#include <unistd.h>

#define ADVICE_SIZE (128 * RFS_KIB)
#define LONGEST_LOCK_PAUSE_US 100000
#define LONGEST_APPEND (100 * G_TIME_SPAN_MILLISECOND)

/* So many requests can sieve at once within the memory cap. */
#define SIEVES_IN_MEMORY 64

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static bool has_lasting_inodes(const char *path)
{
    static const uint32_t passing[] = {FUSE_SUPER_MAGIC, MSDOS_SUPER_MAGIC, EXFAT_SUPER_MAGIC,
                                       CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,  V9FS_MAGIC};
    struct statfs storage;
    bool is_lasting = statfs(path, &storage) == 0;

    for (size_t i = 0; is_lasting && i < G_N_ELEMENTS(passing); i++)
        is_lasting = (uint32_t)storage.f_type != passing[i];
    return is_lasting;
}

static bool fail_changed(const RfsSource *source, GError **error)
{
    return rfs_fail(error, RFS_ERROR_IO, "%s has changed since it was opened", source->path);
}

static bool has_same_ends(const RfsDescriptor *descriptor)
{
    const RfsSource *source = descriptor->source;
    size_t head = MIN(source->size, RFS_END_SIZE), tail = MIN(source->size - head, RFS_END_SIZE);
    uint8_t ends[2 * RFS_END_SIZE];

    return !source->ends_crc ||
           (rfs_read_at(descriptor->fd, 0, ends, head) &&
            rfs_read_at(descriptor->fd, source->size - tail, ends + head, tail) &&
            rfs_crc(0, rfs_bytes(ends, head + tail)) == source->ends_crc);
}

/* A write sets a file's times first and its size last. So when only the times are new, an append
 * may be under way, and the file gets a moment to show it. */
static bool check_unchanged(const RfsDescriptor *descriptor, bool with_ctime, GError **error)
{
    RfsSource *source = descriptor->source;
    struct stat status;

    for (int64_t deadline = 0;; g_usleep(G_TIME_SPAN_MILLISECOND)) {
        if (fstat(descriptor->fd, &status) != 0)
            return rfs_fail_system(error, RFS_ERROR_IO, "%s", source->path);
        if ((uint64_t)status.st_size != source->size)
            break;
        if (nanoseconds(status.st_mtim) == source->mtime &&
            (!with_ctime || nanoseconds(status.st_ctim) == source->ctime))
            return true;
        if (!deadline)
            deadline = MIN(nanoseconds(status.st_ctim) / 1000, g_get_real_time()) + LONGEST_APPEND;
        if (g_get_real_time() > deadline)
            break;
    }
    if ((uint64_t)status.st_size <= source->size || !has_same_ends(descriptor))
        return fail_changed(source, error);
    source->has_grown = true;
    return true;
}

static bool open_file(RfsDescriptor *descriptor, GError **error)
{
    const RfsSource *source = descriptor->source;

    /* Without O_NONBLOCK, a FIFO put in the shard's place would hang us. */
    descriptor->fd = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor->fd < 0)
        return rfs_fail_system(error, RFS_ERROR_IO, "%s", source->path);
    rfs_count(source->context, RFS_COUNTER_OPEN_FILES, 1);
    return check_unchanged(descriptor, false, error);
}

static RfsDescriptor *borrow_open(RfsSource *source, GError **error)
{
    g_autoptr(RfsDescriptor) descriptor = rfs_descriptor_borrow(source, error);

    if (!descriptor || descriptor->fd >= 0 || open_file(descriptor, error))
        return g_steal_pointer(&descriptor);
    rfs_descriptor_close(descriptor);
    return NULL;
}

/* With the `lock` option it also waits for a shared lock on the range, which belongs to the
 * descriptor, so no other request can release it. It polls, since a thread waiting in the kernel
 * could not be called off, and gives the descriptor back meanwhile. */
static RfsDescriptor *acquire(RfsSource *source, uint64_t offset, uint64_t size, GError **error)
{
    struct flock range = {.l_type = F_RDLCK, .l_start = (off_t)offset, .l_len = (off_t)size};

    for (gulong pause = 1000;; pause = MIN(2 * pause, LONGEST_LOCK_PAUSE_US)) {
        g_autoptr(RfsDescriptor) descriptor = borrow_open(source, error);

        if (!descriptor || !source->context->options.lock || !size ||
            fcntl(descriptor->fd, F_OFD_SETLK, &range) == 0)
            return g_steal_pointer(&descriptor);
        if (errno != EAGAIN && errno != EACCES && errno != EINTR) {
            rfs_set_system_error(error, RFS_ERROR_IO, "cannot lock %s", source->path);
            return NULL;
        }
        g_clear_pointer(&descriptor, rfs_descriptor_release);
        if (!rfs_keep_waiting(error))
            return NULL;
        g_usleep(pause);
    }
}

/* Fills all of `portions`, which it may modify. */
static bool read_portions(RfsDescriptor *descriptor, struct iovec *portions, int count,
                          uint64_t offset, GError **error)
{
    RfsSource *source = descriptor->source;
    RfsContext *context = source->context;

    for (size_t done = 0;; offset += done) {
        for (; count && done >= portions->iov_len; count--)
            done -= portions++->iov_len;
        if (!count)
            break;
        portions->iov_base = (uint8_t *)portions->iov_base + done;
        portions->iov_len -= done;

        ssize_t result = TEMP_FAILURE_RETRY(
            context->options.preadv(descriptor->fd, portions, count, (off_t)offset));
        if (result < 0)
            return rfs_fail_system(error, RFS_ERROR_IO, "cannot read %s", source->path);
        if (result == 0)
            return fail_changed(source, error);
        rfs_count(context, RFS_COUNTER_SOURCE_READS, 1);
        rfs_count(context, RFS_COUNTER_SOURCE_BYTES, result);
        done = (size_t)result;
    }
    /* Without checksums, only the file's times can show that these bytes are the old ones. */
    return rfs_source_is_verified(source) || check_unchanged(descriptor, true, error);
}

static size_t count_adjacent(const RfsExtent *extents, size_t count)
{
    size_t run = 1;
    while (run < count && extents[run].offset == rfs_extent_end(&extents[run - 1]))
        run++;
    return run;
}

static bool read_adjacent(RfsDescriptor *descriptor, const RfsExtent *extents, size_t count,
                          GError **error)
{
    for (size_t next = 0; next < count;) {
        struct iovec portions[IOV_MAX];
        uint64_t offset = extents[next].offset;
        int used = 0;

        for (const uint8_t *end = NULL; next < count; next++) {
            const RfsExtent *extent = &extents[next];
            if (used && extent->target == end)
                portions[used - 1].iov_len += extent->size;
            else if (used < IOV_MAX)
                portions[used++] = (struct iovec){extent->target, extent->size};
            else
                break;
            end = extent->target + extent->size;
        }
        if (!read_portions(descriptor, portions, used, offset, error))
            return false;
    }
    return true;
}

static bool read_sieved(RfsContext *context, RfsDescriptor *descriptor, const RfsExtent *extents,
                        size_t count, GError **error)
{
    uint64_t start = extents->offset;
    g_autoptr(RfsBlock) span =
        rfs_block_new(context->cache, rfs_furthest_end(extents, count) - start, error);

    if (!span ||
        !read_portions(descriptor, &(struct iovec){span->data, span->size}, 1, start, error))
        return false;
    for (size_t i = 0; i < count; i++)
        memcpy(extents[i].target, span->data + (extents[i].offset - start), extents[i].size);
    rfs_count(context, RFS_COUNTER_SIEVED_READS, 1);
    return true;
}

static bool read_extents(RfsSource *source, RfsExtent *extents, size_t count, GError **error)
{
    g_autoptr(RfsDescriptor) descriptor =
        acquire(source, extents->offset, rfs_furthest_end(extents, count) - extents->offset, error);

    if (!descriptor)
        return false;
    while (count) {
        size_t adjacent = count_adjacent(extents, count);
        size_t sievable = rfs_count_sievable(
            source, source->context->options.memory / SIEVES_IN_MEMORY, extents, count);

        if (sievable > adjacent
                ? !read_sieved(source->context, descriptor, extents, sievable, error)
                : !read_adjacent(descriptor, extents, adjacent, error))
            return false;
        extents += MAX(adjacent, sievable);
        count -= MAX(adjacent, sievable);
    }
    return true;
}

static bool advise(RfsSource *source, uint64_t offset, uint64_t size)
{
    g_autoptr(RfsDescriptor) descriptor = borrow_open(source, NULL);
    uint8_t byte;

    if (!descriptor)
        return false;
    if (preadv2(descriptor->fd, &(struct iovec){&byte, 1}, 1, (off_t)(offset + size - 1),
                RWF_NOWAIT) >= 0)
        return true; /* it has the end, and so most likely the rest */
    if (errno != EAGAIN)
        return false;
    /* The kernel cuts each portion of advice down to about its own readahead. */
    for (uint64_t done = 0; done < size; done += ADVICE_SIZE)
        posix_fadvise(descriptor->fd, (off_t)(offset + done), (off_t)MIN(size - done, ADVICE_SIZE),
                      POSIX_FADV_WILLNEED);
    return true;
}

static bool check_untouched(RfsSource *source, GError **error)
{
    g_autoptr(RfsDescriptor) descriptor = borrow_open(source, error);
    return descriptor && check_unchanged(descriptor, true, error);
}

static const RfsStorage local = {read_extents,
                                 advise,
                                 check_untouched,
                                 .gap = 64 * RFS_KIB,
                                 .block = RFS_MIB,
                                 .request = 4 * RFS_MIB,
                                 .cost = {8 * RFS_KIB, RFS_MIB, 8 * RFS_MIB}};

RfsSource *rfs_source_new(RfsSourcePool *pool, const char *path, const struct stat *status)
{
    RfsSource *source = g_new(RfsSource, 1);

    *source = (RfsSource){
        .context = rfs_source_pool_context(pool),
        .pool = pool,
        .storage = &local,
        .path = g_strdup(path),
        .size = (uint64_t)status->st_size,
        .mtime = nanoseconds(status->st_mtim),
        .ctime = nanoseconds(status->st_ctim),
        .inode = has_lasting_inodes(path) ? status->st_ino : 0,
        .access = rfs_access_meet(rfs_file_access(path, status), rfs_pool_path_access(pool, path)),
    };
    return source;
}
