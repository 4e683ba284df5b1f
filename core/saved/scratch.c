#include "saved/scratch.h"

#include "base/crc.h"
#include "base/files.h"
#include "saved/pages.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

struct RfsScratch {
    RfsIndexFolder *index_folder;
    char *what;
    _Atomic uint64_t held; /* what has been placed in memory */
    _Atomic uint64_t end;  /* of the file */
    _Atomic int fd;        /* -1 until something spills */
};

RfsScratch *rfs_scratch_new(RfsIndexFolder *index_folder, const char *what)
{
    RfsScratch *scratch = g_new(RfsScratch, 1);

    *scratch = (RfsScratch){index_folder, g_strdup(what), .fd = -1};
    return scratch;
}

void rfs_scratch_free(RfsScratch *scratch)
{
    if (scratch->fd >= 0)
        close(scratch->fd);
    g_free(scratch->what);
    g_free(scratch);
}

static bool open_file(RfsScratch *scratch)
{
    const char *folder = scratch->index_folder->path;

    if (scratch->fd >= 0)
        return true;

    int none = -1, fd = g_mkdir_with_parents(folder, S_IRWXU) == 0 ? rfs_open_nameless(folder) : -1;
    if (fd >= 0 && !atomic_compare_exchange_strong(&scratch->fd, &none, fd))
        close(fd);
    return fd >= 0;
}

/* Returns NULL, or why the folder has no room. */
static const char *reserve(RfsScratch *scratch, uint64_t size, uint64_t *offset)
{
    if (!open_file(scratch))
        return g_strerror(errno);
    /* New saved files then stay in memory, where a large dictionary must not go. */
    if (rfs_index_folder_has_unsaved(scratch->index_folder))
        return "an earlier write failed";

    int failure;
    *offset = atomic_fetch_add(&scratch->end, size);
    do
        failure = posix_fallocate(scratch->fd, (off_t)*offset, (off_t)size);
    while (failure == EINTR);
    return failure ? g_strerror(failure) : NULL;
}

static bool fail_to_spill(const RfsScratch *scratch, const char *cause, GError **error)
{
    return rfs_fail(error, RFS_ERROR_MEMORY,
                    "%s does not fit in memory, and cannot spill to the index folder %s: %s; "
                    "choose another with --index-dir, or raise --memory",
                    scratch->what, scratch->index_folder->path, cause);
}

static bool hold(RfsScratch *scratch, uint64_t size, uint64_t limit)
{
    for (uint64_t held = scratch->held; held + size <= limit;)
        if (atomic_compare_exchange_weak(&scratch->held, &held, held + size))
            return true;
    return false;
}

bool rfs_scratch_place(RfsScratch *scratch, uint64_t size, uint64_t *offset, GError **error)
{
    uint64_t memory = scratch->index_folder->context->options.memory;

    if (!hold(scratch, size, memory / 8)) {
        const char *cause = reserve(scratch, size, offset);
        if (!cause)
            return true;
        if (!hold(scratch, size, memory / 2))
            return fail_to_spill(scratch, cause, error);
    }
    *offset = RFS_IN_MEMORY;
    return true;
}

bool rfs_scratch_write(RfsScratch *scratch, uint64_t offset, RfsBytes bytes, RfsScratchPage *page,
                       GError **error)
{
    *page = (RfsScratchPage){offset, (uint32_t)bytes.size, rfs_crc(0, bytes)};
    return rfs_write_at(scratch->fd, offset, bytes) ||
           fail_to_spill(scratch, g_strerror(errno), error);
}

RfsBlock *rfs_scratch_read(RfsScratch *scratch, RfsScratchPage page, GError **error)
{
    g_autoptr(RfsBlock) block =
        rfs_block_new(scratch->index_folder->context->cache, page.size, error);

    if (!block)
        return NULL;

    bool is_read = rfs_read_at(scratch->fd, page.offset, block->data, page.size);
    if (is_read && rfs_crc(0, rfs_block_bytes(block)) == page.crc)
        return g_steal_pointer(&block);
    return rfs_fail_null(error, RFS_ERROR_IO, "%s: cannot read back what was spilled to %s: %s",
                         scratch->what, scratch->index_folder->path,
                         is_read ? "it fails its checksum" : g_strerror(errno));
}
