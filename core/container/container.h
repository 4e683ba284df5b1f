/* Where a record ends. A container says how records lie in a shard's inflated bytes, and all that
 * differs between TFRecord files and lines of text is one of its fields.
 *
 * A *frame* is a payload with what surrounds it: a header, then the payload and a terminator, which
 * the index's checksum covers, and then a footer. */
#pragma once

#include "decode/decoder.h"
#include "storage/stream.h"

typedef enum {
    RFS_MATCH_SHARD,   /* it begins as a shard does */
    RFS_MATCH_EMPTY,   /* it has no bytes */
    RFS_MATCH_UNCLEAR, /* it could be a damaged shard, or anything */
    RFS_MATCH_OTHER,   /* it is plainly something else */
} RfsMatch;

/* For a file that is more than it seems. Saved findings hold these numbers: add new ones at the
 * end.
 */
typedef enum {
    RFS_FORMAT_PLAIN,
    RFS_FORMAT_RIEGELI,
    RFS_FORMAT_TAR,
    RFS_FORMAT_ZIP,
    RFS_FORMAT_UNREADABLE, /* it may well hold records, but they are out of our reach */
} RfsFormat;

/* What the first bytes of a file show. */
typedef struct {
    RfsMatch match;
    const char *what;   /* for all but a shard: "a Git LFS pointer" */
    const char *remedy; /* for someone who named the file, or NULL */
    bool is_certain;    /* by a checksum or a magic number, whatever else the bytes may resemble */
    RfsFormat format;
    unsigned lead; /* the size of a byte order mark, which is no part of the first record */
} RfsIdentity;

typedef enum {
    RFS_FRAME_INTACT,
    RFS_FRAME_UNTERMINATED, /* which is sound only where the shard really ends */
    RFS_FRAME_BAD_PAYLOAD,
    RFS_FRAME_BAD_LENGTH,
    RFS_FRAME_TORN,
    RFS_FRAME_TOO_LARGE,
} RfsFrameState;

typedef struct {
    RfsFrameState state;
    uint64_t size; /* 0 where the stream ends */
    uint64_t payload_size;
    uint32_t checksum;

    /* If it could have features, one of these is set, and valid until the next call. */
    RfsBytes payload;
    RfsPager *pager;
} RfsFrame;

/* One pass over a stream. Start from the first group and zeros. */
typedef struct {
    RfsStream *stream;
    RfsCache *cache;
    bool verify;
    const RfsDecoder *decoder;

    uint64_t looked_ahead; /* see resync.h */
    RfsBlock *held;
    RfsPager *pager;
    uint64_t paged_from;
} RfsFramer;

/* Lets go of the last payload. */
static inline void rfs_framer_release(RfsFramer *framer)
{
    if (framer->held)
        rfs_block_unref(g_steal_pointer(&framer->held));
    if (framer->pager)
        rfs_pager_free(g_steal_pointer(&framer->pager));
}

typedef struct {
    const char *name;        /* for --format */
    unsigned id;             /* in the names of indexes, so it can never change */
    const char *noun;        /* "a %s file" */
    const char *plural;      /* "holds no %s" */
    const char *joined_name; /* of the file that holds all of a view's frames */

    bool holds_messages;  /* payloads are binary, and may have features */
    bool checks_payloads; /* frames carry checksums of their own */
    bool may_be_zlib;     /* whose two-byte header is too weak a mark among texts */

    /* Probing. `probe` wants RFS_HEAD_SIZE bytes. The other two may be NULL. */
    RfsIdentity (*probe)(RfsBytes head);
    bool (*shows_frame)(RfsBytes bytes); /* anywhere in them */
    bool (*owns_name)(const char *name); /* its extension is one that only such files have */

    /* Scanning. `next_frame` fails only for lack of memory. `find_start` is for after lost bytes,
     * and gives the first offset from which records can be trusted again. */
    bool (*next_frame)(RfsFramer *framer, uint64_t offset, RfsFrame *frame, GError **error);
    uint64_t (*find_start)(RfsFramer *framer, uint64_t offset);

    /* Locating. Only a shard's last frame can lack its terminator. */
    unsigned header_size, footer_size;
    RfsBytes terminator;

    /* Verifying: whether the header and the footer are those of this payload. NULL if it has none.
     */
    bool (*framing_agrees)(const uint8_t *header, const uint8_t *footer, uint64_t size,
                           uint32_t checksum);
} RfsContainer;

extern const RfsContainer rfs_container_tfrecord, rfs_container_lines;

#define RFS_HEAD_SIZE 512
#define RFS_MAX_HEADER_SIZE 12
#define RFS_MAX_FOOTER_SIZE 4

/* NULL gives the usual one. */
const RfsContainer *rfs_container_named(const char *name, GError **error);
