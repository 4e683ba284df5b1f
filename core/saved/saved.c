#include "saved/pages.h"

#include "remote/url.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    RfsSaved *saved;
    uint32_t generation;
    uint32_t index;
    const char *problem;
} Request;

/* Descriptors are not kept: there can be a million files, and pages are cached anyway. A file of a
 * published folder on disk is read where it is. */
static int open_file(const RfsSaved *saved, bool *is_own, GError **error)
{
    const RfsIndexFolder *index_folder = saved->index_folder;
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    g_autofree char *path = rfs_saved_path(saved);
    int fd =
        saved->unsaved_at ? fcntl(index_folder->unsaved_fd, F_DUPFD_CLOEXEC, 0) : open(path, flags);

    *is_own = fd >= 0 && !saved->unsaved_at;
    if (fd < 0 && index_folder->shared && !rfs_is_url(index_folder->shared)) {
        g_autofree char *shared = g_strconcat(index_folder->shared, strrchr(path, '/'), NULL);
        fd = open(shared, flags);
    }
    if (fd < 0)
        rfs_set_system_error(error, errno == EMFILE ? RFS_ERROR_IO : RFS_ERROR_INDEX, "%s", path);
    return fd;
}

static size_t entry_count(const RfsBlock *directory)
{
    return directory->size / sizeof(RfsPageEntry);
}

static const RfsPageEntry *entries_of(const RfsBlock *directory)
{
    return (const RfsPageEntry *)directory->data;
}

static RfsBlock *read_directory(RfsSaved *saved, RfsDigest *content, GError **error)
{
    bool is_own;
    int fd = open_file(saved, &is_own, error);
    RfsBlock *directory = NULL;
    RfsSavedHeader header;

    if (fd < 0)
        return NULL;
    if (pread(fd, &header, sizeof header, (off_t)saved->unsaved_at) != sizeof header ||
        memcmp(header.magic, RFS_SAVED_MAGIC, sizeof header.magic) != 0 ||
        header.version < RFS_OLDEST_INDEX_VERSION || header.version > RFS_INDEX_VERSION ||
        !rfs_digest_equal(&header.name, &saved->name))
        g_set_error(error, RFS_ERROR, RFS_ERROR_INDEX, "its header is wrong");
    else
        directory =
            rfs_pages_read(saved->index_folder, fd, header.directory_offset,
                           header.page_count * sizeof(RfsPageEntry), header.directory_crc, error);
    if (directory && is_own)
        rfs_restrict_access(fd, saved->source->access);
    close(fd);
    if (!directory)
        return NULL;
    *content = rfs_pages_digest(entries_of(directory), entry_count(directory));
    saved->version = header.version;
    return directory;
}

bool rfs_saved_open(RfsSaved *saved)
{
    g_autoptr(RfsBlock) directory = read_directory(saved, &saved->content, NULL);

    if (!directory && rfs_saved_download(saved))
        directory = read_directory(saved, &saved->content, NULL);
    saved->owner = rfs_cache_new_owner(saved->index_folder->context->cache);
    return directory;
}

void rfs_saved_presume(RfsSaved *saved, RfsDigest content, uint32_t version)
{
    saved->content = content;
    saved->version = version;
    saved->owner = rfs_cache_new_owner(saved->index_folder->context->cache);
}

bool rfs_saved_build(RfsSaved *saved, RfsProgress *progress, GError **error)
{
    saved->owner = rfs_cache_new_owner(saved->index_folder->context->cache);
    return rfs_saved_write(saved, progress, &saved->content, error);
}

static RfsBlock *load_directory(void *data, GError **error)
{
    RfsSaved *saved = data;
    RfsDigest content;
    g_autoptr(RfsBlock) directory = read_directory(saved, &content, error);

    if (directory && !rfs_digest_equal(&content, &saved->content))
        return rfs_fail_null(error, RFS_ERROR_INDEX, "it was replaced by a different one");
    return g_steal_pointer(&directory);
}

static RfsBlock *try_directory(Request *request, GError **error)
{
    static const RfsBlockKind directories = {load_directory};
    RfsSaved *saved = request->saved;

    return rfs_cache_get(saved->index_folder->context->cache,
                         (RfsCacheKey){&directories, saved->owner, request->generation}, saved,
                         error);
}

static RfsBlock *read_page(const Request *request, const RfsBlock *directory, GError **error)
{
    if (request->index >= entry_count(directory))
        return rfs_fail_null(error, RFS_ERROR_INDEX, "it lacks a page");

    const RfsPageEntry *entry = &entries_of(directory)[request->index];
    int fd = open_file(request->saved, &(bool){0}, error);
    if (fd < 0)
        return NULL;
    RfsBlock *page = rfs_pages_read(request->saved->index_folder, fd, entry->offset, entry->size,
                                    entry->crc, error);
    close(fd);
    return page;
}

static RfsBlock *try_page(Request *request, GError **error)
{
    g_autoptr(RfsBlock) directory = try_directory(request, error);
    return directory ? read_page(request, directory, error) : NULL;
}

/* Another process may have put an equal file in place, with its pages in another order. */
static bool is_intact_now(const Request *request)
{
    g_autoptr(RfsBlock) directory = load_directory(request->saved, NULL);
    g_autoptr(RfsBlock) page = directory ? read_page(request, directory, NULL) : NULL;
    return page;
}

static bool write_again(RfsSaved *saved, RfsProgress *progress, GError **error)
{
    RfsDigest content;

    if (!saved->is_lost) {
        if (!rfs_saved_write(saved, progress, &content, error))
            return false;
        saved->is_lost = !rfs_digest_equal(&content, &saved->content);
    }
    return !saved->is_lost ||
           rfs_fail(error, RFS_ERROR_IO, "%s no longer matches its index; mount it again",
                    saved->source->path);
}

bool rfs_saved_upgrade(RfsSaved *saved, RfsProgress *progress, GError **error)
{
    if (!write_again(saved, progress, error))
        return false;
    saved->generation++;
    return true;
}

static bool repair(void *data, GError **error)
{
    const Request *request = data;
    RfsSaved *saved = request->saved;

    if (saved->generation != request->generation)
        return true;
    if (saved->is_lost ||
        !(is_intact_now(request) || (rfs_saved_download(saved) && is_intact_now(request)))) {
        if (!saved->is_lost)
            g_message("building the index of %s again (%s)", saved->source->path, request->problem);
        if (!write_again(saved, NULL, error))
            return false;
    }
    saved->generation++;
    return true;
}

static RfsBlock *with_repair(Request *request, RfsBlock *(*attempt)(Request *, GError **),
                             GError **error)
{
    RfsSaved *saved = request->saved;

    for (int repairs = 0;; repairs++) {
        g_autoptr(GError) problem = NULL;

        request->generation = saved->generation;
        RfsBlock *block = attempt(request, &problem);
        if (block)
            return block;
        if (problem->code != RFS_ERROR_INDEX || repairs == 3) {
            g_propagate_prefixed_error(error, g_steal_pointer(&problem),
                                       "the index of %s: ", saved->source->path);
            return NULL;
        }
        request->problem = problem->message;
        if (!rfs_cache_run_exclusively(saved->index_folder->context->cache, saved, repair, request,
                                       error))
            return NULL;
    }
}

bool rfs_saved_find(RfsSaved *saved, unsigned section, uint64_t at, RfsPagePlace *place,
                    GError **error)
{
    g_autoptr(RfsBlock) directory = with_repair(&(Request){.saved = saved}, try_directory, error);
    if (!directory)
        return false;

    const RfsPageEntry *entries = entries_of(directory);
    const RfsPageEntry *entry = rfs_pages_find(entries, entry_count(directory), section, at);
    if (!entry || entry->first > at)
        return rfs_fail_malformed(error, saved);
    place->index = (uint32_t)(entry - entries);
    place->first = entry->first;
    bool has_next = place->index + 1 < entry_count(directory) && entry[1].section == section;
    place->next = has_next ? entry[1].first : UINT64_MAX;
    return true;
}

static RfsBlock *load_page(void *request, GError **error)
{
    return with_repair(request, try_page, error);
}

RfsBlock *rfs_saved_page(RfsSaved *saved, uint32_t index, GError **error)
{
    static const RfsBlockKind pages = {load_page};

    return rfs_cache_get(saved->index_folder->context->cache,
                         (RfsCacheKey){&pages, saved->owner, index},
                         &(Request){.saved = saved, .index = index}, error);
}

RfsBlock *rfs_saved_page_at(RfsSaved *saved, unsigned section, uint64_t at, RfsPagePlace *place,
                            GError **error)
{
    return rfs_saved_find(saved, section, at, place, error)
               ? rfs_saved_page(saved, place->index, error)
               : NULL;
}

RfsBlock *rfs_saved_only_page(RfsSaved *saved, unsigned section, GError **error)
{
    RfsPagePlace place;

    if (!rfs_saved_find(saved, section, 0, &place, error))
        return NULL;
    return load_page(&(Request){.saved = saved, .index = place.index}, error);
}

bool rfs_saved_open_or_build(RfsSaved *saved, GError **error)
{
    return (!saved->index_folder->context->options.rebuild && rfs_saved_open(saved)) ||
           rfs_saved_build(saved, NULL, error);
}

RfsBlock *rfs_saved_load(RfsSaved *saved, unsigned section, GError **error)
{
    return rfs_saved_open_or_build(saved, error) ? rfs_saved_only_page(saved, section, error)
                                                 : NULL;
}
