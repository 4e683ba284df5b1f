#include "container/container.h"

static const RfsContainer *const containers[] = {&rfs_container_tfrecord, &rfs_container_lines};

const RfsContainer *rfs_container_named(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(containers); i++) {
        if (!name || strcmp(name, containers[i]->name) == 0)
            return containers[i];
        g_string_append_printf(names, "%s%s", i ? " or " : "", containers[i]->name);
    }
    return rfs_fail_null(error, RFS_ERROR_USAGE, "--format %s: expected %s", name, names->str);
}
