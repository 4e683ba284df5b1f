#include "discovery/search.h"

#include "base/limits.h"
#include "base/text.h"
#include "discovery/path_hints.h"
#include "saved/saved.h"

#include <fnmatch.h>
#include <inttypes.h>

size_t rfs_folder_start(const char *path, size_t at)
{
    const char *slash = memrchr(path, '/', at);
    const char *previous = slash ? memrchr(path, '/', (size_t)(slash - path)) : NULL;

    return previous ? (size_t)(previous - path) : 0;
}

bool rfs_path_matches(const char *glob, const char *path)
{
    /* A glob with no slash is for one name, which a star must not reach beyond. */
    int flags = strchr(glob, '/') ? 0 : FNM_PATHNAME;

    if (fnmatch(glob, path, flags) == 0)
        return true;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (fnmatch(glob, slash + 1, flags) == 0)
            return true;
    return false;
}

bool rfs_is_excluded(char *const *exclude, const char *path)
{
    for (char *const *glob = exclude; glob && *glob; glob++)
        if (rfs_path_matches(*glob, path))
            return true;
    return false;
}

bool rfs_search_add(RfsSearch *search, const char *path, RfsObject *object, bool is_named,
                    GError **error)
{
    if (rfs_is_excluded(search->exclude, path)) {
        rfs_skip(search->notes, path, RFS_EXCLUDED);
    } else if (!is_named && *rfs_file_name(path) == '.') {
        rfs_skip(search->notes, path, "a hidden file");
    } else if (!is_named && rfs_is_saved_file_name(rfs_file_name(path))) {
        rfs_skip(search->notes, path, "a file of an index");
    } else {
        RfsCandidate candidate = {g_strdup(path), object, search->from};
        candidate.from.is_named = is_named;
        candidate.from.is_chosen |= is_named;
        g_array_append_val(search->candidates, candidate);
    }
    return search->candidates->len <= RFS_MAX_FILES ||
           rfs_fail(error, RFS_ERROR_LIMIT, "too many files: the limit is 1,000,000 shards");
}

const char *rfs_search_reason_to_pass(const RfsSearch *search, const char *folder)
{
    const char *name = rfs_file_name(folder);

    if (*name == '.' || *name == '_')
        return "a hidden folder";
    if (strcmp(name, "lost+found") == 0)
        return "the file system's own folder";
    return rfs_is_excluded(search->exclude, folder) ? RFS_EXCLUDED : NULL;
}

bool rfs_search_add_listed(RfsSearch *search, const char *path, RfsObject *object, size_t from,
                           GHashTable *passed, GError **error)
{
    for (const char *end = path + from; (end = strchr(end, '/')); end++) {
        g_autofree char *folder = g_strndup(path, (size_t)(end - path));
        const char *reason = rfs_is_temporary_folder(rfs_file_name(folder))
                                 ? "a writer's temporary folder"
                                 : rfs_search_reason_to_pass(search, folder);
        if (!reason)
            continue;
        if (g_hash_table_add(passed, g_strdup(folder)))
            rfs_skip(search->notes, folder, reason);
        return true;
    }
    return rfs_search_add(search, path, object, false, error);
}

GPtrArray *rfs_expand_set(const char *source)
{
    const char *at = strrchr(source, '@'), *ending = at ? at + 1 : "";
    uint64_t count;

    if (!rfs_eat_number(&ending, &count) || !count || count > RFS_MAX_SHARDS ||
        (*ending && *ending != '.') || strpbrk(ending, "/?") || at == source)
        return NULL;

    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (uint64_t i = 0; i < count; i++)
        g_ptr_array_add(names, g_strdup_printf("%.*s-%05" PRIu64 "-of-%05" PRIu64 "%s",
                                               (int)(at - source), source, i, count, ending));
    return names;
}
