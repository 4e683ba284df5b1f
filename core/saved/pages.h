/* The layout of a saved file, shared by its writer and its reader. */
#pragma once

#include "saved/saved.h"

#define RFS_SAVED_MAGIC "RFSINDEX"

/* All numbers are little-endian. */
typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t page_count;
    uint64_t directory_offset;
    RfsDigest name;
    uint32_t directory_crc;
    uint32_t zero;
} RfsSavedHeader;

typedef struct {
    uint32_t section;
    uint32_t size;
    uint64_t first;
    uint32_t crc;
    uint32_t zero;
    uint64_t offset;
} RfsPageEntry;

G_STATIC_ASSERT(sizeof(RfsSavedHeader) == 48 && sizeof(RfsPageEntry) == 32);
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef struct RfsManifest RfsManifest;

struct RfsIndexFolder {
    RfsContext *context;
    RfsSourcePool *pool;
    char *path;
    char *shared;          /* a published folder or a URL, which is only read; may be NULL */
    RfsManifest *manifest; /* may be NULL */
    RfsDiskCache *disk_cache;
    _Atomic bool is_unwritable;
    _Atomic bool is_swept;
    int unsaved_fd; /* an anonymous file that holds all that could not be saved */
    _Atomic uint64_t unsaved_size;
};

char *rfs_saved_file_name(const RfsDigest *name);
char *rfs_saved_path(const RfsSaved *saved);

/* Copies the file from the remote folder, if that has it. */
bool rfs_saved_download(RfsSaved *saved);

/* Builds the file, in the folder or else in memory, and gives the digest of its content. */
RFS_MUST_USE bool rfs_saved_write(RfsSaved *saved, RfsProgress *progress, RfsDigest *content,
                                  GError **error);

/* Leaves out offsets, since threads add pages in no fixed order. */
RfsDigest rfs_pages_digest(const RfsPageEntry *entries, size_t count);

/* The last of the sorted `entries` in `section` that starts at or before `at`, or NULL. */
const RfsPageEntry *rfs_pages_find(const RfsPageEntry *entries, size_t count, unsigned section,
                                   uint64_t at);

/* Reads `size` bytes that must have this checksum. */
RfsBlock *rfs_pages_read(RfsIndexFolder *index_folder, int fd, uint64_t offset, uint64_t size,
                         uint32_t crc, GError **error);
