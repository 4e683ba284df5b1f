#include "saved/pages.h"

#include "base/crc.h"
#include "base/files.h"
#include "base/lock.h"

#include <stdatomic.h>

#define SECTION_COUNT 16

struct RfsWriter {
    RfsIndexFolder *index_folder;
    int fd;
    _Atomic uint64_t *end;
    _Atomic int failure; /* the first errno */

    GMutex lock; /* guards `sections` */
    GArray *sections[SECTION_COUNT];
};

static void write_at(RfsWriter *writer, uint64_t offset, RfsBytes bytes)
{
    if (!writer->failure && !rfs_write_at(writer->fd, offset, bytes))
        writer->failure = errno;
}

static uint64_t reserve(RfsWriter *writer, size_t size)
{
    return atomic_fetch_add(writer->end, size);
}

void rfs_writer_add(RfsWriter *writer, unsigned section, uint64_t first, RfsBytes page)
{
    RfsPageEntry entry = {section, (uint32_t)page.size, first, rfs_crc(0, page),
                          .offset = reserve(writer, page.size)};

    write_at(writer, entry.offset, page);
    RFS_LOCK(&writer->lock);
    g_array_append_val(writer->sections[section], entry);
}

RfsBlock *rfs_writer_read(RfsWriter *writer, unsigned section, uint64_t at, uint64_t *first,
                          GError **error)
{
    GArray *entries = writer->sections[section];

    g_mutex_lock(&writer->lock);
    RfsPageEntry entry = *rfs_pages_find((RfsPageEntry *)entries->data, entries->len, section, at);
    g_mutex_unlock(&writer->lock);
    *first = entry.first;
    return rfs_pages_read(writer->index_folder, writer->fd, entry.offset, entry.size, entry.crc,
                          error);
}

/* Writes the pages, the directory, and the header at `*start`. */
static bool write_all(RfsWriter *writer, RfsSaved *saved, RfsProgress *progress, uint64_t *start,
                      RfsDigest *content, GError **error)
{
    g_autoptr(GArray) directory = g_array_new(false, false, sizeof(RfsPageEntry));

    *start = reserve(writer, sizeof(RfsSavedHeader));
    g_mutex_init(&writer->lock);
    for (int i = 0; i < SECTION_COUNT; i++)
        writer->sections[i] = g_array_new(false, false, sizeof(RfsPageEntry));
    bool is_built = saved->build(saved->data, writer, progress, error);
    for (int i = 0; i < SECTION_COUNT; i++) {
        g_array_append_vals(directory, writer->sections[i]->data, writer->sections[i]->len);
        g_array_unref(writer->sections[i]);
    }
    g_mutex_clear(&writer->lock);
    if (!is_built)
        return false;

    RfsBytes entries = rfs_bytes(directory->data, directory->len * sizeof(RfsPageEntry));
    RfsSavedHeader header = {
        .version = RFS_INDEX_VERSION,
        .page_count = directory->len,
        .directory_offset = reserve(writer, entries.size),
        .name = saved->name,
        .directory_crc = rfs_crc(0, entries),
    };
    memcpy(header.magic, RFS_SAVED_MAGIC, sizeof header.magic);
    write_at(writer, header.directory_offset, entries);
    write_at(writer, *start, rfs_bytes(&header, sizeof header));
    saved->version = RFS_INDEX_VERSION;
    *content = rfs_pages_digest((RfsPageEntry *)directory->data, directory->len);
    return true;
}

/* Sets `*failure` to an errno if the folder is to blame. Nothing is synced: a file torn by a crash
 * fails its checksums and is built again. */
static bool write_to_folder(RfsSaved *saved, RfsProgress *progress, RfsDigest *content,
                            int *failure, GError **error)
{
    RfsIndexFolder *index_folder = saved->index_folder;
    g_autofree char *path = rfs_saved_path(saved);
    g_auto(RfsTemporary) file = {0};
    _Atomic uint64_t end = 0;
    uint64_t start;

    if (!atomic_exchange(&index_folder->is_swept, true))
        rfs_sweep_temporaries(index_folder->path);
    if (!rfs_temporary_create(&file, index_folder->path)) {
        *failure = errno;
        return false;
    }

    RfsWriter writer = {.index_folder = index_folder, .fd = file.fd, .end = &end};
    bool is_built = write_all(&writer, saved, progress, &start, content, error);
    *failure = writer.failure;
    if (!is_built || *failure)
        return false;
    rfs_share_like(file.fd, saved->source);
    *failure = rfs_temporary_commit(&file, path) ? 0 : errno;
    return !*failure;
}

bool rfs_saved_write(RfsSaved *saved, RfsProgress *progress, RfsDigest *content, GError **error)
{
    RfsIndexFolder *index_folder = saved->index_folder;

    if (!index_folder->is_unwritable) {
        g_autoptr(GError) cause = NULL;
        int failure = 0;

        if (write_to_folder(saved, progress, content, &failure, &cause)) {
            saved->unsaved_at = 0;
            return true;
        }
        if (!failure)
            return rfs_fail_with(error, &cause);
        if (!atomic_exchange(&index_folder->is_unwritable, true))
            g_message("cannot write to the index folder %s: %s; indexes will not be saved "
                      "(choose another with --index-dir)",
                      index_folder->path, g_strerror(failure));
    }

    RfsWriter writer = {.index_folder = index_folder,
                        .fd = index_folder->unsaved_fd,
                        .end = &index_folder->unsaved_size};
    uint64_t start;
    if (!write_all(&writer, saved, progress, &start, content, error))
        return false;
    if (writer.failure)
        return rfs_fail(error, RFS_ERROR_MEMORY, "cannot keep the index of %s in memory: %s",
                        saved->source->path, g_strerror(writer.failure));
    saved->unsaved_at = start;
    return true;
}
