#include "schema/schema.h"

#include "base/bytes_table.h"
#include "base/text.h"
#include "syntax/safe_name.h"

#include <fnmatch.h>
#include <stdatomic.h>

/* With a position, a value's number and an extension, this fits the 100 bytes of a tar name. */
#define MEMBER_NAME_MAX 64

/* Raw pixels and tensors can look like anything by chance, but they give themselves away together.
 */
static bool is_raw(const RfsKeyStats *stats)
{
    const RfsValueStats *values = &stats->values;

    return !rfs_key_is_mostly_images(stats) && values->min_size == values->max_size &&
           2 * values->opaque >= values->count;
}

static void name_keys(RfsSchema *schema)
{
    g_autofree RfsNaming *namings = g_new(RfsNaming, schema->key_count);

    for (size_t i = 0; i < schema->key_count; i++)
        namings[i] =
            (RfsNaming){schema->keys[i].stats.key, schema->keys[i].stats.is_sequence, NULL};
    rfs_make_safe_names(namings, schema->key_count, RFS_SAFE_NAME_MAX, false);
    for (size_t i = 0; i < schema->key_count; i++) {
        schema->keys[i].name = namings[i].name;
        g_hash_table_insert(schema->by_name, namings[i].name, &schema->keys[i]);
    }
    rfs_make_safe_names(namings, schema->key_count, MEMBER_NAME_MAX, true);
    for (size_t i = 0; i < schema->key_count; i++)
        schema->keys[i].member_name = namings[i].name;
}

static void make_cell(const void *data, uint32_t key, const RfsExample *example,
                      const RfsFeature *feature, GString *cell)
{
    rfs_put_feature_cell(cell, example, feature);
}

static RfsSchema *new_schema(RfsStats *stats, GPtrArray *tallied, size_t shard_count)
{
    RfsSchema *schema = g_new(RfsSchema, 1);

    *schema = (RfsSchema){
        .keys = g_new0(RfsKey, tallied->len + 1),
        .key_count = tallied->len,
        .stats = stats,
        .tallied = g_ptr_array_ref(tallied),
        .bundle = rfs_bundle_new(shard_count, tallied, (RfsBytes){0}, make_cell, NULL),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .by_key = {rfs_bytes_table_new(NULL), rfs_bytes_table_new(NULL)},
        .shard_count = shard_count,
        .key_sets = rfs_bytes_table_new(g_free),
    };
    g_mutex_init(&schema->lock);
    for (size_t i = 0; i < schema->key_count; i++) {
        RfsKey *key = &schema->keys[i];
        key->stats = *(const RfsKeyStats *)tallied->pdata[i];
        key->is_list = key->stats.max_count > 1 || key->stats.marks & RFS_MARK_REPEATED;
        key->is_raw = is_raw(&key->stats);
        schema->has_sequences |= key->stats.is_sequence;
        g_hash_table_insert(schema->by_key[key->stats.is_sequence], &key->stats.key, key);
    }
    name_keys(schema);
    return schema;
}

static void clear_key(RfsKey *key)
{
    g_free(key->name);
    g_free(key->member_name);
    g_free(key->picture);
    if (key->column)
        rfs_column_free(key->column);
    if (key->typing && key->typing->forms)
        rfs_column_free(key->typing->forms);
    g_free(key->typing);
}

void rfs_schema_free(RfsSchema *schema)
{
    for (size_t i = 0; i < schema->key_count; i++)
        clear_key(&schema->keys[i]);
    g_mutex_clear(&schema->lock);
    g_hash_table_unref(schema->key_sets);
    g_free(schema->why_no_image);
    g_free(schema->picture);
    g_free(schema->sound);
    g_clear_pointer(&schema->forms, rfs_bundle_free);
    g_ptr_array_unref(schema->tallied);
    g_hash_table_unref(schema->by_name);
    g_hash_table_unref(schema->by_key[0]);
    g_hash_table_unref(schema->by_key[1]);
    rfs_bundle_free(schema->bundle);
    rfs_stats_free(schema->stats);
    g_free(schema->keys);
    g_free(schema);
}

RfsKey *rfs_schema_find_name(const RfsSchema *schema, const char *name)
{
    return g_hash_table_lookup(schema->by_name, name);
}

RfsKey *rfs_schema_find_key(const RfsSchema *schema, RfsBytes key, bool is_sequence)
{
    return g_hash_table_lookup(schema->by_key[is_sequence], &key);
}

RfsKey *rfs_schema_find_first(const RfsSchema *schema, const char *const *keys,
                              bool (*qualifies)(const RfsKey *key))
{
    for (; *keys; keys++) {
        RfsKey *key = rfs_schema_find_plain(schema, *keys);
        if (key && (!qualifies || qualifies(key)))
            return key;
    }
    return NULL;
}

RfsKey *rfs_schema_find_text(const RfsSchema *schema, RfsBytes text)
{
    g_autofree char *name = g_strndup((const char *)text.data, text.size);
    RfsKey *key = rfs_schema_find_key(schema, text, false);

    key = key ? key : rfs_schema_find_key(schema, text, true);
    return key ? key : rfs_schema_find_name(schema, name);
}

RfsKey *rfs_schema_find_option(const RfsSchema *schema, const char *text, GError **error)
{
    if (!schema)
        return rfs_fail_null(error, RFS_ERROR_SOURCE, "these records have no features");

    RfsKey *key = rfs_schema_find_text(schema, rfs_bytes_of_text(text));
    if (key || !error)
        return key;

    g_auto(RfsNearest) nearest = {text};
    rfs_schema_offer_names(schema, &nearest);
    return rfs_fail_null(error, RFS_ERROR_SOURCE, "no record has this feature; %s",
                         rfs_nearest_advice(&nearest, "recordfs info lists the keys"));
}

void rfs_schema_offer_names(const RfsSchema *schema, RfsNearest *nearest)
{
    for (size_t i = 0; i < schema->key_count; i++)
        rfs_nearest_offer(nearest, schema->keys[i].name);
}

bool rfs_key_matches(const RfsKey *key, const char *glob)
{
    g_autofree char *text = g_strndup((const char *)key->stats.key.data, key->stats.key.size);
    return fnmatch(glob, text, 0) == 0 || fnmatch(glob, key->name, 0) == 0;
}

const RfsKey *rfs_schema_key_after(const RfsSchema *schema, const RfsKey *previous,
                                   const RfsFeature *feature)
{
    const RfsKey *next = previous ? previous + 1 : schema->keys;

    if (next < schema->keys + schema->key_count &&
        next->stats.is_sequence == feature->is_sequence &&
        rfs_bytes_equal(next->stats.key, feature->key))
        return next;
    return rfs_schema_find_key(schema, feature->key, feature->is_sequence);
}

void rfs_put_column_name(GString *out, const RfsSchema *schema, const RfsKey *key)
{
    RfsBytes text = key->stats.key;
    bool is_usable = text.size && rfs_is_text(text) &&
                     !(key->stats.is_sequence && rfs_schema_find_key(schema, text, false));

    rfs_put(out, is_usable ? text : rfs_bytes_of_text(key->name));
}

const RfsFeature *rfs_key_feature(const RfsKey *key, const RfsExample *example)
{
    return key ? rfs_example_find(example, key->stats.key, key->stats.is_sequence) : NULL;
}

RfsValues rfs_key_values(const RfsKey *key, const RfsExample *example)
{
    return rfs_feature_values(example, rfs_key_feature(key, example));
}

RfsColumn *rfs_keep_column(RfsColumn *_Atomic *slot, RfsColumn *column)
{
    RfsColumn *none = NULL;

    if (!atomic_compare_exchange_strong(slot, &none, column))
        rfs_column_free(column);
    return *slot;
}

RfsColumn *rfs_schema_column(const RfsSchema *schema, RfsKey *key)
{
    if (key->column)
        return key->column;

    RfsColumn *column =
        rfs_column_new_feature(schema->shard_count, &key->stats, key == schema->label);
    if (key != schema->label) /* whose distinct values the bundle lacks */
        rfs_column_join(column, schema->bundle, (uint32_t)(key - schema->keys));
    return rfs_keep_column(&key->column, column);
}

bool rfs_key_has_one_media(const RfsSchema *schema, const RfsKey *key, RfsMedia *media)
{
    const RfsKeyStats *stats = &key->stats;
    unsigned types = stats->values.image_types | stats->values.sound_types;

    *media = RFS_MEDIA_TXT;
    if (!stats->max_bytes_count)
        return true;
    *media = rfs_key_media(key, (RfsMedia)MAX(g_bit_nth_lsf(types, -1), 0));
    return stats->max_bytes_count == 1 && stats->images + stats->values.sounds == stats->filled &&
           schema->has_whole_stats && types && !(types & (types - 1));
}

RfsKind rfs_key_kind(const RfsKey *key)
{
    for (RfsKind kind = RFS_KIND_BYTES; kind < RFS_KIND_COUNT; kind++)
        if ((key->stats.kinds & ~(1U << RFS_KIND_NONE)) == 1U << kind)
            return kind;
    return RFS_KIND_NONE;
}

/* Leaves only the keys that turn out to be features. */
static void teach(RfsDecoder *decoder, GPtrArray *tallied, GString *lessons)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < tallied->len; i++) {
        RfsKeyStats *key = tallied->pdata[i];
        RfsBytes next = i + 1 < tallied->len ? ((RfsKeyStats *)tallied->pdata[i + 1])->key
                                             : rfs_bytes_of_text("");
        rfs_put_sized(lessons, key->key);
        rfs_put_varint(lessons, key->marks);
        if (decoder->learn(decoder, key->key, key->marks, next))
            tallied->pdata[kept++] = key;
    }
    g_ptr_array_set_size(tallied, (int)kept);
}

RfsSchema *rfs_schema_new(const RfsContext *context, RfsCollectedStats collected,
                          const GPtrArray *shards, RfsDecoder *decoder, GPtrArray *expected,
                          RfsNotes *notes)
{
    bool is_described = decoder->message && !decoder->learn;
    bool is_derived = shards->len && rfs_shard_is_cut(shards->pdata[0]);
    g_autoptr(RfsStats) stats = collected.stats;
    g_autoptr(GPtrArray) tallied = rfs_stats_keys(stats);

    if (!tallied) {
        rfs_warn(notes,
                 "the records are past the limit of 65,536 feature keys (or 16 MiB of them), "
                 "so only their raw bytes%s are shown",
                 is_described ? " and JSON" : "");
        tallied = g_ptr_array_new();
    } else if (!tallied->len && expected) {
        g_ptr_array_unref(tallied);
        tallied = g_ptr_array_ref(expected);
    }

    g_autoptr(GString) lessons = g_string_new(NULL);
    rfs_put_digest(lessons, &decoder->digest);
    if (decoder->learn)
        teach(decoder, tallied, lessons);
    decoder->lessons = rfs_digest(rfs_bytes_of_string(lessons));
    if (!tallied->len && !is_described && !is_derived)
        return NULL;

    RfsSchema *schema = new_schema(g_steal_pointer(&stats), tallied, shards->len);
    schema->has_whole_stats = collected.is_whole;
    schema->is_derived = is_derived;
    schema->nan_as_null = context->options.nan_as_null;
    schema->decoder = decoder;
    return schema;
}
