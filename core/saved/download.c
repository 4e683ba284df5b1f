/* A remote index folder. What is needed of it is copied to the local one, and checked there like
 * the rest. */
#include "base/files.h"
#include "base/limits.h"
#include "saved/pages.h"

#define PORTION_SIZE (4 * RFS_MIB)

static bool copy_to(int fd, RfsSource *source, GError **error)
{
    g_autoptr(RfsBlock) portion =
        rfs_block_new(source->context->cache, MIN(source->size, PORTION_SIZE), error);

    for (uint64_t offset = 0; portion && offset < source->size; offset += portion->size) {
        size_t size = MIN(portion->size, source->size - offset);
        if (!rfs_source_read(source, offset, portion->data, size, error))
            return false;
        if (!rfs_write_at(fd, offset, rfs_bytes(portion->data, size)))
            return rfs_fail_system(error, RFS_ERROR_IO, "cannot keep a copy of %s", source->path);
    }
    return portion;
}

bool rfs_saved_download(RfsSaved *saved)
{
    const RfsIndexFolder *index_folder = saved->index_folder;
    g_autofree char *path = rfs_saved_path(saved);
    g_autofree char *url =
        index_folder->shared ? g_strconcat(index_folder->shared, strrchr(path, '/'), NULL) : NULL;
    RfsObject *object =
        url ? rfs_catalogue_known(rfs_source_pool_catalogue(index_folder->pool), url) : NULL;

    if (!object)
        return false;

    g_autoptr(RfsSource) source = rfs_source_new_remote(index_folder->pool, object);
    g_autoptr(GError) error = NULL;
    g_auto(RfsTemporary) file = {0};

    if (!rfs_temporary_create(&file, index_folder->path)) /* which building the file will report */
        return false;
    if (!copy_to(file.fd, source, &error)) {
        g_message("warning: %s", error->message);
        return false;
    }
    rfs_share_like(file.fd, saved->source);
    return rfs_temporary_commit(&file, path);
}
