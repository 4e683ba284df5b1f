/* Saved files: indexes and columns, in the index folder.
 *
 * A saved file is a set of checksummed pages. Each page belongs to a section, and is found by the
 * first row or offset that it covers. The file's name is a digest of all that shapes its content,
 * and its content is a pure function of a shard. So when a file turns out to be missing or damaged,
 * it is built again and the reader notices nothing. docs/index-format.md has the layout. */
#pragma once

#include "base/digest.h"
#include "saved/disk_cache.h"

#define RFS_INDEX_VERSION 3
#define RFS_OLDEST_INDEX_VERSION 1

/* Sections from this number on were added after version 1. The digest of a file's content leaves
 * them out. So upgrading an index does not change the names of the columns that were built from
 * it. */
#define RFS_FIRST_LATER_SECTION 7

/* The index folder. If it cannot be written, it logs that once and keeps new files in
 * memory. */
typedef struct RfsIndexFolder RfsIndexFolder;

bool rfs_is_saved_file_name(const char *name);

/* The index folder that is written. It is the default one if --index-dir is a URL or is published.
 */
char *rfs_choose_index_folder(const RfsOptions *options);

RfsIndexFolder *rfs_index_folder_new(RfsSourcePool *pool);
void rfs_index_folder_free(RfsIndexFolder *index_folder);

/* Lists a remote index folder. Call it before any use. */
RFS_MUST_USE bool rfs_index_folder_check(const RfsIndexFolder *index_folder, GError **error);

const char *rfs_index_folder_path(const RfsIndexFolder *index_folder);
bool rfs_index_folder_has_unsaved(const RfsIndexFolder *index_folder);

/* NULL unless the options ask for one. */
RfsDiskCache *rfs_index_folder_disk_cache(const RfsIndexFolder *index_folder);

typedef struct {
    uint32_t index;       /* among all pages, ordered by section and then by `first` */
    uint64_t first, next; /* `next` is the following page's first, or UINT64_MAX */
} RfsPagePlace;

/* A file being built. Thread-safe. */
typedef struct RfsWriter RfsWriter;

/* Pages of one section must come in order. A failure is reported when the build ends. */
void rfs_writer_add(RfsWriter *writer, unsigned section, uint64_t first, RfsBytes page);

/* Reads back the page that covers `at`. */
RfsBlock *rfs_writer_read(RfsWriter *writer, unsigned section, uint64_t at, uint64_t *first,
                          GError **error);

typedef bool (*RfsBuild)(void *data, RfsWriter *writer, RfsProgress *progress, GError **error);

/* Fill in the first group, then open or build it. After that it is thread-safe. */
typedef struct {
    RfsIndexFolder *index_folder;
    const RfsSource *source; /* the file will be no more readable than this */
    RfsDigest name;
    RfsBuild build;
    void *data;

    RfsDigest content;
    uint64_t owner;
    _Atomic uint32_t version;    /* of the format */
    _Atomic uint64_t unsaved_at; /* 0 if it is in the folder */
    _Atomic uint32_t generation; /* of the cached directory */
    _Atomic bool is_lost;        /* building it again gave something else */
} RfsSaved;

/* Returns false unless a usable file exists already. */
bool rfs_saved_open(RfsSaved *saved);

/* Takes the word of a manifest for it. The file is looked for when a page is first needed. */
void rfs_saved_presume(RfsSaved *saved, RfsDigest content, uint32_t version);

RFS_MUST_USE bool rfs_saved_build(RfsSaved *saved, RfsProgress *progress, GError **error);

/* Builds it only if it is missing, or if the options say to build everything again. */
RFS_MUST_USE bool rfs_saved_open_or_build(RfsSaved *saved, GError **error);

/* Does that, and returns rfs_saved_only_page() of `section`. */
RfsBlock *rfs_saved_load(RfsSaved *saved, unsigned section, GError **error);

/* Builds an open file of an older version again. Its pages keep their indexes. */
RFS_MUST_USE bool rfs_saved_upgrade(RfsSaved *saved, RfsProgress *progress, GError **error);

RFS_MUST_USE bool rfs_saved_find(RfsSaved *saved, unsigned section, uint64_t at,
                                 RfsPagePlace *place, GError **error);
RfsBlock *rfs_saved_page(RfsSaved *saved, uint32_t index, GError **error);

/* Does both. */
RfsBlock *rfs_saved_page_at(RfsSaved *saved, unsigned section, uint64_t at, RfsPagePlace *place,
                            GError **error);

/* Reads the page of a section that has just one page. It bypasses the cache. */
RfsBlock *rfs_saved_only_page(RfsSaved *saved, unsigned section, GError **error);

/* For a reader that finds nonsense under a valid checksum. */
#define rfs_fail_malformed(error, saved)                                                           \
    rfs_fail(error, RFS_ERROR_INDEX, "the index of %s is malformed; run recordfs index --force",   \
             (saved)->source->path)
