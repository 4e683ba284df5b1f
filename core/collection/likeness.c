#include "collection/likeness.h"

#include "discovery/probe.h"
#include "schema/typing.h"

#define SAMPLED_SHARDS 3

RfsDigest rfs_outline_digest(const RfsCollection *collection)
{
    const RfsSchema *schema = collection->schema;
    g_autoptr(GString) recipe = g_string_new(NULL);

    for (unsigned i = 0; i < collection->shards->len; i++) {
        const char *split = collection->split_names[i];

        rfs_put_varint(recipe, rfs_collection_shard(collection, i)->count);
        rfs_put_sized(recipe, rfs_bytes_of_text(split ? split : ""));
    }
    for (size_t i = 0; schema && i < schema->key_count; i++) {
        rfs_put_sized(recipe, schema->keys[i].stats.key);
        rfs_put_varint(recipe, schema->keys[i].is_list);
        if (schema->keys[i].typing)
            rfs_put_type_recipe(recipe, &schema->keys[i].typing->type);
    }
    for (unsigned i = 0; i < collection->sets->len; i++)
        rfs_put_digest(recipe, &((const RfsValueSet *)collection->sets->pdata[i])->digest);
    return rfs_digest(rfs_bytes_of_string(recipe));
}

RfsDigest rfs_records_digest(const RfsCollection *collection)
{
    g_autoptr(GString) recipe = g_string_new(NULL);

    for (unsigned i = 0; i < collection->shards->len; i++)
        rfs_put64(recipe, rfs_collection_shard(collection, i)->info->fingerprint);
    return rfs_digest(rfs_bytes_of_string(recipe));
}

bool rfs_sample_digest(const RfsCollection *collection, RfsDigest *digest, GError **error)
{
    g_autoptr(GString) recipe = g_string_new(NULL);
    unsigned count = collection->shards->len;

    for (unsigned i = 0; i < count; i++)
        rfs_put_varint(recipe, rfs_collection_shard(collection, i)->source->size);
    for (size_t i = 0; i < SAMPLED_SHARDS; i++) {
        RfsShard *shard = rfs_collection_shard(collection, i * (count - 1) / (SAMPLED_SHARDS - 1));

        if (!rfs_sample_ends(shard->source, digest, error))
            return false;
        rfs_put_digest(recipe, digest);
    }
    *digest = rfs_digest(rfs_bytes_of_string(recipe));
    return true;
}
