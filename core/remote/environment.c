#include "remote/environment.h"

#include "base/text.h"

const char *rfs_environment(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value ? value : NULL;
}

const char *rfs_first_set(const char *const *variables)
{
    while (*variables && !rfs_environment(*variables))
        variables++;
    return *variables ? rfs_environment(*variables) : NULL;
}

char *rfs_expand_home(const char *path)
{
    return rfs_eat(&path, "~/") ? g_build_filename(g_get_home_dir(), path, NULL) : g_strdup(path);
}

char *rfs_first_word(const char *text)
{
    static const char spaces[] = " \t\r\n";
    const char *start = text ? text + strspn(text, spaces) : "";

    return *start ? g_strndup(start, strcspn(start, spaces)) : NULL;
}
