#include "storage/source.h"

#include "base/crc.h"
#include "storage/descriptor_pool.h"

void rfs_source_free(RfsSource *source)
{
    rfs_discard_descriptors(source);
    g_free(source->path);
    g_free(source);
}

bool rfs_source_read(RfsSource *source, uint64_t offset, void *buffer, size_t size, GError **error)
{
    return !size || source->storage->read(source, &(RfsExtent){offset, size, buffer}, 1, error);
}

bool rfs_source_read_ends(RfsSource *source, uint8_t ends[2 * RFS_END_SIZE], size_t *size,
                          GError **error)
{
    size_t head = MIN(source->size, RFS_END_SIZE), tail = MIN(source->size - head, RFS_END_SIZE);

    if (!rfs_source_read(source, 0, ends, head, error) ||
        !rfs_source_read(source, source->size - tail, ends + head, tail, error))
        return false;
    source->ends_crc = rfs_crc(0, rfs_bytes(ends, *size = head + tail));
    return true;
}

bool rfs_source_advise(RfsSource *source, uint64_t offset, uint64_t size)
{
    return source->storage->advise && source->storage->advise(source, offset, size);
}

bool rfs_source_check_untouched(RfsSource *source, GError **error)
{
    return !source->storage->check_untouched || source->storage->check_untouched(source, error);
}

void rfs_source_outwait_stamp(const RfsSource *source)
{
    const int64_t longest_tick = 20 * G_TIME_SPAN_MILLISECOND;
    int64_t age = g_get_real_time() - source->ctime / 1000;

    if (age >= 0 && age < longest_tick)
        g_usleep((gulong)(longest_tick - age));
}

bool rfs_source_is_newer_than(const RfsSource *source, int64_t age)
{
    /* The clock of a file server may be ahead of ours. */
    return ABS(g_get_real_time() - source->mtime / 1000) < age;
}

bool rfs_source_await_growth(RfsSource *source)
{
    while (source->storage->check_untouched && rfs_source_check_untouched(source, NULL) &&
           !source->has_grown && rfs_source_is_newer_than(source, RFS_WRITER_PAUSE))
        g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    return source->has_grown;
}

void rfs_share_like(int fd, const RfsSource *source)
{
    rfs_grant_access(fd, source->access, source->context->options.umask);
}
