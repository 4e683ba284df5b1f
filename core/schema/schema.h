/* The feature keys of a collection of Examples, and the roles that some of them play. */
#pragma once

#include "base/nearest.h"
#include "base/notes.h"
#include "column/column.h"
#include "present/presenter.h"
#include "schema/collected_stats.h"

/* How a key's values are read as tensors. */
typedef struct {
    RfsType type;
    RfsForm form; /* what those of all records have in common, as far as the statistics shows */
    const char *origin; /* "from %s"; NULL for plain numbers */
    bool is_everywhere; /* each sound record has a value */
    RfsColumn *_Atomic forms;
} RfsTyping;

#define RFS_ANY_STEP_WIDTH UINT32_MAX

/* What a side file says that a key is for. */
typedef struct {
    bool is_sound;
    uint32_t sample_rate; /* or 0 */
    bool is_class_label;
    uint32_t class_count; /* or 0 */
    uint32_t step_width;  /* values in each step, for texts in a sequence; 0 is 1 */
    bool is_foreign_box;  /* its corners are not ymin, xmin, ymax, xmax as fractions */
} RfsPurpose;

typedef struct {
    RfsKeyStats stats;
    char *name;          /* in paths */
    char *member_name;   /* in tar archives: shorter, and distinct whatever the case */
    bool is_list;        /* in JSON */
    bool is_raw;         /* its bytes are neither text nor media, whatever some of them look like */
    bool is_in_sequence; /* of TFDS */
    bool has_steps;
    bool is_one_hot;   /* it is settled only for a key that could be the label */
    RfsTyping *typing; /* NULL unless it is numeric or typed */
    RfsPurpose purpose;
    RfsColumn *_Atomic column;
    RfsPresenter *_Atomic picture; /* for images-KEY, once that is used */
} RfsKey;

typedef struct {
    RfsKey *keys; /* in the order of an RfsExample */
    size_t key_count;
    bool has_sequences;
    bool has_whole_stats; /* no index was left without its statistics of values */
    bool is_derived;      /* so it may lack keys that the options name */
    bool nan_as_null;     /* in JSON */
    const RfsDecoder *decoder;

    /* Each may be NULL. The presenters are for keys whose values are no files yet. */
    RfsKey *image, *label, *audio, *caption;
    RfsPresenter *picture, *sound;
    char *why_no_image; /* with what to do about it */

    RfsStats *stats;
    GPtrArray *tallied; /* the RfsKeyStats of each key */
    RfsBundle *bundle, *forms;
    GHashTable *by_name, *by_key[2];
    size_t shard_count;

    GMutex lock; /* guards the next */
    GHashTable *key_sets;
} RfsSchema;

/* NULL if the records have no features that we can show. It takes over the statistics, and teaches
 * the decoder if that learns. Types and roles come later: see typing.h and roles.h. `expected` is
 * NULL, or the RfsKeyStats to use if the shards have none. */
RfsSchema *rfs_schema_new(const RfsContext *context, RfsCollectedStats collected,
                          const GPtrArray *shards, RfsDecoder *decoder, GPtrArray *expected,
                          RfsNotes *notes);
void rfs_schema_free(RfsSchema *schema);

RfsKey *rfs_schema_find_name(const RfsSchema *schema, const char *name);
RfsKey *rfs_schema_find_key(const RfsSchema *schema, RfsBytes key, bool is_sequence);

static inline RfsKey *rfs_schema_find_plain(const RfsSchema *schema, const char *key)
{
    return rfs_schema_find_key(schema, rfs_bytes_of_text(key), false);
}

/* The first of these plain `keys` that qualifies. The list ends with NULL. `qualifies` is NULL if
 * any key does. */
RfsKey *rfs_schema_find_first(const RfsSchema *schema, const char *const *keys,
                              bool (*qualifies)(const RfsKey *key));

/* An option may give the key itself or its name in paths. */
RfsKey *rfs_schema_find_text(const RfsSchema *schema, RfsBytes text);

/* The same, with an error for the user. `schema` may be NULL. */
RfsKey *rfs_schema_find_option(const RfsSchema *schema, const char *text, GError **error);

/* Whether a glob matches the key itself or its name in paths. */
bool rfs_key_matches(const RfsKey *key, const char *glob);

void rfs_schema_offer_names(const RfsSchema *schema, RfsNearest *nearest);

/* The key of a record's feature. It is quickest if `previous` is that of the feature before. */
const RfsKey *rfs_schema_key_after(const RfsSchema *schema, const RfsKey *previous,
                                   const RfsFeature *feature);

/* Appends what a table calls it: the key itself, or its name in paths if that is no text, is empty,
 * or is also the key of a plain feature. */
void rfs_put_column_name(GString *out, const RfsSchema *schema, const RfsKey *key);

/* NULL, or no values, if the record lacks the key or `key` is NULL. */
const RfsFeature *rfs_key_feature(const RfsKey *key, const RfsExample *example);
RfsValues rfs_key_values(const RfsKey *key, const RfsExample *example);

/* Thread-safe. */
RfsColumn *rfs_schema_column(const RfsSchema *schema, RfsKey *key);

/* Puts a new column in `*slot` unless another thread was first, and returns the one that is there.
 */
RfsColumn *rfs_keep_column(RfsColumn *_Atomic *slot, RfsColumn *column);

/* If each record with values of the key has one file of the same type, gives that type. A key
 * with no bytes values passes, as text. */
bool rfs_key_has_one_media(const RfsSchema *schema, const RfsKey *key, RfsMedia *media);

/* The one kind that a key's values have, or RFS_KIND_NONE if they have none or several. */
RfsKind rfs_key_kind(const RfsKey *key);

static inline bool rfs_key_holds_one_bytes_value(const RfsKey *key)
{
    return rfs_key_kind(key) == RFS_KIND_BYTES && key->stats.max_count == 1;
}

static inline bool rfs_key_has_kind(const RfsKey *key, RfsKind kind)
{
    return key->stats.kinds & 1U << kind;
}

/* Whether some of its bytes values are not text, while others may be. That is never known of a
 * declared string, since it would depend on all shards. */
static inline bool rfs_key_may_mix_text(const RfsKey *key)
{
    const RfsKeyStats *stats = &key->stats;
    bool is_all_media =
        stats->max_count == 1 && stats->images + stats->values.sounds == stats->filled;

    return (stats->values.has_binary || stats->images) && !key->is_raw && !is_all_media &&
           !stats->is_string;
}

/* Whether it holds bytes in some records and numbers in others. */
static inline bool rfs_key_mixes_kinds(const RfsKey *key)
{
    return rfs_key_has_kind(key, RFS_KIND_BYTES) && !rfs_key_kind(key);
}

/* What to call a value of this key whose content suggests `media`. */
static inline RfsMedia rfs_key_media(const RfsKey *key, RfsMedia media)
{
    return key->is_raw ? RFS_MEDIA_BIN : media;
}
