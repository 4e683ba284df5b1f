#include "schema/old_indexes.h"

#include "column/categories.h"
#include "column/key_stats.h"
#include "shard/shard.h"
#include "shard/verified_reads.h"

static bool is_outdated(const RfsShard *shard)
{
    return shard->has_examples && shard->index.version < 2;
}

static bool needs_more_than_version_1(const RfsKeyStats *key)
{
    g_autofree char *text = g_strndup((const char *)key->key.data, key->key.size);

    return (key->max_bytes_count && !rfs_key_is_mostly_images(key)) || key->is_sequence ||
           g_strv_contains(rfs_box_label_keys, text) || g_strv_contains(rfs_spare_label_keys, text);
}

typedef struct {
    const GPtrArray *shards;
    RfsProgress progress;
} Upgrade;

static bool upgrade_shard(void *data, size_t index, GError **error)
{
    Upgrade *upgrade = data;
    RfsShard *shard = upgrade->shards->pdata[index];

    return !is_outdated(shard) || (rfs_saved_upgrade(&shard->index, &upgrade->progress, error) &&
                                   rfs_shard_load_info(shard, error));
}

GPtrArray *rfs_upgrade_indexes(RfsContext *context, const GPtrArray *shards, const GPtrArray *keys,
                               GError **error)
{
    g_autoptr(GPtrArray) current = g_ptr_array_new();
    Upgrade upgrade = {shards, {context, "upgrading indexes"}};
    bool is_needed = context->options.types;

    for (unsigned i = 0; i < keys->len && !is_needed; i++)
        is_needed = needs_more_than_version_1(keys->pdata[i]);
    for (unsigned i = 0; i < shards->len; i++) {
        RfsShard *shard = shards->pdata[i];

        if (is_needed || !is_outdated(shard))
            g_ptr_array_add(current, shard);
        if (is_needed && is_outdated(shard))
            upgrade.progress.total += shard->source->size;
    }
    if (!upgrade.progress.total)
        return g_steal_pointer(&current);
    g_message("upgrading the indexes of an earlier release, which reads their shards once more");

    bool ok = rfs_scan_in_parallel(context, shards->len, upgrade_shard, &upgrade, error);
    rfs_progress_end(&upgrade.progress);
    return ok ? g_steal_pointer(&current) : NULL;
}

bool rfs_index_misses_tensors(RfsShard *shard)
{
    g_auto(RfsCursor) cursor = {0};
    g_auto(RfsParsedRecord) first = {0};
    RfsRecord record;

    if (shard->index.version > 2 || shard->has_examples || !shard->info->stray_count ||
        shard->decoder->message || shard->deferral || rfs_source_outermost(shard->source)->object ||
        !rfs_shard_locate(shard, 0, &cursor, &record, NULL) || record.damage ||
        !rfs_record_load(&record, &first, NULL) || !rfs_record_page(&first, NULL))
        return false;
    rfs_decode(shard->decoder, &first.example, first.example.payload, first.example.pager);
    return first.example.is_tensor;
}
