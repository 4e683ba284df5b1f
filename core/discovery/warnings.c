#include "discovery/warnings.h"

#include "discovery/path_hints.h"

#include <inttypes.h>

/* Damage speaks for itself, and so does a log that stops where its writer was stopped. A writer
 * leaves members of a set empty only if it has too few records to go round. */
static void check_end(const RfsProvenance *from, const RfsShard *shard, bool are_records_scarce,
                      RfsNotes *notes)
{
    const char *path = shard->source->path;
    const RfsShardInfo *info = shard->info;
    bool is_excused = from->is_chosen || rfs_shard_may_hide_records(info);
    RfsSetMember member;

    if (info->flags & RFS_SHARD_NO_TRAILER)
        rfs_note_gap(notes, is_excused || rfs_is_named_like_events(path),
                     "%s ends after a whole record, but its %s trailer is missing", path,
                     rfs_codec(shard->compression)->name);
    if (from->declared.has_count) {
        bool is_limited = shard->most_records && info->flags & RFS_SHARD_CUT_SHORT;

        if (info->count != from->declared.count && !is_limited)
            rfs_note_gap(notes, is_excused || info->count > from->declared.count,
                         "%s has %" PRIu64 " record%s, but dataset_info.json gives %" PRIu64, path,
                         info->count, info->count == 1 ? "" : "s", from->declared.count);
    } else if (!shard->source->size && !info->count && !are_records_scarce &&
               rfs_parse_set_member(path, &member) && member.total > 1) {
        rfs_note_gap(notes, is_excused, "%s is empty, as after a failed download", path);
    }
}

static void check_shard(const RfsShard *shard, bool among_examples, RfsNotes *notes)
{
    const char *path = shard->source->path, *compression = rfs_codec(shard->compression)->name;
    const RfsShardInfo *info = shard->info;

    if (info->flags & RFS_SHARD_PADDED)
        rfs_warn(notes, "%s has zero padding after its %s data", path, compression);
    if (shard->has_examples && info->stray_count)
        rfs_warn(notes, "%s: %" PRIu64 " of its records are not %s and have no features", path,
                 info->stray_count, shard->decoder->plural);
    else if (among_examples && info->stray_count)
        rfs_warn(notes,
                 "%s does not hold %s, so its records have no features; --exclude leaves it out",
                 path, shard->decoder->plural);
}

static void check_fields(const GPtrArray *shards, RfsNotes *notes)
{
    for (unsigned i = 0; i < shards->len; i++) {
        const RfsShard *shard = shards->pdata[i];
        if (shard->info->flags & RFS_SHARD_UNKNOWN_FIELDS) {
            rfs_warn(notes,
                     "%s has fields that %s lack, and they are left out; --message raw shows all",
                     shard->source->path, shard->decoder->plural);
            return;
        }
    }
}

void rfs_check_shards(const GArray *discoveries, const GPtrArray *shards, RfsNotes *notes)
{
    bool has_examples = false, are_records_scarce = true;

    check_fields(shards, notes);
    for (unsigned i = 0; i < shards->len; i++) {
        const RfsShard *shard = shards->pdata[i];
        has_examples |= shard->has_examples;
        are_records_scarce &= shard->count <= 1;
    }
    for (unsigned i = 0; i < shards->len; i++) {
        check_end(&g_array_index(discoveries, RfsDiscovery, i).from, shards->pdata[i],
                  are_records_scarce, notes);
        check_shard(shards->pdata[i], has_examples, notes);
    }
}
