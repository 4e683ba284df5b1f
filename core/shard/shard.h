/* One indexed file, and where its records are. Once open, a shard is shared without locks. */
#pragma once

#include "index/scan.h"

/* Where the facts of an RfsShardFile come from. */
typedef enum {
    RFS_PROBED,
    RFS_REPLACED,  /* probed, and not what the manifest knew under its name */
    RFS_RECALLED,  /* from the manifest, which knows this very file */
    RFS_LOOKALIKE, /* from a published manifest, which knows one of its path and size */
    RFS_PRESUMED,  /* from metadata; it has no sample yet */
} RfsKnowledge;

/* A file that is taken for a shard, as far as it is known without an index. */
typedef struct {
    RfsSource *source;
    const RfsContainer *container;
    RfsCompression compression;
    RfsDigest sample;        /* of its first and last bytes, or of a remote one's version */
    uint64_t most_records;   /* to take from it; 0 for all */
    bool is_growing;         /* so an unfinished last record is left out, and is no damage */
    unsigned lead;           /* bytes before its first record; see RfsIdentity */
    const char *side_folder; /* that has its side files; NULL for its own. It is interned. */
    RfsKnowledge knowledge;
} RfsShardFile;

typedef struct RfsShard RfsShard;
typedef struct RfsDeferral RfsDeferral;

/* See deferral.h. */
typedef enum {
    RFS_SHARD_OPEN,
    RFS_SHARD_DEFERRED,
    RFS_SHARD_OPENING,
    RFS_SHARD_REFUSED,
} RfsShardState;

/* How to make a shard out of the records of another; see assembly.h. */
typedef struct {
    RfsDigest name; /* of its index */
    bool (*build)(const void *data, RfsShard *shard, RfsWriter *writer, RfsProgress *progress,
                  GError **error);
    const void *data;

    /* For a shard that has one record for each of its parent's, with values from elsewhere. It is
     * the parent's source, but only as readable as those values are too. Otherwise NULL. */
    RfsSource *joined_source;
} RfsDerivation;

struct RfsShard { /* NOLINT(clang-analyzer-optin.performance.Padding): it reads best so */
    RfsSource *source;
    const RfsContainer *container;
    RfsCompression compression;
    uint32_t number; /* among the shards that are read together */

    uint64_t count;
    uint64_t size;     /* inflated; only a guess if it is compressed and was declared */
    bool has_examples; /* or whatever else its decoder reads */

    const RfsDecoder *decoder;
    const RfsScanListener *listener;
    unsigned lead;
    const char *side_folder;
    uint64_t cache_owner;
    RfsDiskCache *disk_cache; /* NULL if there is none, or the shard is as quick to read */
    RfsLane lane;             /* of the tasks that read it ahead */

    /* Opening a declared shard writes the fields from here up to `cost.prefetch`, with no lock.
     * Touch none of them before the shard is open. */
    const RfsShardInfo *info;
    RfsShardInfo loaded_info; /* private */
    RfsSaved index;
    uint64_t spare_label_key; /* as in the info, for RFS_SECTION_SPARE_CELLS */
    bool is_verified;         /* the pass that built the index checked payloads */
    uint64_t most_records;
    bool is_growing;
    bool was_scanned;        /* by this process */
    uint64_t longest_run_up; /* as far as a few samples show */
    RfsCost cost;

    /* For a derived shard, which has the source and the number of its parent. */
    RfsShard *parent;
    RfsDerivation derivation;

    RfsDeferral *deferral; /* NULL if it is open from the start */
    _Atomic RfsShardState state;
    GError *failure; /* of the last try to open it; the deferral guards it */

    RfsShard *_Atomic stand_in; /* private */
};

/* Appends what tells a file, as it is now, from all others. It is for the names of saved files. */
void rfs_put_file_identity(GString *recipe, const RfsSource *source, const RfsDigest *sample);

/* What it costs to read a source through spans. */
RfsCost rfs_span_cost(const RfsSource *source);

/* It has no index yet. The file's source and the decoder are borrowed. */
RfsShard *rfs_shard_new(const RfsShardFile *file, uint32_t number, RfsIndexFolder *index_folder,
                        const RfsDecoder *decoder, const RfsScanListener *listener);

/* Each gives a new shard its index. The first returns false if none was saved. */
bool rfs_shard_find_index(RfsShard *shard, const RfsShardFile *file);
RFS_MUST_USE bool rfs_shard_scan(RfsShard *shard, const RfsShardFile *file, RfsProgress *progress,
                                 GError **error);

/* Reads the info again, after the index was upgraded. */
RFS_MUST_USE bool rfs_shard_load_info(RfsShard *shard, GError **error);

/* Tells the manifest what it takes to do without the index at the next start. */
void rfs_shard_note_index(const RfsShard *shard);

/* For the name of a saved file that rests on these shards, which have their indexes. */
void rfs_put_shards_recipe(GString *out, const GPtrArray *shards);

/* Opens the index of a derived shard, or builds it. */
RfsShard *rfs_shard_derive(RfsShard *parent, const RfsDerivation *derivation, RfsProgress *progress,
                           GError **error);

/* A derived shard with no records, for a shard that is left out. It lasts as long as that. */
RfsShard *rfs_shard_stand_in(RfsShard *shard);

static inline bool rfs_shard_is_stand_in(const RfsShard *shard)
{
    return shard->parent && !shard->derivation.build;
}

/* Whether its records are steps or windows. */
static inline bool rfs_shard_is_cut(const RfsShard *shard)
{
    return shard->parent && !shard->derivation.joined_source;
}

/* The one whose records lie in a file. */
static inline RfsShard *rfs_shard_root(const RfsShard *shard)
{
    while (shard->parent)
        shard = shard->parent;
    return (RfsShard *)shard;
}

void rfs_shard_free(RfsShard *shard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsShard, rfs_shard_free)

/* Whether its bytes have to be inflated, by itself or with its archive. */
static inline bool rfs_shard_is_compressed(const RfsShard *shard)
{
    return shard->compression || rfs_source_is_in_compressed_tar(shard->source);
}

/* How many bytes before the span of `offset` have to be unpacked to get there; 0 if that cannot be
 * found. It is 0 for all but large chunks. */
uint64_t rfs_shard_run_up(RfsShard *shard, uint64_t offset);

/* Whether it stops in the middle of a record or of a compressed stream, as it would while it is
 * being written. */
bool rfs_shard_is_unfinished(const RfsShard *shard);

/* Where a record's frame is; see container.h. */
typedef struct {
    RfsShard *shard;
    uint64_t number; /* in the shard */
    uint64_t offset; /* of the frame, in the inflated bytes */
    uint32_t frame_size;
    uint32_t payload_offset; /* in the frame */
    uint32_t size;           /* of the payload; at least 1 if damaged, so readers meet the error */
    uint32_t checksum;
    const RfsDamage *damage;
} RfsRecord;

/* What it costs to get to a record from the one that was read before it, which may be NULL. */
static inline uint64_t rfs_seek_cost(const RfsRecord *before, const RfsRecord *record)
{
    uint64_t most = record->shard->cost.seek;

    return before && before->shard == record->shard
               ? MIN(record->offset - before->offset - before->frame_size, most)
               : most;
}

/* Holds on to the last index page used. Start from zeros. */
typedef struct {
    const RfsShard *shard;
    uint64_t first, count;
    const uint8_t *rows;
    RfsBlock *page;  /* which holds the rows; NULL if they are borrowed from a pinned page */
    bool is_of_scan; /* the pages that it leaves push no others out of the cache */
} RfsCursor;

void rfs_cursor_clear(RfsCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsCursor, rfs_cursor_clear)

/* From the record's row in the index. Returns false if that makes no sense. */
bool rfs_shard_describe(RfsShard *shard, uint64_t number, RfsRecordRow row, RfsRecord *record);

RFS_MUST_USE bool rfs_shard_locate(RfsShard *shard, uint64_t number, RfsCursor *cursor,
                                   RfsRecord *record, GError **error);

/* See rfs_collection_prefetch(). `page` is NULL, or the record's page from an earlier cursor, which
 * this one then borrows. The cursor ends up on the record's page, or on none. */
void rfs_shard_prefetch(RfsShard *shard, uint64_t number, const RfsBlock *page, RfsCursor *cursor);

/* Sets an error that names the record and returns false. */
bool rfs_record_fail(const RfsRecord *record, const char *problem, GError **error);

/* What is wrong with a damaged record. */
char *rfs_record_damage(const RfsRecord *record, GError **error);

/* Fails for a damaged record. */
RFS_MUST_USE bool rfs_record_check(const RfsRecord *record, GError **error);
