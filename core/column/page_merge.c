#include "column/page_merge.h"

#include "base/lock.h"
#include "saved/manifest.h"

typedef struct {
    const GPtrArray *shards;
    const RfsPageMerge *merge;
    GMutex lock; /* held while a page is added */
} Merging;

static bool merge_page(void *data, size_t index, GError **error)
{
    Merging *merging = data;
    const RfsPageMerge *merge = merging->merge;
    RfsShard *shard = merging->shards->pdata[index];

    if (!shard->has_examples)
        return true;
    g_autoptr(RfsBlock) page = merge->load(merge->data, shard, error);
    if (!page)
        return false;

    RFS_LOCK(&merging->lock);
    return merge->add(merge->data, rfs_block_bytes(page)) ||
           rfs_fail_malformed(error, &shard->index);
}

static const RfsShard *first_with_pages(const GPtrArray *shards)
{
    for (unsigned i = 0; i < shards->len; i++)
        if (((const RfsShard *)shards->pdata[i])->has_examples)
            return shards->pdata[i];
    return NULL;
}

bool rfs_merge_pages(const RfsContext *context, const GPtrArray *shards, const RfsPageMerge *merge,
                     GError **error)
{
    const RfsShard *first = first_with_pages(shards);

    if (!first)
        return true;

    RfsIndexFolder *index_folder = first->index.index_folder;
    g_autoptr(GString) text = g_string_new(merge->what);
    rfs_put_sized(text, merge->key);
    rfs_put_digest(text, &first->decoder->lessons);
    rfs_put_shards_recipe(text, shards);

    RfsDigest name = rfs_digest(rfs_bytes_of_string(text));
    RfsBytes known = rfs_manifest_find(index_folder, name);
    if (known.data)
        return merge->add(merge->data, known) || rfs_fail_malformed(error, &first->index);

    Merging merging = {shards, merge};
    g_mutex_init(&merging.lock);
    bool ok = rfs_scan_in_parallel(context, shards->len, merge_page, &merging, error);
    g_mutex_clear(&merging.lock);
    if (ok) {
        merge->put(g_string_truncate(text, 0), merge->data);
        rfs_manifest_note(index_folder, name, rfs_bytes_of_string(text));
    }
    return ok;
}
