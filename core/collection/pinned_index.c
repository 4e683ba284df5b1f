#include "collection/pinned_index.h"

#include <stdatomic.h>

#define SHARE_OF_MEMORY 8

typedef RfsBlock *_Atomic Slot;

/* Each shard gets one more slot than its whole pages need, for its last page. */
static uint64_t first_slot(const RfsCollection *collection, uint64_t shard)
{
    return collection->first_records[shard] / RFS_RECORDS_PER_PAGE + shard;
}

static RfsBlock *make_table(void *data, GError **error)
{
    const RfsCollection *collection = data;

    return rfs_block_new_table(collection->context->cache,
                               first_slot(collection, collection->shards->len) * sizeof(Slot),
                               "the index", error);
}

static void unpin(RfsBlock *table)
{
    for (Slot *slot = (Slot *)table->data; slot < (Slot *)(table->data + table->size); slot++)
        if (*slot)
            rfs_block_unref(*slot);
}

bool rfs_index_can_be_pinned(const RfsCollection *collection)
{
    uint64_t size =
        collection->count * RFS_RECORD_ROW_SIZE + collection->shards->len * 2 * sizeof(RfsBlock);

    return size <= collection->context->options.memory / SHARE_OF_MEMORY;
}

RfsBlock *rfs_pinned_index(const RfsCollection *collection)
{
    static const RfsBlockKind tables = {make_table, .clear = unpin};
    RfsCacheKey key = {&tables, rfs_collection_shard(collection, 0)->cache_owner};

    return rfs_index_can_be_pinned(collection)
               ? rfs_cache_get(collection->context->cache, key, (void *)collection, NULL)
               : NULL;
}

void rfs_collection_prefetch(const RfsCollection *collection, RfsBlock *pinned, uint64_t number,
                             RfsCursor *cursor)
{
    RfsShard *shard = rfs_collection_shard_of(collection, number);
    uint64_t in_shard = number - collection->first_records[shard->number];
    uint64_t index = first_slot(collection, shard->number) + in_shard / RFS_RECORDS_PER_PAGE;
    Slot *slot = pinned ? (Slot *)pinned->data + index : NULL;

    rfs_shard_prefetch(shard, in_shard, slot ? *slot : NULL, cursor);
    if (slot && cursor->page &&
        atomic_compare_exchange_strong(slot, &(RfsBlock *){NULL}, cursor->page))
        cursor->page = NULL; /* the table has taken over its reference */
}
