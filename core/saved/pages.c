#include "saved/pages.h"

#include "base/crc.h"
#include "base/files.h"
#include "base/portable.h"
#include "remote/url.h"
#include "saved/manifest.h"
#include "saved/prune.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

/* Whether --index-dir names a folder that must not be written. */
static bool is_shared(const char *folder)
{
    g_autofree char *manifest = g_build_filename(folder, RFS_PUBLISHED_MANIFEST, NULL);

    return rfs_is_url(folder) || g_file_test(manifest, G_FILE_TEST_EXISTS);
}

char *rfs_choose_index_folder(const RfsOptions *options)
{
    if (options->publish)
        return g_canonicalize_filename(options->publish, NULL);
    return options->index_dir && !is_shared(options->index_dir)
               ? g_canonicalize_filename(options->index_dir, NULL)
               : g_build_filename(g_get_user_cache_dir(), "recordfs", NULL);
}

RfsIndexFolder *rfs_index_folder_new(RfsSourcePool *pool)
{
    RfsContext *context = rfs_source_pool_context(pool);
    const char *folder = context->options.publish ? NULL : context->options.index_dir;
    RfsIndexFolder *index_folder = g_new0(RfsIndexFolder, 1);

    index_folder->context = context;
    index_folder->pool = pool;
    if (folder && is_shared(folder))
        index_folder->shared =
            rfs_is_url(folder) ? g_strndup(folder, strlen(folder) - g_str_has_suffix(folder, "/"))
                               : g_canonicalize_filename(folder, NULL);
    index_folder->path = rfs_choose_index_folder(&context->options);
    index_folder->unsaved_fd = memfd_create("recordfs-unsaved-index", MFD_CLOEXEC);
    index_folder->unsaved_size = 1; /* offset 0 means "in the folder" */
    if (context->options.cache_dir && context->options.no_verify)
        g_message(
            "--cache-dir is not used with --no-verify, since only checksums can vouch for it");
    else if (context->options.cache_dir)
        index_folder->disk_cache =
            rfs_disk_cache_new(context->options.cache_dir, context->options.cache_size);
    return index_folder;
}

void rfs_index_folder_free(RfsIndexFolder *index_folder)
{
    g_clear_pointer(&index_folder->disk_cache, rfs_disk_cache_free);
    rfs_manifest_drop(index_folder);
    close(index_folder->unsaved_fd);
    g_free(index_folder->path);
    g_free(index_folder->shared);
    g_free(index_folder);
}

bool rfs_index_folder_check(const RfsIndexFolder *index_folder, GError **error)
{
    if (!index_folder->shared || !rfs_is_url(index_folder->shared))
        return true;

    g_autofree char *start = g_strconcat(index_folder->shared, "/", NULL);
    if (rfs_url_is_of_the_web(start))
        return rfs_fail(error, RFS_ERROR_USAGE, "--index-dir takes a URL only of s3, gs or hf");

    g_autoptr(GPtrArray) files =
        rfs_catalogue_search(rfs_source_pool_catalogue(index_folder->pool), start, error);
    for (unsigned i = 0; files && i < files->len; i++)
        if (rfs_is_saved_file_name(((const RfsObject *)files->pdata[i])->path + strlen(start)))
            return true;
    return files &&
           rfs_fail(error, RFS_ERROR_SOURCE,
                    "%s holds no index; upload there what recordfs index --publish makes", start);
}

const char *rfs_index_folder_path(const RfsIndexFolder *index_folder)
{
    return index_folder->path;
}

bool rfs_index_folder_has_unsaved(const RfsIndexFolder *index_folder)
{
    return index_folder->is_unwritable;
}

RfsDiskCache *rfs_index_folder_disk_cache(const RfsIndexFolder *index_folder)
{
    return index_folder->disk_cache;
}

char *rfs_saved_file_name(const RfsDigest *name)
{
    return g_strdup_printf("%016" PRIx64 "%016" PRIx64 ".rfs",
                           GUINT64_SWAP_LE_BE(rfs_load64(name->bytes)),
                           GUINT64_SWAP_LE_BE(rfs_load64(name->bytes + 8)));
}

bool rfs_is_saved_file_name(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdef");

    return (digits == 2 * sizeof(RfsDigest) && strcmp(name + digits, ".rfs") == 0) ||
           strcmp(name, RFS_PUBLISHED_MANIFEST) == 0;
}

char *rfs_saved_path(const RfsSaved *saved)
{
    g_autofree char *name = rfs_saved_file_name(&saved->name);
    return g_strconcat(saved->index_folder->path, "/", name, NULL);
}

RfsDigest rfs_pages_digest(const RfsPageEntry *entries, size_t count)
{
    g_autoptr(GString) content = g_string_new(NULL);

    for (size_t i = 0; i < count && entries[i].section < RFS_FIRST_LATER_SECTION; i++)
        rfs_put(content, rfs_bytes(&entries[i], offsetof(RfsPageEntry, zero)));
    return rfs_digest(rfs_bytes_of_string(content));
}

const RfsPageEntry *rfs_pages_find(const RfsPageEntry *entries, size_t count, unsigned section,
                                   uint64_t at)
{
    size_t low = 0, high = count;

    while (low < high) {
        const RfsPageEntry *middle = &entries[(low + high) / 2];
        if (middle->section < section || (middle->section == section && middle->first <= at))
            low = (size_t)(middle - entries) + 1;
        else
            high = (size_t)(middle - entries);
    }
    return low && entries[low - 1].section == section ? &entries[low - 1] : NULL;
}

RfsBlock *rfs_pages_read(RfsIndexFolder *index_folder, int fd, uint64_t offset, uint64_t size,
                         uint32_t crc, GError **error)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || offset > (uint64_t)status.st_size ||
        size > (uint64_t)status.st_size - offset)
        return rfs_fail_null(error, RFS_ERROR_INDEX, "it is cut short");
    rfs_note_use(fd, &status);

    g_autoptr(RfsBlock) block = rfs_block_new(index_folder->context->cache, size, error);
    if (!block)
        return NULL;
    rfs_count(index_folder->context, RFS_COUNTER_PAGES_LOADED, 1);
    if (!rfs_read_at(fd, offset, block->data, size) || rfs_crc(0, rfs_block_bytes(block)) != crc)
        return rfs_fail_null(error, RFS_ERROR_INDEX, "it fails its checksum");
    return g_steal_pointer(&block);
}
