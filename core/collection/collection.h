/* All shards of one command, as one numbered sequence of records. Once open it does not change,
 * and threads share it without locks. */
#pragma once

#include "schema/boxes.h"
#include "schema/classes.h"
#include "schema/value_sets.h"

typedef struct {
    const char *name;
    uint64_t count;
} RfsSplit;

typedef struct RfsCollection RfsCollection;

/* What a derived collection knows, and its records do not show. A join needs only the last. */
typedef struct {
    GPtrArray *(*expected_keys)(const RfsCollection *derived); /* RfsKeyStats, if it is empty */
    RfsStats *(*bounds)(const RfsCollection *derived, const RfsStats *seen); /* if its parent has */
    void (*inherit_meaning)(RfsCollection *derived); /* into its new schema */
    GDestroyNotify free_state;
} RfsDerivedKind;

struct RfsCollection {
    RfsContext *context;
    RfsSourcePool *pool;
    RfsIndexFolder *index_folder;
    RfsNotes notes;
    const RfsContainer *container;
    RfsDecoder *decoder;
    GArray *discoveries; /* which own the shards' sources */

    GPtrArray *shards;        /* of RfsShard */
    const char **split_names; /* of each shard, or NULL */
    uint64_t *first_records;  /* of each shard, and then the count */
    uint64_t count;
    uint64_t damaged_count;
    uint64_t payload_bytes;
    uint64_t inflated_bytes; /* of the compressed shards */
    bool has_damage;         /* even if it cost no record */
    bool may_hide_records;   /* see rfs_shard_may_hide_records() */
    GArray *splits;          /* of RfsSplit, by name */
    GPtrArray *sets;         /* of RfsValueSet */

    /* See declared.h. The totals of a lazy collection count no damage. */
    RfsStats *bounds; /* NULL unless it is declared, or is cut from one that is */
    bool is_lazy;
    bool are_bytes_a_guess;
    _Atomic bool has_closed_classes; /* so a shard with another label is not as declared */
    RfsDeferral *deferral;           /* NULL unless it is lazy or published */
    RfsDownloads *downloads;         /* may be NULL */

    bool is_undecoded; /* its records are no Examples, and may be other messages */
    RfsSchema *schema; /* may be NULL, as the next two may */
    RfsClasses *classes;
    RfsBoxes *boxes;
    char *why_no_boxes;

    RfsSource all_sources; /* stands for them where it matters who may read them */
    char *folder; /* that holds all shards, with a slash at its end; the source, if that is one */

    /* For steps, windows and joins, which borrow from their parent all that is not about records.
     */
    const RfsCollection *parent;
    const RfsDerivedKind *kind;
    void *state; /* of that kind */
};

/* Indexes the shards that need it, unless it is lazy. Fails if there is damage and no sound record,
 * or any damage under the `strict` option, or if records are missing without the `partial` option.
 * `options` is copied, but the strings in it are borrowed. Joins are left to derived/join.h. */
RfsCollection *rfs_collection_open(const RfsOptions *options, char *const *sources, GError **error);

/* The same, but it reads every shard again, and neither damage nor missing records are a failure.
 */
RfsCollection *rfs_collection_verify(const RfsOptions *options, char *const *sources,
                                     GError **error);

/* Only every `parts`th shard, from number `part` on. A share cannot tell whether the whole is
 * usable, so it has no splits or schema, and fails only for `strict`. */
RfsCollection *rfs_collection_open_share(const RfsOptions *options, char *const *sources,
                                         uint64_t part, uint64_t parts, GError **error);

void rfs_collection_free(RfsCollection *collection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsCollection, rfs_collection_free)

/* A derived collection with no shards yet, which owns `state`, and what follows once it has them.
 */
RfsCollection *rfs_collection_new_derived(const RfsCollection *parent, const RfsDerivedKind *kind,
                                          void *state);
RFS_MUST_USE bool rfs_collection_number_records(RfsCollection *collection, GError **error);
void rfs_collection_count_splits(RfsCollection *collection);

/* Whether its records are steps or windows. Those of a join are as ordinary as its parent's. */
static inline bool rfs_collection_is_cut(const RfsCollection *collection)
{
    return collection->kind && collection->kind->inherit_meaning;
}

/* The one whose records lie in files. */
static inline const RfsCollection *rfs_collection_root(const RfsCollection *collection)
{
    while (collection->parent)
        collection = collection->parent;
    return collection;
}

static inline RfsShard *rfs_collection_shard(const RfsCollection *collection, size_t number)
{
    return collection->shards->pdata[number];
}

/* The number in the collection of a shard's record. */
static inline uint64_t rfs_collection_number(const RfsCollection *collection, const RfsShard *shard,
                                             uint64_t record)
{
    return collection->first_records[shard->number] + record;
}

/* The shard as it lies in its file, for reports. */
static inline const RfsShard *rfs_collection_file_shard(const RfsCollection *collection,
                                                        size_t number)
{
    return rfs_shard_root(rfs_collection_shard(collection, number));
}

/* See tensor_records.h. */
bool rfs_has_tensor_records(const RfsCollection *collection);

/* The place of a shard's split among `splits`, or their count if it has none. */
unsigned rfs_collection_split_number(const RfsCollection *collection, size_t shard);

/* The first split that is named for training, or NULL. */
const RfsSplit *rfs_collection_training_split(const RfsCollection *collection);

RfsShard *rfs_collection_shard_of(const RfsCollection *collection, uint64_t record);

RFS_MUST_USE bool rfs_collection_locate(const RfsCollection *collection, uint64_t number,
                                        RfsCursor *cursor, RfsRecord *record, GError **error);

/* Makes sure that some of its shards have their indexes. */
RFS_MUST_USE bool rfs_collection_index(const RfsCollection *collection, const GPtrArray *shards,
                                       GError **error);

/* The damage of a shard, as far as it is known from the start. */
static inline size_t rfs_known_damage_count(const RfsCollection *collection, const RfsShard *shard)
{
    return collection->is_lazy ? 0 : shard->info->damage_count;
}

/* The mean size of a frame; at least 1. */
uint64_t rfs_collection_frame_size(const RfsCollection *collection);

/* Appends where a shard's damage is and what it is, as one sentence. */
void rfs_put_damage(GString *out, const RfsShard *shard, const RfsDamage *damage);
