#include "earlier_export.h"

#include "copy.h"
#include "output.h"
#include "tree/file_names.h"
#include "tree/tfds/tfds_folder.h"

/* As in classes/3-cross/00000042.png, seen from the folder of a view. */
#define MAX_DEPTH 3

static bool fail_for(const char *path, GError **error)
{
    return rfs_fail(error, RFS_ERROR_IO,
                    "%s is left from an earlier export, and would mix with this one; delete that "
                    "export, or choose another destination",
                    path);
}

static bool is_numbered(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    return digits >= rfs_name_width(0) && strchr(".-", name[digits]);
}

static bool is_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool holds_records(const char *folder, unsigned depth)
{
    g_autoptr(GDir) entries = depth && is_folder(folder) ? g_dir_open(folder, 0, NULL) : NULL;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (is_folder(path) ? holds_records(path, depth - 1) : is_numbered(name))
            return true;
    }
    return false;
}

typedef struct {
    RfsFolder *folder;
    const char *path;
    bool may_replace;
    GHashTable *others; /* a set of the names on disk that the folder has not shown yet */
} Comparison;

static bool compare_entry(void *data, const char *name, bool is_subfolder, GError **error)
{
    Comparison *comparison = data;

    if (!g_hash_table_remove(comparison->others, name))
        return true;

    g_autofree char *path = g_build_filename(comparison->path, name, NULL);
    if (!is_subfolder)
        return output_check(&(Output){comparison->folder->tree, path, comparison->may_replace},
                            error);

    g_auto(RfsNode) node = {rfs_folder_ref(comparison->folder)};
    return rfs_node_descend(&node, name, error) &&
           check_destination_folder(node.folder, path, comparison->may_replace, error);
}

bool check_destination_folder(RfsFolder *folder, const char *path, bool may_replace, GError **error)
{
    g_autoptr(GHashTable) others = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    Comparison comparison = {folder, path, may_replace, others};
    GHashTableIter each;

    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_hash_table_add(others, g_strdup(name));
    if (g_hash_table_size(others) && !for_each_entry(folder, compare_entry, &comparison, error))
        return false;
    g_hash_table_iter_init(&each, others);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        g_autofree char *other = g_build_filename(path, name, NULL);

        if (is_folder(other) ? holds_records(other, MAX_DEPTH)
                             : is_numbered(name) || rfs_tfds_would_take(folder, name))
            return fail_for(other, error);
    }
    return true;
}

bool check_no_other_set(const char *stem, const char *ending, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(stem), *name = g_path_get_basename(stem);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        const char *rest = g_str_has_prefix(entry, name) ? entry + strlen(name) : "?";
        bool is_member = g_regex_match_simple("^-\\d+-of-\\d+(\\.gz)?$", rest, G_REGEX_RAW, 0);
        bool is_whole = !*rest || strcmp(rest, ".gz") == 0;
        g_autofree char *path = g_build_filename(folder, entry, NULL);

        if (is_member ? !ending || !g_str_has_suffix(entry, ending)
                      : is_whole && ending && !is_folder(path))
            return fail_for(path, error);
    }
    return true;
}
