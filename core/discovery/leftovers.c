#include "discovery/leftovers.h"

#include "discovery/path_hints.h"

GHashTable *rfs_stems_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static char *stem_key(const RfsDiscovery *file, const char *end)
{
    const char *path = file->file.source->path;
    return g_strdup_printf("%u %.*s", file->from.search, (int)(end - path), path);
}

/* Names such as train and train_extra, or shard-1 and shard-10, are those of two shards. */
static bool starts_suffix(const RfsDiscovery *file, const char *name, const char *at)
{
    bool (*owns_name)(const char *) = file->file.container->owns_name;

    if (strchr(".~ ", *at))
        return true;
    if (g_ascii_isalnum(*at) || !owns_name)
        return false;

    g_autofree char *stem = g_strndup(name, (size_t)(at - name));
    return owns_name(stem);
}

void *rfs_stems_find_or_add(GHashTable *stems, const RfsDiscovery *file, void *value)
{
    const char *name = rfs_file_name(file->file.source->path), *at = name + 1;

    if (file->from.is_named)
        return NULL;
    for (; *at; at++) {
        g_autofree char *key = starts_suffix(file, name, at) ? stem_key(file, at) : NULL;
        void *found = key ? g_hash_table_lookup(stems, key) : NULL;
        if (found)
            return found;
    }
    g_hash_table_insert(stems, stem_key(file, at), value);
    return NULL;
}

typedef struct {
    const RfsDiscovery *found;
    RfsShard *shard;
    char *reason; /* to drop it, or NULL */
} Entry;

static const char *path_of(const Entry *entry)
{
    return entry->shard->source->path;
}

static void drop_as_copy(Entry *copy, const Entry *original)
{
    copy->reason = g_strconcat("a copy of ", path_of(original), NULL);
}

/* Whether each sound record of `copy` is in `original` too, in the same place. */
static bool adds_nothing(RfsShard *copy, RfsShard *original, bool *is_so, GError **error)
{
    g_auto(RfsCursor) in_copy = {0}, in_original = {0};

    *is_so = true;
    if (copy->info->fingerprint == original->info->fingerprint)
        return true;
    for (uint64_t i = 0; *is_so && i < copy->count; i++) {
        RfsRecord a, b = {0};

        if (!rfs_shard_locate(copy, i, &in_copy, &a, error) ||
            (i < original->count && !rfs_shard_locate(original, i, &in_original, &b, error)))
            return false;
        *is_so = a.damage || (b.shard && !b.damage && a.size == b.size && a.checksum == b.checksum);
    }
    return true;
}

static bool judge_suffixed(Entry *entry, const Entry *stem, GError **error)
{
    RfsShard *shard = entry->shard;
    bool is_copy;

    if (!adds_nothing(shard, stem->shard, &is_copy, error))
        return false;
    if (is_copy)
        drop_as_copy(entry, stem);
    else if (stem->shard->has_examples && !shard->has_examples && shard->info->stray_count &&
             !shard->info->damage_count)
        entry->reason = g_strdup("a side file of the shard that it is named after");
    else if (!rfs_is_named_like_events(path_of(entry))) /* whose names end in anything */
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s is named like a copy of %s, but has other records; leave one out with "
                        "--exclude %s, or name both as sources",
                        path_of(entry), path_of(stem), rfs_file_name(path_of(entry)));
    return true;
}

/* Whether the name of `a`, up to its first dot, is part of that of `b`. */
static bool lends_name(const Entry *a, const Entry *b)
{
    const char *name = rfs_file_name(path_of(a));
    g_autofree char *stem = g_strndup(name, strcspn(name, "."));

    return strstr(rfs_file_name(path_of(b)), stem);
}

/* For two shards with the same records. A copy has the name of its original, as in old/train or
 * "train (1)". Whoever wrote two members of a series, two splits or two runs meant to have both. */
static bool is_stray_copy(const Entry *a, const Entry *b)
{
    const RfsDiscovery *first = a->found, *second = b->found;

    if (first->from.is_named || first->from.search != second->from.search)
        return false;
    if (first->split && second->split && first->split != second->split)
        return false;
    return (lends_name(a, b) || lends_name(b, a)) && !rfs_is_named_like_events(path_of(a)) &&
           !rfs_differ_only_in_numbers(path_of(a), path_of(b));
}

/* Of two copies, the one with a split stays, or else the one with the shorter path. */
static bool is_original(const Entry *a, const Entry *b)
{
    if (!a->found->split != !b->found->split)
        return a->found->split;
    return strlen(path_of(a)) <= strlen(path_of(b));
}

static void judge_twins(Entry *entries, size_t count, RfsNotes *notes)
{
    g_autoptr(GHashTable) by_fingerprint = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (Entry *entry = entries; entry < entries + count; entry++) {
        const RfsShardInfo *info = entry->shard->info;
        if (entry->reason || !info->payload_bytes)
            continue;

        Entry *twin = g_hash_table_lookup(by_fingerprint, &info->fingerprint);
        if (twin && !is_stray_copy(twin, entry))
            rfs_warn(notes, "%s holds the same records as %s; --exclude leaves one out",
                     path_of(entry), path_of(twin));
        else if (twin && is_original(twin, entry))
            drop_as_copy(entry, twin);
        else if (twin)
            drop_as_copy(twin, entry);
        if (!entry->reason)
            g_hash_table_insert(by_fingerprint, (void *)&info->fingerprint, entry);
    }
}

static bool judge_all(Entry *entries, size_t count, RfsNotes *notes, GError **error)
{
    g_autoptr(GHashTable) stems = rfs_stems_new();

    for (Entry *entry = entries; entry < entries + count; entry++) {
        const Entry *stem = rfs_stems_find_or_add(stems, entry->found, entry);
        if (stem && !judge_suffixed(entry, stem, error))
            return false;
    }
    judge_twins(entries, count, notes);
    return true;
}

bool rfs_drop_leftovers(GArray *discoveries, GPtrArray *shards, RfsNotes *notes, GError **error)
{
    RfsDiscovery *all = (RfsDiscovery *)discoveries->data;
    g_autofree Entry *entries = g_new(Entry, shards->len);
    unsigned kept = 0;

    for (unsigned i = 0; i < shards->len; i++)
        entries[i] = (Entry){&all[i], shards->pdata[i]};

    bool ok = judge_all(entries, shards->len, notes, error);
    for (unsigned i = 0; i < shards->len; i++) {
        g_autofree char *reason = entries[i].reason;
        RfsShard *shard = shards->pdata[i];
        RfsDiscovery discovery = all[i];

        if (reason) {
            rfs_skip(notes, shard->source->path, reason);
            rfs_shard_free(shard);
            continue;
        }
        /* The dropped ones gather at the end, where shortening the array frees them. */
        all[i] = all[kept];
        all[kept] = discovery;
        shard->number = kept;
        shards->pdata[kept++] = shard;
    }
    g_array_set_size(discoveries, kept);
    g_ptr_array_set_size(shards, (int)kept);
    return ok;
}
