/* How a shard's bytes are packed.
 *
 * A codec does two things. Its *unpacker* makes the first pass over a file, finds its way past
 * damage, and cuts the inflated bytes into spans. For each span it gives a seek point, from which
 * the codec can later load that span alone.
 *
 * A codec's spans may consist of *pieces* that unpack alone. Then a read takes only the pieces that
 * it needs, and a seek point is an array of RfsSpanPiece. */
#pragma once

#include "base/limits.h"
#include "base/numbers.h"
#include "storage/source.h"

/* About the size of a span. */
#define RFS_SPAN_SIZE RFS_MIB

/* These numbers are in the names of indexes: add new ones at the end. */
typedef enum {
    RFS_COMPRESSION_NONE,
    RFS_COMPRESSION_GZIP,
    RFS_COMPRESSION_ZLIB,
    RFS_COMPRESSION_SNAPPY,
    RFS_COMPRESSION_RIEGELI,
    RFS_COMPRESSION_DEFLATE,
    RFS_COMPRESSION_COUNT,
} RfsCompression;

/* Why the inflated bytes stop. */
typedef enum {
    RFS_STOP_NONE,
    RFS_STOP_END,        /* the last member is complete */
    RFS_STOP_UNFINISHED, /* the file ends where a writer could have flushed it */
    RFS_STOP_CUT,        /* the file ends anywhere else */
    RFS_STOP_BROKEN,     /* bytes that do not inflate */
} RfsStop;

typedef struct {
    uint64_t offset;      /* in the file */
    uint32_t packed_size; /* 0 if it is damaged */
    uint32_t end;         /* in the span */
} RfsSpanPiece;

typedef struct {
    uint64_t offset; /* this and the next are as in RfsSpanPiece */
    uint32_t packed_size;
    uint32_t piece_size;
    RfsExtent part; /* of the unpacked piece */
} RfsPieceRead;

typedef struct RfsCodec RfsCodec;

/* The start of a codec's own struct. All but the codec only read it. */
typedef struct {
    const RfsCodec *codec;
    bool is_growing; /* its user may set this: a file that ends early is then merely cut */
    RfsStop stop;
    bool can_resume;      /* at a stop: there is more that inflates further on */
    uint64_t size;        /* inflated so far */
    uint64_t input;       /* consumed so far */
    bool has_padding;     /* zeros after a member */
    uint64_t piece_count; /* so far, if the codec has pieces */
    GArray *suspect;      /* of RfsRange: the inflated bytes of members that failed a check */

    /* Where the member starts that the file ends in, unless it ends between two. */
    uint64_t member_start;
} RfsUnpacker;

struct RfsCodec {
    const char *name;

    /* Whether a file could be of this codec, by its first bytes. NULL for a codec that is
     * chosen in another way. */
    bool (*is_marked)(RfsBytes head);

    /* What to call a marked file that holds no shard. NULL if the mark alone means nothing. */
    const char *stranger;

    RfsUnpacker *(*new_unpacker)(RfsSource *source, RfsCompression compression);
    void (*free_unpacker)(RfsUnpacker *unpacker);

    /* Inflates the next span. With `most` below RFS_SPAN_SIZE, it may stop once it has that many
     * bytes. They are valid until the next call, and are empty only at a stop. Unless it is NULL,
     * `seek_point` is set to the span's. */
    bool (*next_span)(RfsUnpacker *unpacker, size_t most, RfsBytes *span, GString *seek_point,
                      GError **error);

    RfsBlock *(*load_span)(RfsSource *source, RfsBytes seek_point, GError **error);

    /* NULL unless it has pieces. Reads that follow each other may share one. */
    bool (*read_pieces)(RfsSource *source, const RfsPieceRead *reads, size_t count, GError **error);

    /* How many bytes before its span have to be unpacked to get there. NULL if that is always 0. */
    uint64_t (*run_up)(RfsBytes seek_point);

    /* Goes with that. While the result is held, the span after this one needs no new run-up. It may
     * be NULL. */
    RfsBlock *(*hold_place)(RfsSource *source, RfsBytes seek_point);

    /* The file has records of its own, with checksums, and they unpack to TFRecord frames. The
     * frame of a damaged one fails its checksum. An empty suspect range marks harmless damage. */
    bool makes_frames;
};

/* That of RFS_COMPRESSION_NONE has only a name. */
const RfsCodec *rfs_codec(RfsCompression compression);

/* Appends an RfsPieceRead for each piece that `extent` touches. Its offset is in the span. */
RFS_MUST_USE bool rfs_plan_piece_reads(const RfsSource *source, RfsBytes seek_point,
                                       RfsExtent extent, GArray *reads, GError **error);

RfsUnpacker *rfs_unpacker_new(RfsSource *source, RfsCompression compression);
void rfs_unpacker_free(RfsUnpacker *unpacker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsUnpacker, rfs_unpacker_free)

/* At a stop, goes on past the damage if that is possible. */
bool rfs_unpacker_resume(RfsUnpacker *unpacker);

/* Makes all from `member_start` to here suspect. */
void rfs_unpacker_suspect_member(RfsUnpacker *unpacker);

/* Call it at the last stop if the inflated bytes are known to be wrong at `offset`. If that is in a
 * member that the file ends in, the member becomes suspect: it may be corrupt, not merely cut. */
void rfs_unpacker_note_damage(RfsUnpacker *unpacker, uint64_t offset);
