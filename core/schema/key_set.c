#include "schema/key_set.h"

#include "base/lock.h"

static void set_bit(RfsKeySet *set, const RfsKey *key, bool value)
{
    size_t index = (size_t)(key - set->schema->keys);

    set->bits[index / 8] =
        (uint8_t)((set->bits[index / 8] & ~(1U << index % 8)) | (unsigned)value << index % 8);
}

/* Takes over `set`. */
static const RfsKeySet *intern(RfsSchema *schema, RfsKeySet *set, GError **error)
{
    g_autofree RfsKeySet *owned = set;
    RFS_LOCK(&schema->lock);
    const RfsKeySet *known = g_hash_table_lookup(schema->key_sets, set);

    if (known)
        return known;
    if ((set->number = g_hash_table_size(schema->key_sets) + 1) > RFS_MAX_KEY_SETS)
        return rfs_fail_null(error, RFS_ERROR_LIMIT,
                             "past the limit of 1,024 different sets of features in a mount");
    g_hash_table_add(schema->key_sets, g_steal_pointer(&owned));
    return set;
}

const RfsKeySet *rfs_key_set_narrow(RfsSchema *schema, const RfsKeySet *before,
                                    const GPtrArray *keys, bool are_kept, GError **error)
{
    size_t size = schema->key_count / 8 + 2;
    RfsKeySet *set = g_malloc0(sizeof *set + size);

    set->identity = rfs_bytes(set->bits, size);
    set->schema = schema;
    set->bits[size - 1] = set->keeps_the_rest = !are_kept && (!before || before->keeps_the_rest);
    for (size_t i = 0; !are_kept && i < schema->key_count; i++)
        set_bit(set, &schema->keys[i], rfs_key_set_has(before, &schema->keys[i]));
    for (unsigned i = 0; i < keys->len; i++)
        set_bit(set, keys->pdata[i], are_kept);
    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++) {
        set->count += rfs_key_set_has(set, key);
        set->has_sequences |= rfs_key_set_has(set, key) && key->stats.is_sequence;
    }
    if (set->count)
        return intern(schema, set, error);
    g_free(set);
    return rfs_fail_null(error, RFS_ERROR_PATH, "that would leave no feature");
}

static bool takes(const void *set, RfsBytes key, bool is_sequence)
{
    return rfs_key_set_has(set,
                           rfs_schema_find_key(((const RfsKeySet *)set)->schema, key, is_sequence));
}

RfsFeatureFilter rfs_key_set_filter(const RfsKeySet *set)
{
    return (RfsFeatureFilter){takes, set, set->keeps_the_rest};
}
