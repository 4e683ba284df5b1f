#include "discovery/unread_archives.h"

#include "container/foreign.h"
#include "discovery/path_hints.h"
#include "discovery/probe.h"

static char *unpacked_name(const RfsFinding *finding)
{
    const char *name = rfs_file_name(finding->candidate.path);
    return g_strndup(name, rfs_unpacked_name_size(name));
}

/* Any text can be lines, so there the extension has to tell. Logs are no part of other data. */
static bool is_of_same_sort(const RfsFinding *member, const RfsFinding *shard)
{
    const char *path = member->candidate.path, *shard_path = shard->candidate.path;
    g_autofree char *extension = rfs_inner_extension(rfs_file_name(path));
    g_autofree char *shard_extension = rfs_inner_extension(rfs_file_name(shard_path));

    if (!member->file.container->holds_messages)
        return strcmp(extension, shard_extension) == 0;
    return rfs_is_named_like_events(path) == rfs_is_named_like_events(shard_path);
}

static bool is_shard(const RfsFinding *member)
{
    return (member->identity.match == RFS_MATCH_SHARD && !rfs_finding_objection(member)) ||
           rfs_finding_has_shard_extension(member);
}

/* For two files of one name. One that cannot be read, or that was cut early, may well be a copy. */
static bool begin_alike(const RfsFinding *member, const RfsFinding *shard, bool *are_alike,
                        GError **error)
{
    g_autoptr(GString) inside = g_string_new(NULL), outside = g_string_new(NULL);

    if (member->identity.match == RFS_MATCH_SHARD && shard->identity.match == RFS_MATCH_SHARD &&
        (!rfs_read_head(&member->file, inside, error) ||
         !rfs_read_head(&shard->file, outside, error)))
        return false;
    *are_alike = memcmp(inside->str, outside->str, MIN(inside->len, outside->len)) == 0;
    return true;
}

/* `namesakes` are the findings outside that have the member's name. */
static bool has_copy(const RfsFinding *member, const GPtrArray *namesakes, bool *is_found,
                     GError **error)
{
    *is_found = false;
    for (unsigned i = 0; namesakes && i < namesakes->len && !*is_found; i++)
        if (!begin_alike(member, namesakes->pdata[i], is_found, error))
            return false;
    return true;
}

static bool check_archive(const RfsDiscoveryRequest *request, RfsFinding *archive,
                          const RfsFinding *model, GHashTable *by_name, GError **error)
{
    g_autoptr(GPtrArray) members = rfs_find_first_members(request, archive, error);
    const char *path = archive->candidate.path;

    for (unsigned i = 0; members && i < members->len; i++) {
        const RfsFinding *member = members->pdata[i];
        g_autofree char *name = unpacked_name(member);
        bool is_copy;

        if (!is_shard(member) || !is_of_same_sort(member, model))
            continue;
        if (!has_copy(member, g_hash_table_lookup(by_name, name), &is_copy, error))
            return false;
        if (!is_copy)
            return rfs_fail(error, RFS_ERROR_SOURCE,
                            "%s holds shards that are not beside it, such as %s; extract it, or "
                            "leave it out with --exclude %s",
                            path, member->candidate.path + strlen(path) + 1, rfs_file_name(path));
    }
    return members;
}

static bool is_unread_archive(const RfsFinding *finding)
{
    return rfs_finding_is_archive(finding) && rfs_finding_is_outranked(finding) &&
           !rfs_finding_objection(finding);
}

static GHashTable *group_by_name(const GPtrArray *findings)
{
    GHashTable *by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);

    for (unsigned i = 0; i < findings->len; i++) {
        g_autofree char *name = unpacked_name(findings->pdata[i]);
        GPtrArray *namesakes = g_hash_table_lookup(by_name, name);

        if (!namesakes)
            g_hash_table_insert(by_name, g_steal_pointer(&name), namesakes = g_ptr_array_new());
        if (!rfs_finding_is_archive(findings->pdata[i]))
            g_ptr_array_add(namesakes, findings->pdata[i]);
    }
    return by_name;
}

bool rfs_check_unread_archives(const RfsDiscoveryRequest *request, const GPtrArray *findings,
                               GError **error)
{
    g_autoptr(GHashTable) by_name = NULL;
    unsigned first = 0;

    while (first < findings->len && !rfs_finding_is_accepted(findings->pdata[first]))
        first++;
    if (first == findings->len)
        return true;

    const RfsFinding *model = findings->pdata[first];
    for (unsigned i = 0; i < findings->len; i++) {
        if (!is_unread_archive(findings->pdata[i]))
            continue;
        if (!by_name)
            by_name = group_by_name(findings);
        if (!check_archive(request, findings->pdata[i], model, by_name, error))
            return false;
    }
    return true;
}
