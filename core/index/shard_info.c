#include "index/shard_info.h"

#include "base/limits.h"

const char *rfs_damage_describe(RfsDamageCause cause)
{
    static const char *const descriptions[RFS_DAMAGE_COUNT] = {
        [RFS_DAMAGE_PAYLOAD] = "the payload fails its checksum",
        [RFS_DAMAGE_LENGTH] = "the length fails its checksum",
        [RFS_DAMAGE_TORN] = "the data is cut short",
        [RFS_DAMAGE_STREAM] = "the compressed data is corrupt",
        [RFS_DAMAGE_MEMBER] = "the compressed member that holds it fails its checksum",
        [RFS_DAMAGE_TRAILER] =
            "a compressed member fails its checksum, though its records pass theirs",
        [RFS_DAMAGE_CHUNK] = "the chunk that holds it is corrupt",
        [RFS_DAMAGE_AROUND_CHUNKS] =
            "a header, footer or padding fails its hash, but no record is lost",
        [RFS_DAMAGE_ARCHIVE] = "the archive is damaged or cut short, and members are lost",
    };
    return descriptions[cause];
}

bool rfs_damage_may_hide_records(const RfsDamage *damage)
{
    return damage->cause != RFS_DAMAGE_PAYLOAD && damage->cause != RFS_DAMAGE_TRAILER &&
           damage->cause != RFS_DAMAGE_AROUND_CHUNKS;
}

bool rfs_shard_may_hide_records(const RfsShardInfo *info)
{
    for (size_t i = 0; i < info->damage_count; i++)
        if (rfs_damage_may_hide_records(&info->damage[i]))
            return true;
    return false;
}

uint64_t rfs_shard_sound_count(const RfsShardInfo *info)
{
    uint64_t count = info->count;

    for (size_t i = 0; i < info->damage_count; i++)
        count -= info->damage[i].count;
    return count;
}

void rfs_damage_append(GArray *all, RfsDamage damage)
{
    RfsDamage *last = all->len ? &g_array_index(all, RfsDamage, all->len - 1) : NULL;

    if ((damage.cause == RFS_DAMAGE_MEMBER || damage.cause == RFS_DAMAGE_CHUNK) && last &&
        last->cause == damage.cause && last->record + last->count == damage.record)
        last->count += damage.count;
    else
        g_array_append_val(all, damage);
}

void rfs_put_shard_info(GString *out, const RfsShardInfo *info)
{
    rfs_put_varint(out, info->count);
    rfs_put_varint(out, info->size);
    rfs_put_varint(out, info->payload_bytes);
    rfs_put_varint(out, info->fingerprint);
    rfs_put_varint(out, info->flags);
    rfs_put_varint(out, info->stray_count);
    rfs_put_varint(out, info->image_key);
    rfs_put_varint(out, info->label_key);
    rfs_put_varint(out, info->damage_count);
    for (size_t i = 0; i < info->damage_count; i++) {
        rfs_put_varint(out, info->damage[i].record);
        rfs_put_varint(out, info->damage[i].count);
        rfs_put_varint(out, info->damage[i].offset);
        rfs_put_varint(out, info->damage[i].cause);
    }
    if (info->piece_count)
        rfs_put_varint(out, info->piece_count);
}

bool rfs_shard_info_parse(RfsShardInfo *info, RfsBytes page)
{
    RfsParser parser = {.rest = page};
    uint64_t end = 0;

    info->count = rfs_take_up_to(&parser, RFS_MAX_VIEW_RECORDS);
    info->size = rfs_take_up_to(&parser, INT64_MAX);
    info->payload_bytes = rfs_take_up_to(&parser, info->size);
    info->fingerprint = rfs_take_varint(&parser);
    info->flags = rfs_take_varint(&parser);
    info->stray_count = rfs_take_up_to(&parser, info->count);
    info->image_key = rfs_take_varint(&parser);
    info->label_key = rfs_take_varint(&parser);
    info->damage_count = rfs_take_up_to(&parser, page.size / 4);
    info->damage = g_new(RfsDamage, info->damage_count);
    for (size_t i = 0; i < info->damage_count; i++) {
        RfsDamage *damage = &info->damage[i];
        damage->record = rfs_take_up_to(&parser, info->count);
        damage->count = rfs_take_up_to(&parser, info->count - damage->record);
        damage->offset = rfs_take_varint(&parser);
        damage->cause = (RfsDamageCause)rfs_take_up_to(&parser, RFS_DAMAGE_COUNT - 1);
        if (damage->record < end)
            return false;
        end = damage->record + damage->count;
    }
    info->piece_count = parser.rest.size ? rfs_take_varint(&parser) : 0;
    return !parser.failed;
}

void rfs_shard_info_clear(RfsShardInfo *info)
{
    g_free(info->damage);
    *info = (RfsShardInfo){0};
}

static int compare_with_damage(const void *key, const void *element)
{
    uint64_t record = *(const uint64_t *)key;
    const RfsDamage *damage = element;

    return record < damage->record ? -1 : record - damage->record >= damage->count;
}

const RfsDamage *rfs_shard_info_damage_of(const RfsShardInfo *info, uint64_t record)
{
    if (!info->damage_count)
        return NULL;
    return bsearch(&record, info->damage, info->damage_count, sizeof(RfsDamage),
                   compare_with_damage);
}
