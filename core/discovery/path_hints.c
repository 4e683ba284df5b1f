#include "discovery/path_hints.h"

#include "base/text.h"
#include "container/foreign.h"

const char *rfs_file_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

char *rfs_name_family(const char *path)
{
    const char *name = rfs_file_name(path);
    GString *family = g_string_new_len(path, name - path);

    for (const char *end = name + rfs_unpacked_name_size(name); name < end; name++) {
        if (!g_ascii_isdigit(*name))
            g_string_append_c(family, *name);
        else if (!g_ascii_isdigit(name[1]))
            g_string_append_c(family, '0');
    }
    return g_string_free(family, false);
}

bool rfs_differ_only_in_numbers(const char *a, const char *b)
{
    for (;; a++, b++) {
        if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
            a += strspn(a, "0123456789");
            b += strspn(b, "0123456789");
        }
        if (*a != *b || !*a)
            return *a == *b;
    }
}

bool rfs_parse_set_member(const char *path, RfsSetMember *member)
{
    const char *name = rfs_file_name(path), *end = g_strrstr(name, "-of-"), *start = end;

    if (!end)
        return false;
    while (start > name && g_ascii_isdigit(start[-1]))
        start--;
    member->start = (size_t)(start - path);
    member->end = (size_t)(end - path);
    return rfs_eat_digits(&start, &member->index) && rfs_eat(&start, "-of-") &&
           rfs_eat_digits(&start, &member->total);
}

bool rfs_is_temporary_folder(const char *name)
{
    return !strcmp(name, "_temporary") || g_pattern_match_simple("beam-temp-*", name) ||
           g_pattern_match_simple("incomplete.*_*", name) ||
           g_pattern_match_simple("*.incomplete??????", name);
}

static GRegex *compiled(GRegex **slot, const char *pattern)
{
    if (g_once_init_enter(slot))
        g_once_init_leave(slot, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    return *slot;
}

char *rfs_finished_path(const char *path)
{
    static const char pattern[] =
        "\\.(te?mp(state\\d+)?|part|partial|filepart|inprogress|(cr|op)?download|_COPYING_|!qB)$"
        "|_?\\.gstmp$|\\.incomplete(\\.[0-9a-f]+)?$";
    static GRegex *ending;
    g_autoptr(GMatchInfo) match = NULL;
    int start;

    if (!g_regex_match(compiled(&ending, pattern), path, 0, &match))
        return NULL;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    return g_strndup(path, (size_t)start);
}

bool rfs_is_named_like_events(const char *path)
{
    return strstr(rfs_file_name(path), "tfevents");
}

bool rfs_is_named_like_notice(const char *path)
{
    static const char pattern[] = "^(readme|licen[cs]e|copying|notice|citation|changelog)"
                                  "(-[a-z]+)?(\\.(txt|md|rst|cff|html?))?$";
    static GRegex *name;

    return g_regex_match(compiled(&name, pattern), rfs_file_name(path), 0, NULL);
}

char *rfs_inner_extension(const char *name)
{
    size_t size = rfs_unpacked_name_size(name);
    const char *dot = memrchr(name, '.', size);

    return dot ? g_strndup(dot, (size_t)(name + size - dot)) : g_strdup("");
}
