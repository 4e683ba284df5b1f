/* From a URL to its files, by the rules for a local SOURCE. */
#include "discovery/path_hints.h"
#include "discovery/search.h"
#include "remote/url.h"

#include <fnmatch.h>

/* Braces become the groups that fnmatch() knows. */
static char *pattern_of(const char *glob)
{
    GString *pattern = g_string_new(NULL);

    for (unsigned depth = 0; *glob; glob++) {
        if (*glob == '{' || (depth && strchr(",}", *glob))) {
            rfs_put_text(pattern, *glob == '{' ? "@(" : *glob == ',' ? "|" : ")");
            depth += *glob == '{' ? 1 : *glob == '}' ? -1U : 0;
        } else {
            g_string_append_c(g_string_append(pattern, strchr("(|)", *glob) ? "\\" : ""), *glob);
        }
    }
    return g_string_free(pattern, false);
}

/* Adds what begins with `start` and matches `glob`, which may be NULL. */
static bool add_below(RfsSearch *search, const char *start, const char *glob, bool *has_any,
                      GError **error)
{
    g_autoptr(GPtrArray) objects = rfs_catalogue_search(search->catalogue, start, error);
    g_autoptr(GHashTable) passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *pattern = glob ? pattern_of(glob) : NULL;

    search->from.split_from = rfs_folder_start(start, strlen(start));
    for (unsigned i = 0; objects && i < objects->len; i++) {
        RfsObject *object = objects->pdata[i];
        if (pattern &&
            fnmatch(pattern, object->path, FNM_PATHNAME | FNM_LEADING_DIR | FNM_EXTMATCH) != 0)
            continue;
        *has_any = true;
        search->from.is_chosen =
            pattern && fnmatch(pattern, object->path, FNM_PATHNAME | FNM_EXTMATCH) == 0;
        if (!rfs_search_add_listed(search, object->path, object, strlen(start), passed, error))
            return false;
    }
    return objects;
}

static bool add_named(RfsSearch *search, RfsObject *object, GError **error)
{
    if (object)
        search->from.split_from = rfs_folder_start(object->path, strlen(object->path));
    return object && rfs_search_add(search, object->path, object, true, error);
}

static bool add_prefixed(RfsSearch *search, const char *url, const GPtrArray *neighbours,
                         bool *has_any, GError **error)
{
    search->from.split_from = rfs_folder_start(url, strlen(url));
    search->from.is_chosen = true;
    for (unsigned i = 0; i < neighbours->len; i++) {
        RfsObject *object = neighbours->pdata[i];
        if (!g_str_has_prefix(object->path, url))
            continue;
        *has_any = true;
        if (!rfs_search_add(search, object->path, object, false, error))
            return false;
    }
    return true;
}

static bool add_set(RfsSearch *search, const GPtrArray *urls, GError **error)
{
    for (unsigned i = 0; i < urls->len; i++) {
        RfsObject *object = rfs_catalogue_known(search->catalogue, urls->pdata[i]);
        if (!add_named(search,
                       object ? object
                              : rfs_catalogue_describe(search->catalogue, urls->pdata[i], error),
                       error))
            return false;
    }
    return true;
}

/* For a URL that is no folder. The name as it is written comes first, whatever it looks like. */
static bool add_from_its_folder(RfsSearch *search, const char *url, size_t site_size, bool is_exact,
                                bool *has_any, GError **error)
{
    size_t fixed = site_size + strcspn(url + site_size, RFS_WILDCARDS);
    g_autofree char *folder = g_strndup(url, (size_t)(rfs_file_name(url) - 1 - url)),
                    *start = g_strndup(url, fixed);
    const GPtrArray *neighbours = rfs_catalogue_folder(search->catalogue, folder, error);
    RfsObject *object = rfs_catalogue_known(search->catalogue, url);
    g_autoptr(GPtrArray) set = rfs_expand_set(url);

    if (!neighbours)
        return false;
    if ((*has_any = object || set))
        return object ? add_named(search, object, error) : add_set(search, set, error);
    if (url[fixed] && !add_below(search, start, url, has_any, error))
        return false;
    return *has_any || is_exact || add_prefixed(search, url, neighbours, has_any, error);
}

static bool add_from_the_web(RfsSearch *search, const char *url, GError **error)
{
    g_autoptr(GPtrArray) set =
        strchr(rfs_url_path(url), '@') && !strchr(url, '?') ? rfs_expand_set(url) : NULL;
    g_autoptr(GError) cause = NULL;
    RfsObject *object = rfs_catalogue_describe(search->catalogue, url, &cause);

    if (object)
        return add_named(search, object, error);
    if (set && rfs_catalogue_was_refused(search->catalogue))
        return add_set(search, set, error);
    if (!strchr(url, '?') && (g_str_has_suffix(url, "/") || strchr(url, '*')))
        return rfs_fail(error, (RfsErrorCode)cause->code,
                        "%s; note that a folder on the web cannot be listed, so name each file, or "
                        "use NAME@N or an @LIST",
                        cause->message);
    return rfs_fail_with(error, &cause);
}

bool rfs_search_url(RfsSearch *search, const char *url, bool is_exact, GError **error)
{
    if (rfs_url_is_of_the_web(url))
        return add_from_the_web(search, url, error);

    size_t site_size = rfs_url_site_size(url, error);
    if (!site_size)
        return false;
    if (rfs_catalogue_known(search->catalogue, url))
        return add_named(search, rfs_catalogue_known(search->catalogue, url), error);

    bool is_folder = g_str_has_suffix(url, "/") || !url[site_size], has_any = false;
    g_autofree char *as_folder = g_strconcat(url, g_str_has_suffix(url, "/") ? "" : "/", NULL);
    g_autofree char *bare = g_strndup(as_folder, strlen(as_folder) - 1);
    g_autoptr(GError) cause = NULL;
    if (!add_below(search, as_folder, NULL, &has_any, &cause)) {
        /* One may have the right to read a file, and none to list. */
        RfsObject *object = !is_folder && rfs_catalogue_was_refused(search->catalogue)
                                ? rfs_catalogue_describe(search->catalogue, url, NULL)
                                : NULL;
        return object ? add_named(search, object, error) : rfs_fail_with(error, &cause);
    }
    /* An object that is named like the folder stands for an empty one. */
    bool is_wild = strpbrk(url + site_size, RFS_WILDCARDS);
    has_any |= is_wild && rfs_catalogue_known(search->catalogue, as_folder);
    if (!has_any && (!is_folder || is_wild) &&
        !add_from_its_folder(search, bare, site_size, is_exact || is_folder, &has_any, error))
        return false;
    return has_any || rfs_fail(error, RFS_ERROR_PATH,
                               "%s: no such file or folder, and nothing matches it as a glob%s",
                               url, is_exact ? "" : " or a prefix");
}
