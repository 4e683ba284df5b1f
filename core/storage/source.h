/* Source files, near or far, and the pool that bounds how many are open or being requested.
 * Thread-safe. */
#pragma once

#include "base/context.h"
#include "base/digest.h"
#include "remote/catalogue.h"
#include "storage/access.h"

typedef struct RfsSourcePool RfsSourcePool;

RfsSourcePool *rfs_source_pool_new(RfsContext *context);
void rfs_source_pool_free(RfsSourcePool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsSourcePool, rfs_source_pool_free)

RfsContext *rfs_source_pool_context(const RfsSourcePool *pool);
RfsCatalogue *rfs_source_pool_catalogue(const RfsSourcePool *pool);

/* What the pool holds for neighbours.h. */
typedef struct {
    GHashTable *inner_folders;
    GMutex lock; /* guards the rest */
    unsigned outage_count;
    GError *last_outage;
} RfsNeighbourhood;

RfsNeighbourhood *rfs_source_pool_neighbourhood(RfsSourcePool *pool);

typedef struct RfsStorage RfsStorage;
typedef struct RfsSource RfsSource;
typedef struct RfsDownloads RfsDownloads;

/* Where a member of an archive is, and what the archive says of it. */
typedef struct {
    RfsSource *archive;
    RfsSource *whole; /* that it is a range of: the archive, or a compressed one's inflated bytes */
    const RfsDigest *archive_id;
    uint64_t start;

    bool is_lost;     /* to damage, so it has no bytes */
    bool is_cut;      /* the archive ends inside it */
    bool is_suspect;  /* the compressed stream around it fails its checksum */
    bool is_deflated; /* its bytes are raw deflate data */
    bool has_crc;
    uint32_t crc; /* the CRC-32 of its content */
} RfsArchiveMember;

/* A file as it was when first seen. If a writer appends to it later, it stays a snapshot of its
 * first `size` bytes. Times are in nanoseconds. */
struct RfsSource {
    RfsContext *context;
    RfsSourcePool *pool;
    const RfsStorage *storage;
    RfsObject *object; /* for a remote one */
    char *path;        /* or a URL */
    uint64_t size;
    int64_t mtime, ctime;
    uint64_t inode; /* 0 where the number may differ in the next mount of the storage */
    RfsPermission access;
    const RfsArchiveMember *member; /* NULL unless it is in an archive */

    /* For a published index, which knows a file by this end of its path and not by its times. */
    const char *portable_path;

    /* See downloads.h. */
    RfsDownloads *downloads;
    uint64_t kept_at;
    _Atomic uint64_t kept_size;

    uint32_t ends_crc;      /* of what rfs_source_read_ends() gave; 0 before that */
    _Atomic bool has_grown; /* then its times say nothing, and only checksums can show a change */

    /* Private to the pool. */
    GSList *idle;
    uint64_t lent_count;
};

RfsSource *rfs_source_new(RfsSourcePool *pool, const char *path, const struct stat *status);
RfsSource *rfs_source_new_remote(RfsSourcePool *pool, RfsObject *object);

/* What `member` points to is borrowed. */
RfsSource *rfs_source_new_member(const RfsArchiveMember *member, const char *path, uint64_t size);

void rfs_source_free(RfsSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsSource, rfs_source_free)

/* The source itself, or the archive that it is in. */
static inline const RfsSource *rfs_source_outermost(const RfsSource *source)
{
    return source->member ? source->member->archive : source;
}

static inline bool rfs_source_is_in_compressed_tar(const RfsSource *source)
{
    return source->member && source->member->whole != source->member->archive;
}

/* Whether the payloads that are read from it must be checked against their checksums. */
static inline bool rfs_source_is_verified(const RfsSource *source)
{
    return !source->context->options.no_verify || rfs_source_outermost(source)->has_grown;
}

typedef struct {
    uint64_t offset;
    size_t size;
    uint8_t *target;
} RfsExtent;

/* What reading costs, in bytes. It is all that the read scheduler knows of storage and codecs. */
typedef struct {
    uint64_t seek;     /* as many as could be read in the time that it takes to start elsewhere */
    uint64_t batch;    /* how many are worth one task */
    uint64_t prefetch; /* how many must be on their way to keep a reader busy */
} RfsCost;

/* Where bytes are. */
struct RfsStorage {
    /* `extents` are sorted and not empty. See rfs_read_extents(). */
    bool (*read)(RfsSource *source, RfsExtent *extents, size_t count, GError **error);

    /* These may be NULL. See the functions below. */
    bool (*advise)(RfsSource *source, uint64_t offset, uint64_t size);
    bool (*check_untouched)(RfsSource *source, GError **error);

    /* The defaults of the sieve's options. */
    uint64_t gap, block, request;

    RfsCost cost;
};

RFS_MUST_USE bool rfs_source_read(RfsSource *source, uint64_t offset, void *buffer, size_t size,
                                  GError **error);

#define RFS_END_SIZE ((size_t)4096)

/* Reads the first RFS_END_SIZE bytes, and as many from the end of the rest. They are later compared
 * to tell a file that was appended to from one that was written anew. Not thread-safe. */
RFS_MUST_USE bool rfs_source_read_ends(RfsSource *source, uint8_t ends[2 * RFS_END_SIZE],
                                       size_t *size, GError **error);

/* Asks the kernel to read a range into its cache. Returns false, having done nothing, on storage
 * where that cannot be counted on: the kind that cannot even say what it has cached. */
bool rfs_source_advise(RfsSource *source, uint64_t offset, uint64_t size);

/* Fails if anything but appending was done to the file since it was first seen. */
RFS_MUST_USE bool rfs_source_check_untouched(RfsSource *source, GError **error);

/* A write within the same clock tick as the last would leave a file's ctime as it is, and so go
 * unnoticed. Letting that tick pass before a scan closes the gap. */
void rfs_source_outwait_stamp(const RfsSource *source);

/* Whether the file had been written within this many microseconds before now. */
bool rfs_source_is_newer_than(const RfsSource *source, int64_t age);

/* A writer that has been silent for this long is taken to have stopped. */
#define RFS_WRITER_PAUSE G_TIME_SPAN_SECOND

/* Returns `has_grown`, after watching the file for what is left of RFS_WRITER_PAUSE. */
bool rfs_source_await_growth(RfsSource *source);

/* For a private file of ours that holds some of the source's data. See rfs_grant_access(). */
void rfs_share_like(int fd, const RfsSource *source);
