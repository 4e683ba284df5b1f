/* export: one file, a folder, or one file cut into shards. */
#include "commands.h"

#include "base/cancel.h"
#include "container/foreign.h"
#include "copy.h"
#include "earlier_export.h"
#include "output.h"
#include "tree/encoding/encodings.h"
#include "view/arithmetic.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define GZIP ".gz"

typedef struct {
    RfsTree *tree;
    bool overwrite;
    uint64_t shard_count;
    RfsProgress progress; /* in bytes for one file, in files for a folder */
    uint64_t damaged_count;
} Export;

/* Where in the tree, and where on disk. */
typedef struct {
    Export *export;
    RfsFolder *folder;
    const char *path;
} Place;

static _Atomic int caught_signal;

static void on_signal(int number)
{
    caught_signal = number;
}

static bool was_signalled(void *data)
{
    return caught_signal;
}

static bool is_shard(const RfsFile *file)
{
    return file->encoding == &rfs_encoding_frames ||
           file->encoding == &rfs_encoding_narrowed_frames;
}

/* A lone file is synced, since it may be a repair whose source is about to be deleted. */
static bool export_file(Export *export, const RfsFile *file, const char *path, bool is_alone,
                        GError **error)
{
    g_auto(Output) output = {export->tree, g_strdup(path), export->overwrite};

    return output_check(&output, error) &&
           output_write(&output, file, is_alone, is_alone ? &export->progress : NULL, error) &&
           output_publish(&output, error);
}

static bool count_entry(void *data, const char *name, bool is_folder, GError **error)
{
    const Place *place = data;
    g_auto(RfsNode) node = {rfs_folder_ref(place->folder)};

    place->export->progress.total += !is_folder;
    if (!is_folder)
        return rfs_keep_going(error);
    return rfs_node_descend(&node, name, error) &&
           for_each_entry(node.folder, count_entry, &(Place){place->export, node.folder}, error);
}

static bool export_entry(void *data, const char *name, bool is_folder, GError **error)
{
    const Place *place = data;
    Export *export = place->export;
    g_autofree char *path = g_build_filename(place->path, name, NULL);
    g_autoptr(GError) cause = NULL;
    g_auto(RfsNode) node = {rfs_folder_ref(place->folder)};
    struct stat status;

    if (!rfs_node_descend(&node, name, error))
        return false;
    if (is_folder) {
        /* A link in its place would lead out of the destination. */
        if (mkdir(path, ACCESSPERMS) != 0 &&
            !(lstat(path, &status) == 0 && S_ISDIR(status.st_mode)))
            return rfs_fail_system(error, RFS_ERROR_IO, "cannot create the folder %s", path);
        return for_each_entry(node.folder, export_entry, &(Place){export, node.folder, path},
                              error);
    }
    rfs_progress_advance(&export->progress, 1);
    if (export_file(export, &node.file, path, false, &cause))
        return true;
    if (!g_error_matches(cause, RFS_ERROR, RFS_ERROR_DAMAGE))
        return rfs_fail_with(error, &cause);
    g_message("left out %s: %s", path, cause->message);
    export->damaged_count++;
    return true;
}

static bool create_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, ACCESSPERMS) == 0 ||
           rfs_fail_system(error, RFS_ERROR_IO, "cannot create the folder %s", path);
}

static bool export_folder(Export *export, RfsFolder *folder, const char *path, GError **error)
{
    Place place = {export, folder, path};

    if (!check_destination_folder(folder, path, export->overwrite, error) ||
        !for_each_entry(folder, count_entry, &place, error) || !create_folder(path, error))
        return false;
    return for_each_entry(folder, export_entry, &place, error) &&
           (!export->damaged_count ||
            rfs_fail(error, RFS_ERROR_DAMAGE,
                     "damage kept %" PRIu64 " of the files from being exported",
                     export->damaged_count));
}

typedef struct {
    const RfsFile *whole;
    GArray *outputs;
    RfsProgress *progress;
} Resharding;

static bool write_part(void *data, size_t index, GError **error)
{
    const Resharding *resharding = data;
    RfsFile file = *resharding->whole;
    uint64_t count = resharding->outputs->len, first = rfs_scale(file.end, index, count);
    g_autoptr(RfsView) part =
        rfs_view_new_slice(file.view, first, 1, rfs_scale(file.end, index + 1, count) - first);

    file.view = part;
    file.end = part->count;
    file.owner = rfs_cache_new_owner(rfs_view_cache(part));
    if (!output_write(&g_array_index(resharding->outputs, Output, index), &file, true, NULL, error))
        return false;
    rfs_progress_advance(resharding->progress, part->count);
    return true;
}

/* Writes the file of each part of a whole view's `file` to PATH-00000-of-0000N and so on, in
 * parallel. None gets its name until all are whole. */
static bool export_shards(Export *export, const RfsFile *file, const char *path, GError **error)
{
    uint64_t count = export->shard_count;
    const char *packing = g_str_has_suffix(path, GZIP) ? GZIP : "";
    g_autofree char *stem = g_strndup(path, strlen(path) - strlen(packing));
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *ending = g_strdup_printf("-of-%05" PRIu64 "%s", count, packing);
    g_autoptr(GArray) outputs = g_array_new(false, false, sizeof(Output));

    g_array_set_clear_func(outputs, (GDestroyNotify)output_clear);
    for (uint64_t i = 0; i < count; i++) {
        Output output = {file->tree, g_strdup_printf("%s-%05" PRIu64 "%s", stem, i, ending),
                         export->overwrite};
        g_array_append_val(outputs, output);
        if (!output_check(&output, error))
            return false;
    }
    if (!check_no_other_set(stem, ending, error) || !create_folder(folder, error))
        return false;
    export->progress.total = file->end;
    if (!rfs_scan_in_parallel(file->view->collection->context, count, write_part,
                              &(Resharding){file, outputs, &export->progress}, error))
        return false;
    for (unsigned i = 0; i < outputs->len; i++)
        if (!output_publish(&g_array_index(outputs, Output, i), error))
            return false;
    return true;
}

static bool export_path(Export *export, const char *path, const char *destination, GError **error)
{
    g_auto(RfsNode) node = {0};

    if (!resolve_operand(export->tree, path, &node, error))
        return false;

    g_autofree char *name = g_path_get_basename(path);
    if (export->shard_count && (!node.is_file || !g_str_has_prefix(name, "all.")))
        return rfs_fail(error, RFS_ERROR_USAGE,
                        "--shards cuts a file such as all.tfrecord, and '%s' is none", path);
    if (!node.is_file)
        return export_folder(export, node.folder, destination, error);

    g_autofree char *target = g_file_test(destination, G_FILE_TEST_IS_DIR) ||
                                      (export->shard_count && g_str_has_suffix(destination, "/"))
                                  ? g_build_filename(destination, name, NULL)
                                  : g_strdup(destination);
    bool claims_packing = rfs_unpacked_name_size(target) < strlen(target) &&
                          g_strcmp0(strrchr(target, '.'), strrchr(name, '.')) != 0;
    bool may_be_packed =
        (g_ascii_isdigit(*name) && !strchr(name, '.')) || g_str_has_suffix(name, ".bin");
    if (claims_packing && !may_be_packed && !g_str_has_suffix(target, GZIP))
        return rfs_fail(error, RFS_ERROR_USAGE,
                        "%s would not be compressed as its name says; end it in .gz, the only "
                        "compression that export writes",
                        target);
    if (export->shard_count)
        return export_shards(export, &node.file, target, error);

    g_autofree char *stem =
        g_strndup(target, claims_packing ? rfs_unpacked_name_size(target) : strlen(target));
    uint64_t size;
    if (!output_check(&(Output){export->tree, target, export->overwrite}, error) ||
        (is_shard(&node.file) && !check_no_other_set(stem, NULL, error)) ||
        !rfs_file_size(&node.file, &size, error))
        return false;
    export->progress.total = size;
    return export_file(export, &node.file, target, true, error);
}

static bool check_is_local(const char *destination, GError **error)
{
    return !g_regex_match_simple("^[a-z][a-z0-9+.-]*://", destination,
                                 G_REGEX_RAW | G_REGEX_CASELESS, 0) ||
           rfs_fail(
               error, RFS_ERROR_USAGE,
               "export cannot write to a URL; export to a folder or mount the data, and upload "
               "from there with a tool such as aws s3 sync, gcloud storage rsync or hf upload");
}

Status run_export(Arguments *arguments)
{
    static const RfsCancel cancel = {was_signalled};
    g_autoptr(GError) error = NULL;
    g_autoptr(RfsTree) tree = NULL;

    if (!check_is_local(arguments->operands[2], &error) ||
        !(tree = open_first_operand(arguments, &error)))
        return console_fail(error);

    Export export = {tree,
                     arguments->overwrite,
                     arguments->shard_count,
                     {tree->collection->context, "exporting"}};
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    if (signal(SIGHUP, on_signal) == SIG_IGN) /* as under nohup */
        signal(SIGHUP, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    rfs_cancel_set(&cancel);
    bool ok = export_path(&export, arguments->operands[1], arguments->operands[2], &error);
    rfs_progress_end(&export.progress);
    if (caught_signal) {
        signal(caught_signal, SIG_DFL);
        raise(caught_signal);
    }
    if (ok)
        return STATUS_DONE;

    Status status = console_fail(error);
    if (g_error_matches(error, RFS_ERROR, RFS_ERROR_DAMAGE) && tree->collection->has_damage)
        g_message("put intact/ before the path to leave damaged records out");
    return status;
}
