#include "column/key_stats.h"

#include "base/bytes_table.h"
#include "base/digest.h"

#define MAX_KEY_BYTES (16 * RFS_MIB)
#define REMEMBERED_KEYS 64

const char *const rfs_usual_image_keys[] = {"image/encoded", "image", NULL};
const char *const rfs_usual_label_keys[] = {"image/class/label", "label", NULL};
const char *const rfs_spare_label_keys[] = {"class", "target", NULL};

struct RfsStats {
    GHashTable *keys[2]; /* sets of RfsKeyStats, by is_sequence */
    size_t key_count, key_bytes;
    bool has_too_many;
    RfsKeyStats *previous[REMEMBERED_KEYS]; /* the next record most likely has the same keys */
};

RfsStats *rfs_stats_new(void)
{
    RfsStats *stats = g_new0(RfsStats, 1);

    for (int i = 0; i < 2; i++)
        stats->keys[i] = rfs_bytes_table_new(g_free);
    return stats;
}

void rfs_stats_free(RfsStats *stats)
{
    for (int i = 0; i < 2; i++)
        g_hash_table_unref(stats->keys[i]);
    g_free(stats);
}

const RfsKeyStats *rfs_stats_find(const RfsStats *stats, RfsBytes key, bool is_sequence)
{
    return g_hash_table_lookup(stats->keys[is_sequence], &key);
}

RfsKeyStats *rfs_stats_entry(RfsStats *stats, RfsBytes key, bool is_sequence)
{
    RfsKeyStats *entry = g_hash_table_lookup(stats->keys[is_sequence], &key);

    if (entry)
        return entry;
    stats->has_too_many |=
        ++stats->key_count > RFS_MAX_FEATURE_KEYS || (stats->key_bytes += key.size) > MAX_KEY_BYTES;
    if (stats->has_too_many)
        return NULL;
    entry = g_malloc(sizeof *entry + key.size);
    *entry = (RfsKeyStats){rfs_bytes(entry + 1, key.size), is_sequence, .min_count = UINT64_MAX,
                           .values.min_size = UINT64_MAX};
    memcpy(entry + 1, key.data, key.size);
    g_hash_table_add(stats->keys[is_sequence], entry);
    return entry;
}

static void add_up(RfsKeyStats *sum, const RfsKeyStats *part)
{
    sum->kinds |= part->kinds;
    sum->records += part->records;
    sum->filled += part->filled;
    sum->images += part->images;
    sum->min_count = MIN(sum->min_count, part->min_count);
    sum->max_count = MAX(sum->max_count, part->max_count);
    sum->max_bytes_count = MAX(sum->max_bytes_count, part->max_bytes_count);
    sum->image_media = MAX(sum->image_media, part->image_media);
    sum->values.image_types |= part->images ? 1U << part->image_media : 0;
}

static void add_up_values(RfsValueStats *sum, const RfsValueStats *part)
{
    sum->count += part->count;
    sum->opaque += part->opaque;
    sum->min_size = MIN(sum->min_size, part->min_size);
    sum->max_size = MAX(sum->max_size, part->max_size);
    sum->has_binary |= part->has_binary;
    sum->sounds += part->sounds;
    sum->image_types |= part->image_types;
    sum->sound_types |= part->sound_types;
}

/* Once two sizes and a value that is not text have been seen, no value needs another look. */
static bool wants_more(const RfsValueStats *sum)
{
    return sum->min_size >= sum->max_size || !sum->has_binary;
}

static void add_value(RfsValueStats *sum, RfsPager *pager, RfsBytes value)
{
    RfsMedia media = rfs_media_of(pager, value);

    sum->has_binary |= media != RFS_MEDIA_TXT;
    if (sum->min_size >= sum->max_size)
        add_up_values(sum, &(RfsValueStats){1, media == RFS_MEDIA_BIN, value.size, value.size});
}

static void add_values(RfsValueStats *sum, RfsValues values)
{
    for (RfsValue value; wants_more(sum) && rfs_values_next(&values, &value);)
        add_value(sum, values.pager, value.bytes);
}

/* Elsewhere a feature list has the kind of its first step, but tables show all. */
static void add_steps(RfsKeyStats *sum, const RfsExample *example, const RfsFeature *feature)
{
    for (uint32_t i = 0; i < feature->step_count; i++) {
        const RfsStep *step = &example->steps[feature->first_step + i];
        sum->step_kinds |= 1U << step->kind;
        sum->values.has_binary |= step->kind == RFS_KIND_BYTES && feature->kind != RFS_KIND_BYTES;
    }
}

static void add_bytes(RfsKeyStats *sum, const RfsExample *example, const RfsFeature *feature)
{
    RfsBytes first = rfs_feature_first(example, feature).bytes;
    RfsMedia media = rfs_binary_media_of(example->pager, first);

    sum->max_bytes_count = MAX(sum->max_bytes_count, feature->count);
    if (feature->count > 1)
        add_values(&sum->values, rfs_feature_values(example, feature));
    else if (wants_more(&sum->values))
        add_value(&sum->values, example->pager, first);
    if (rfs_media_is_image(media)) {
        sum->images++;
        sum->image_media = MAX(sum->image_media, media);
        sum->values.image_types |= 1U << media;
    } else if (rfs_media_is_sound(media)) {
        sum->values.sounds++;
        sum->values.sound_types |= 1U << media;
    }
}

static void add_feature(RfsKeyStats *sum, const RfsExample *example, const RfsFeature *feature)
{
    sum->kinds |= 1U << feature->kind;
    sum->marks |= feature->marks;
    sum->records++;
    sum->filled += feature->count > 0;
    sum->min_count = MIN(sum->min_count, feature->count);
    sum->max_count = MAX(sum->max_count, feature->count);
    if (feature->kind == RFS_KIND_BYTES && feature->count)
        add_bytes(sum, example, feature);
    if (feature->is_sequence)
        add_steps(sum, example, feature);
    rfs_evidence_add(&sum->evidence, example, feature);
}

void rfs_stats_add(RfsStats *stats, const RfsExample *example)
{
    for (uint32_t i = 0; i < example->feature_count && !stats->has_too_many; i++) {
        const RfsFeature *feature = &example->features[i];
        RfsKeyStats **entry = &stats->previous[i % REMEMBERED_KEYS];

        if (!*entry || (*entry)->is_sequence != feature->is_sequence ||
            !rfs_bytes_equal((*entry)->key, feature->key))
            *entry = rfs_stats_entry(stats, feature->key, feature->is_sequence);
        if (*entry)
            add_feature(*entry, example, feature);
    }
}

size_t rfs_stats_key_count(const RfsStats *stats)
{
    return stats->key_count;
}

GPtrArray *rfs_stats_keys(const RfsStats *stats)
{
    if (stats->has_too_many)
        return NULL;

    GPtrArray *sorted = g_ptr_array_new();
    for (int i = 0; i < 2; i++)
        rfs_bytes_table_list(stats->keys[i], sorted);
    return sorted;
}

void rfs_put_stats(GString *out, const RfsStats *stats)
{
    g_autoptr(GPtrArray) keys = rfs_stats_keys(stats);

    rfs_put_varint(out, stats->has_too_many);
    for (unsigned i = 0; keys && i < keys->len; i++) {
        const RfsKeyStats *entry = keys->pdata[i];
        rfs_put_sized(out, entry->key);
        rfs_put_varint(out, entry->is_sequence);
        rfs_put_varint(out, entry->kinds);
        rfs_put_varint(out, entry->records);
        rfs_put_varint(out, entry->filled);
        rfs_put_varint(out, entry->images);
        rfs_put_varint(out, entry->min_count);
        rfs_put_varint(out, entry->max_count);
        rfs_put_varint(out, entry->max_bytes_count);
        rfs_put_varint(out, entry->image_media);
    }
}

bool rfs_stats_merge(RfsStats *stats, RfsBytes page)
{
    RfsParser parser = {.rest = page};

    stats->has_too_many |= rfs_take_up_to(&parser, 1);
    while (parser.rest.size && !stats->has_too_many) {
        RfsKeyStats part = {.key = rfs_take_sized(&parser)};
        part.is_sequence = rfs_take_up_to(&parser, 1);
        part.kinds = (unsigned)rfs_take_up_to(&parser, (1U << RFS_KIND_COUNT) - 1);
        part.records = rfs_take_up_to(&parser, RFS_MAX_VIEW_RECORDS);
        part.filled = rfs_take_up_to(&parser, part.records);
        part.images = rfs_take_up_to(&parser, part.filled);
        part.min_count = rfs_take_up_to(&parser, RFS_MAX_RECORD_SIZE);
        part.max_count = rfs_take_up_to(&parser, RFS_MAX_RECORD_SIZE);
        part.max_bytes_count = rfs_take_up_to(&parser, part.max_count);
        part.image_media = (RfsMedia)rfs_take_up_to(&parser, RFS_MEDIA_COUNT - 1);

        RfsKeyStats *entry =
            parser.failed ? NULL : rfs_stats_entry(stats, part.key, part.is_sequence);
        if (entry)
            add_up(entry, &part);
    }
    return !parser.failed;
}

void rfs_put_value_stats(GString *out, const RfsStats *stats)
{
    g_autoptr(GPtrArray) keys = rfs_stats_keys(stats);

    for (unsigned i = 0; keys && i < keys->len; i++) {
        const RfsKeyStats *entry = keys->pdata[i];
        rfs_put_sized(out, entry->key);
        rfs_put_varint(out, entry->is_sequence);
        rfs_put_varint(out, entry->values.count);
        rfs_put_varint(out, entry->values.opaque);
        rfs_put_varint(out, entry->values.min_size);
        rfs_put_varint(out, entry->values.max_size);
        rfs_put_varint(out, entry->values.has_binary);
        rfs_put_varint(out, entry->values.sounds);
        rfs_put_varint(out, entry->values.image_types);
        rfs_put_varint(out, entry->values.sound_types);
        rfs_put_varint(out, entry->marks);
        rfs_put_varint(out, entry->step_kinds);
        rfs_put_evidence(out, &entry->evidence);
    }
}

bool rfs_stats_merge_values(RfsStats *stats, RfsBytes page)
{
    RfsParser parser = {.rest = page};

    while (parser.rest.size) {
        RfsBytes key = rfs_take_sized(&parser);
        RfsKeyStats *entry = g_hash_table_lookup(stats->keys[rfs_take_up_to(&parser, 1)], &key);
        RfsValueStats part = {.count = rfs_take_varint(&parser)};

        part.opaque = rfs_take_up_to(&parser, part.count);
        part.min_size = rfs_take_varint(&parser);
        part.max_size = rfs_take_up_to(&parser, RFS_MAX_RECORD_SIZE);
        part.has_binary = rfs_take_up_to(&parser, 1);
        part.sounds = rfs_take_up_to(&parser, RFS_MAX_VIEW_RECORDS);
        part.image_types = (unsigned)rfs_take_up_to(&parser, (1U << RFS_MEDIA_COUNT) - 1);
        part.sound_types = (unsigned)rfs_take_up_to(&parser, (1U << RFS_MEDIA_COUNT) - 1);
        if (!entry)
            return false;
        add_up_values(&entry->values, &part);
        entry->marks |= (unsigned)rfs_take_up_to(&parser, UINT8_MAX);
        entry->step_kinds |= (unsigned)rfs_take_up_to(&parser, (1U << RFS_KIND_COUNT) - 1);
        rfs_evidence_merge(&entry->evidence, &parser);
    }
    return !parser.failed;
}

uint64_t rfs_key_id(RfsBytes key, bool is_sequence)
{
    return (rfs_load64(rfs_digest(key).bytes) & ~(uint64_t)3) | (uint64_t)is_sequence << 1 | 1;
}

const RfsFeature *rfs_find_first_feature(const RfsExample *example, const char *const *keys)
{
    const RfsFeature *feature = NULL;

    for (; *keys && !feature; keys++)
        feature = rfs_example_find(example, rfs_bytes_of_text(*keys), false);
    return feature;
}
