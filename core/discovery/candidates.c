#include "discovery/candidates.h"

#include "base/text.h"
#include "discovery/links.h"
#include "discovery/path_hints.h"
#include "discovery/search.h"
#include "discovery/source_list.h"
#include "remote/url.h"
#include "storage/own_mounts.h"

#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

/* Keeps the names of links, which may name a split, unless a ".." makes them mislead. */
static char *absolute_path(const char *path)
{
    g_autofree char *name = g_path_get_basename(path); /* which ignores a slash at the end */
    g_autofree char *folder = g_strdup_printf("%.*s.", (int)(g_strrstr(path, name) - path), path);
    g_autofree char *resolved = strstr(path, "..") ? realpath(folder, NULL) : NULL;

    return resolved ? g_canonicalize_filename(name, resolved) : g_canonicalize_filename(path, NULL);
}

/* Where `path` is in a recordfs mount, or NULL. Its last component is not touched: it may be a
 * mountpoint whose daemon is dead. */
static char *place_in_own_mount(const RfsSearch *search, const char *path)
{
    if (!search->own_mounts->len)
        return NULL;

    g_autofree char *folder = g_path_get_dirname(path), *real_folder = realpath(folder, NULL);
    g_autofree char *real =
        g_build_filename(real_folder ? real_folder : folder, rfs_file_name(path), NULL);
    return g_strdup(rfs_path_in_own_mount(search->own_mounts, real));
}

/* Why a search that comes upon this name must not go in, or NULL. */
static const char *reason_to_stay_out(const RfsSearch *search, const char *path)
{
    g_autofree char *place = place_in_own_mount(search, path);

    if (place && !*place)
        return "a recordfs mount";
    return rfs_is_temporary_folder(rfs_file_name(path)) && g_file_test(path, G_FILE_TEST_IS_DIR)
               ? "a writer's temporary folder"
               : NULL;
}

/* Adds the files in `folder` whose names start with `prefix`, and its folders to `pending`. */
static bool add_entries(RfsSearch *search, const char *folder, const char *prefix, GQueue *pending,
                        GError **error)
{
    DIR *entries = opendir(folder);
    bool ok = true;

    if (!entries)
        return rfs_fail_system(error, RFS_ERROR_IO, "cannot list %s", folder);
    for (const struct dirent *entry; ok && (errno = 0, entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (!g_str_has_prefix(name, prefix) || !strcmp(name, ".") || !strcmp(name, ".."))
            continue;

        g_autofree char *path = g_build_filename(folder, name, NULL);
        const char *reason = entry->d_type == DT_REG ? NULL : reason_to_stay_out(search, path);
        bool is_folder =
            !reason && entry->d_type != DT_REG && g_file_test(path, G_FILE_TEST_IS_DIR);

        if (is_folder && pending)
            reason = rfs_search_reason_to_pass(search, path);
        if (reason)
            rfs_skip(search->notes, path, reason);
        else if (!is_folder)
            ok = rfs_search_add(search, path, NULL, false, error);
        else if (pending && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            g_ptr_array_add(search->links, g_steal_pointer(&path));
        else if (pending)
            g_queue_push_tail(pending, g_steal_pointer(&path));
    }
    if (ok && errno)
        ok = rfs_fail_system(error, RFS_ERROR_IO, "cannot list %s", folder);
    closedir(entries);
    return ok;
}

static bool is_first_visit(RfsSearch *search, const char *folder)
{
    struct stat status;

    return stat(folder, &status) != 0 ||
           g_hash_table_add(search->visited, g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev,
                                                             (uintmax_t)status.st_ino));
}

/* A view shows each record in several of its files and folders, so only one of them is taken. */
static bool add_folder(RfsSearch *search, const char *folder, GQueue *pending, GError **error)
{
    g_autofree char *joined = g_build_filename(folder, search->joined_name, NULL);
    g_autofree char *place = place_in_own_mount(search, joined);

    if (!is_first_visit(search, folder)) {
        rfs_skip(search->notes, folder, "a folder that is searched under another name");
        return true;
    }
    return place && access(joined, F_OK) == 0 ? rfs_search_add(search, joined, NULL, true, error)
                                              : add_entries(search, folder, "", pending, error);
}

static bool can_look_inside(const RfsSearch *search, const char *folder)
{
    if (access(folder, R_OK | X_OK) == 0)
        return true;
    rfs_note_gap(search->notes, false, "cannot look inside %s: %s", folder, g_strerror(errno));
    return false;
}

static bool add_tree(RfsSearch *search, const char *root, GError **error)
{
    GQueue pending = G_QUEUE_INIT;

    search->from.is_chosen = false;
    bool ok = add_folder(search, root, &pending, error);
    while (ok && pending.length) {
        g_autofree char *folder = g_queue_pop_head(&pending);
        ok = !can_look_inside(search, folder) || add_folder(search, folder, &pending, error);
    }
    g_queue_clear_full(&pending, g_free);
    return ok;
}

/* A link to a folder above itself would bring in whatever lies beside the source. */
static const char *reason_not_to_follow(const RfsSearch *search, const char *link)
{
    g_autofree char *folder = g_path_get_dirname(link), *real_folder = realpath(folder, NULL);
    g_autofree char *target = realpath(link, NULL);

    if (!target || !real_folder)
        return "a link that leads nowhere";
    if (rfs_path_in_own_mount(search->own_mounts, target))
        return "a link into a recordfs mount";

    g_autofree char *inside = g_build_filename(real_folder, "/", NULL);
    g_autofree char *above = g_build_filename(target, "/", NULL);
    return g_str_has_prefix(inside, above) ? "a link to a folder above it" : NULL;
}

/* Links go last and in order, so that a folder with several names has the same one every time. */
static bool follow_links(RfsSearch *search, GError **error)
{
    while (search->links->len) {
        g_autoptr(GPtrArray) links = search->links;

        search->links = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_sort(links, rfs_compare_texts);
        for (unsigned i = 0; i < links->len; i++) {
            const char *link = links->pdata[i], *reason = reason_not_to_follow(search, link);

            if (reason)
                rfs_skip(search->notes, link, reason);
            else if (can_look_inside(search, link) && !add_tree(search, link, error))
                return false;
        }
    }
    return true;
}

/* Whether a wildcard, at or after `from`, has led into a folder that a search stays out of. */
static bool has_strayed(const RfsSearch *search, const char *path, size_t from)
{
    for (const char *end = path + from; *end;) {
        end = strchrnul(end + 1, '/');
        g_autofree char *folder = g_strndup(path, (size_t)(end - path));
        const char *reason = *end && rfs_is_excluded(search->exclude, folder)
                                 ? RFS_EXCLUDED
                                 : reason_to_stay_out(search, folder);
        if (reason) {
            rfs_skip(search->notes, path, reason);
            return true;
        }
    }
    return false;
}

/* glob() passes over the folders that it cannot read, and says nothing. */
static void warn_of_closed_folders(const RfsSearch *search, const char *pattern, const char *wild)
{
    for (const char *slash = wild; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folders = g_strndup(pattern, (size_t)(slash + 1 - pattern));
        int needed = strpbrk(slash, RFS_WILDCARDS) ? R_OK | X_OK : X_OK;
        glob_t matches = {0};

        glob(folders, GLOB_BRACE, NULL, &matches);
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            g_autofree char *folder = absolute_path(matches.gl_pathv[i]);
            if (!rfs_is_excluded(search->exclude, folder) && access(folder, needed) != 0 &&
                errno == EACCES)
                rfs_note_gap(search->notes, true, "cannot look inside %s: %s", folder,
                             g_strerror(errno));
        }
        globfree(&matches);
    }
}

/* The first `literal_size` bytes of `source` have no wildcards, whatever they look like. */
static bool add_glob(RfsSearch *search, const char *source, size_t literal_size, bool *has_matched,
                     GError **error)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    glob_t matches;
    bool ok = true;

    for (size_t i = 0; i < literal_size; i++)
        g_string_append_printf(escaped, strchr(RFS_WILDCARDS "\\", source[i]) ? "\\%c" : "%c",
                               source[i]);
    size_t rest = escaped->len;
    const char *pattern = g_string_append(escaped, source + literal_size)->str;
    const char *wild = strpbrk(pattern + rest, RFS_WILDCARDS);

    warn_of_closed_folders(search, pattern, wild);
    *has_matched = glob(pattern, GLOB_BRACE, NULL, &matches) == 0;
    for (size_t i = 0; ok && *has_matched && i < matches.gl_pathc; i++) {
        g_autofree char *path = absolute_path(matches.gl_pathv[i]);
        /* The source's own folder is the last one before the first wildcard. */
        search->from.split_from = (size_t)(rfs_file_name(path) - 1 - path);
        size_t wild_from = 0;
        for (const char *at = wild; at; at = strchr(at + 1, '/')) {
            wild_from = search->from.split_from;
            search->from.split_from = rfs_folder_start(path, search->from.split_from + 1);
        }
        if (has_strayed(search, path, wild_from))
            continue;
        search->from.is_chosen = true;
        ok = g_file_test(path, G_FILE_TEST_IS_DIR) && !rfs_is_excluded(search->exclude, path)
                 ? add_tree(search, path, error)
                 : rfs_search_add(search, path, NULL, false, error);
    }
    globfree(&matches);
    return ok;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const RfsCandidate *)a)->path, ((const RfsCandidate *)b)->path);
}

static bool add_set(RfsSearch *search, const char *source, const GPtrArray *names, GError **error)
{
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *path = absolute_path(names->pdata[i]);
        if (access(path, F_OK) != 0)
            return rfs_fail_system(error, RFS_ERROR_SOURCE, "%s stands for %s", source, path);
        if (!rfs_search_add(search, path, NULL, true, error))
            return false;
    }
    return true;
}

/* `folder_size` is that of the list's folder, with which a relative line's `source` starts. */
static bool add_matches(RfsSearch *search, const char *source, bool is_listed, size_t folder_size,
                        GError **error)
{
    g_autofree char *path = absolute_path(source);
    size_t found_before = search->candidates->len + search->notes->skipped->len;
    struct stat status;

    search->from.split_from = rfs_folder_start(path, strlen(path));
    if (stat(source, &status) == 0) {
        if (!S_ISDIR(status.st_mode))
            return rfs_search_add(search, path, NULL, true, error);
        search->from.split_from = (size_t)(rfs_file_name(path) - 1 - path);
        return add_tree(search, path, error);
    }
    if (errno != ENOENT || !*source)
        return rfs_fail_system(error, RFS_ERROR_SOURCE, "'%s'", source);

    g_autoptr(GPtrArray) set = rfs_expand_set(source);
    if (set)
        return add_set(search, source, set, error);

    bool has_matched = false;
    if (strpbrk(source + folder_size, RFS_WILDCARDS) &&
        !add_glob(search, source, folder_size, &has_matched, error))
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    search->from.is_chosen = true;
    if (!has_matched && !is_listed && !g_str_has_suffix(source, "/") &&
        g_file_test(folder, G_FILE_TEST_IS_DIR) &&
        !add_entries(search, folder, rfs_file_name(path), NULL, error))
        return false;
    return has_matched || search->candidates->len + search->notes->skipped->len > found_before ||
           rfs_fail(error, RFS_ERROR_PATH,
                    "%s: no such file or folder, and nothing matches it as a glob%s", source,
                    is_listed ? "" : " or a prefix");
}

static bool search_locally(RfsSearch *search, const char *source, bool is_listed,
                           size_t folder_size, GError **error)
{
    unsigned first = search->candidates->len;

    search->visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    search->links = g_ptr_array_new_with_free_func(g_free);
    bool ok =
        add_matches(search, source, is_listed, folder_size, error) && follow_links(search, error);
    g_hash_table_unref(search->visited);
    g_ptr_array_unref(search->links);
    if (ok)
        rfs_skip_links_to_candidates(search->candidates, first, search->notes);
    return ok;
}

static bool add_sorted(RfsSearch *search, const char *source, bool is_listed, size_t folder_size,
                       GError **error)
{
    GArray *candidates = search->candidates;
    unsigned first = candidates->len;

    search->from.search++;
    if (rfs_is_url(source) ? !rfs_search_url(search, source, is_listed, error)
                           : !search_locally(search, source, is_listed, folder_size, error))
        return false;
    if (candidates->len > first)
        qsort(&g_array_index(candidates, RfsCandidate, first), candidates->len - first,
              sizeof(RfsCandidate), compare_paths);
    return true;
}

static bool add_listed(RfsSearch *search, const RfsSourceList *list, const char *entry,
                       GError **error)
{
    g_autofree char *path = rfs_listed_path(list, entry);
    g_autoptr(GPtrArray) set = rfs_expand_set(entry);
    bool is_relative = *entry != '/' && !rfs_is_url(entry);

    /* A missing shard-1 must not stand for shard-10 to shard-19, so a line is no prefix. */
    if (!rfs_is_url(entry) && !set && !strpbrk(entry, RFS_WILDCARDS) && access(path, F_OK) != 0)
        return rfs_fail_system(error, RFS_ERROR_SOURCE, "%s names %s", list->path, path);
    return add_sorted(search, path, true, is_relative ? strlen(list->folder) : 0, error);
}

/* What names files as it stands is neither a comment nor quoted. */
static bool add_line(RfsSearch *search, const RfsSourceList *list, const char *line, GError **error)
{
    g_autofree char *bare = rfs_without_markup(list, line);
    unsigned count_before = search->candidates->len;
    g_autoptr(GError) cause = NULL;

    if (add_listed(search, list, line, &cause))
        return true;
    if (!bare || search->candidates->len > count_before)
        return rfs_fail_with(error, &cause);
    return !*bare || add_listed(search, list, bare, error);
}

static bool add_list(RfsSearch *search, const char *path, GError **error)
{
    g_auto(RfsSourceList) list = {0};

    if (!rfs_source_list_read(&list, path, error))
        return false;
    for (unsigned row = list.table->has_header; row < rfs_row_count(list.table); row++) {
        const char *line = rfs_table_cell(list.table, row, list.column);

        if (line && *line && !add_line(search, &list, line, error)) {
            if (list.language)
                g_prefix_error(error, "%s looks like %s, which is not read: ", path, list.language);
            return false;
        }
    }
    return true;
}

static void clear_candidate(void *candidate)
{
    g_free(((RfsCandidate *)candidate)->path);
}

static GArray *new_candidates(void)
{
    GArray *candidates = g_array_new(false, false, sizeof(RfsCandidate));

    g_array_set_clear_func(candidates, clear_candidate);
    return candidates;
}

void rfs_skip_candidate(RfsCandidate *candidate, const char *reason, RfsNotes *notes)
{
    rfs_skip(notes, candidate->path, reason);
    g_clear_pointer(&candidate->path, g_free);
}

void rfs_remove_skipped(GArray *candidates, unsigned first)
{
    RfsCandidate *all = (RfsCandidate *)candidates->data;
    unsigned kept = first;

    for (unsigned i = first; i < candidates->len; i++) {
        RfsCandidate candidate = all[i];

        all[i].path = NULL;
        if (candidate.path)
            all[kept++] = candidate;
    }
    g_array_set_size(candidates, kept);
}

GArray *rfs_expand_archive(const RfsCandidate *archive, const GPtrArray *paths,
                           char *const *exclude, RfsNotes *notes, GError **error)
{
    g_autoptr(GArray) candidates = new_candidates();
    g_autoptr(GHashTable) passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RfsSearch search = {candidates, exclude, .notes = notes, .from = archive->from};

    search.from.is_chosen = false;
    if (archive->from.is_named) /* as for a folder, only its own name may be that of a split */
        search.from.split_from = (size_t)(rfs_file_name(archive->path) - 1 - archive->path);
    for (unsigned i = 0; i < paths->len; i++)
        if (!rfs_search_add_listed(&search, paths->pdata[i], NULL, strlen(archive->path) + 1,
                                   passed, error))
            return NULL;
    return g_steal_pointer(&candidates);
}

GArray *rfs_expand_sources(char *const *sources, char *const *exclude, const char *joined_name,
                           const GPtrArray *own_mounts, RfsCatalogue *catalogue, RfsNotes *notes,
                           GError **error)
{
    g_autoptr(GArray) candidates = new_candidates();
    RfsSearch search = {candidates, exclude, joined_name, own_mounts, catalogue, notes};

    for (const char *source; (source = sources[search.from.source]); search.from.source++) {
        bool is_list = *source == '@' && !g_file_test(source, G_FILE_TEST_EXISTS);
        if (is_list ? !add_list(&search, source + 1, error)
                    : !add_sorted(&search, source, false, 0, error))
            return NULL;
    }
    return g_steal_pointer(&candidates);
}
