/* What each feature key holds over many records. Statistics of shards add up to a schema. */
#pragma once

#include "base/limits.h"
#include "column/evidence.h"
#include "present/media.h"

/* A key's bytes values. Unless they all have one size, `count` and `opaque` mean nothing. */
typedef struct {
    uint64_t count;
    uint64_t opaque; /* that are neither text nor media */
    uint64_t min_size, max_size;
    bool has_binary;                   /* a value is not text */
    uint64_t sounds;                   /* records whose first value is a sound file */
    unsigned image_types, sound_types; /* a bit for each RfsMedia among the records' first values */
} RfsValueStats;

typedef struct {
    uint64_t records, min_count, max_count;
} RfsKeyCounts;

typedef struct {
    RfsBytes key;
    bool is_sequence;
    unsigned kinds;                /* a bit for each RfsKind seen */
    uint64_t records;              /* that have the key */
    uint64_t filled;               /* that have a value */
    uint64_t images;               /* whose first value is an image */
    uint64_t min_count, max_count; /* values in one of `records` */
    uint64_t max_bytes_count;
    RfsMedia image_media; /* one of the image types seen */

    /* Not in an index of version 1. */
    unsigned marks;
    unsigned step_kinds; /* as `kinds`, but of all steps of a feature list */
    RfsValueStats values;
    RfsEvidence evidence;

    /* See key_bounds.h. None of these is saved. */
    bool is_declared;
    bool may_lack;    /* some records may have no value, whatever `filled` says */
    bool is_string;   /* its values may be text or any other bytes */
    bool was_counted; /* in all shards, which gave the next */
    RfsKeyCounts counted;
} RfsKeyStats;

/* The `max_count` of a key that is declared with no bound. */
#define RFS_ANY_COUNT RFS_MAX_RECORD_SIZE

static inline bool rfs_key_is_mostly_images(const RfsKeyStats *key)
{
    return key->max_bytes_count == 1 && 2 * key->images > key->filled;
}

static inline bool rfs_key_is_in_all(const RfsKeyStats *key, uint64_t record_count)
{
    return !key->may_lack && key->filled >= record_count;
}

typedef struct RfsStats RfsStats;

RfsStats *rfs_stats_new(void);
void rfs_stats_free(RfsStats *stats);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsStats, rfs_stats_free)

/* Each may give NULL: the first if there is no such key, the second once there are too many. */
const RfsKeyStats *rfs_stats_find(const RfsStats *stats, RfsBytes key, bool is_sequence);
RfsKeyStats *rfs_stats_entry(RfsStats *stats, RfsBytes key, bool is_sequence);

void rfs_stats_add(RfsStats *stats, const RfsExample *example);
size_t rfs_stats_key_count(const RfsStats *stats);
void rfs_put_stats(GString *out, const RfsStats *stats);

/* Adds what rfs_put_stats() wrote. Fails if that is malformed. */
bool rfs_stats_merge(RfsStats *stats, RfsBytes page);

/* The same pair for the fields that version 1 lacks, which have their own page. Merge that page
 * second. */
void rfs_put_value_stats(GString *out, const RfsStats *stats);
bool rfs_stats_merge_values(RfsStats *stats, RfsBytes page);

/* The RfsKeyStats of each key, in the order of an RfsExample. Returns NULL if there were too many
 * keys. `stats` still owns the elements. */
GPtrArray *rfs_stats_keys(const RfsStats *stats);

/* Names a key in saved files. Never 0. */
uint64_t rfs_key_id(RfsBytes key, bool is_sequence);

/* The default keys of the image and the label, best first. A spare key counts only if it holds
 * integers. */
extern const char *const rfs_usual_image_keys[], *const rfs_usual_label_keys[];
extern const char *const rfs_spare_label_keys[];

/* The first of these plain `keys` that a record has, or NULL. The list ends with NULL. */
const RfsFeature *rfs_find_first_feature(const RfsExample *example, const char *const *keys);
