/* index: building ahead of time, publishing and pruning. */
#include "commands.h"

#include "base/text.h"
#include "copy.h"
#include "describe.h"
#include "saved/manifest.h"
#include "saved/prune.h"
#include "schema/step_keys.h"
#include "tree/layout/layouts.h"
#include "view/view_shards.h"

#include <inttypes.h>

/* Innermost first: Slurm can start mpirun or torchrun, and mpirun can start torchrun. */
static char *part_from_launcher(void)
{
    static const char *const variables[][2] = {
        {"RANK", "WORLD_SIZE"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i][0]) && g_getenv(variables[i][1]))
            return g_strconcat(g_getenv(variables[i][0]), "/", g_getenv(variables[i][1]), NULL);
    /* A batch script has its job's rank 0 and count of tasks, but runs only once. */
    return g_getenv("SLURM_PROCID") || g_getenv("SLURM_JOB_ID") ? g_strdup("0/1") : NULL;
}

static bool parse_part(const char *option, uint64_t *part, uint64_t *parts, GError **error)
{
    g_autofree char *text = strcmp(option, "auto") == 0 ? part_from_launcher() : g_strdup(option);
    const char *rest = text;

    if (!text)
        return rfs_fail(
            error, RFS_ERROR_USAGE,
            "--part auto found no rank from torchrun, Open MPI or Slurm; give --part R/N");
    return (rfs_eat_digits(&rest, part) && rfs_eat(&rest, "/") && rfs_eat_digits(&rest, parts) &&
            !*rest && *part < *parts && *parts <= UINT32_MAX) ||
           rfs_fail(error, RFS_ERROR_USAGE, "--part %s: expected R/N with R from 0 to N - 1", text);
}

static bool prepare_file(const RfsFile *file, GError **error)
{
    RfsColumn *column = rfs_file_column(file);
    g_autoptr(GPtrArray) shards = column ? rfs_view_shards(file->view, error) : NULL;

    return (!column || (shards && rfs_column_prepare_all(column, shards, error))) &&
           rfs_file_size(file, &(uint64_t){0}, error);
}

typedef struct {
    RfsFolder *folder;
    bool has_seen_file;
} Preparation;

/* The files of one folder need the same columns, and listing it builds those of its names. */
static bool prepare_entry(void *data, const char *name, bool is_folder, GError **error)
{
    Preparation *preparation = data;
    g_auto(RfsNode) node = {rfs_folder_ref(preparation->folder)};

    if (is_folder || preparation->has_seen_file)
        return true;
    preparation->has_seen_file = true;
    return rfs_node_descend(&node, name, error) && prepare_file(&node.file, error);
}

static bool prepare_path(RfsTree *tree, const char *path, GError **error)
{
    g_auto(RfsNode) node = {0};

    if (!rfs_tree_resolve(tree, path, &node, error))
        return false;
    if (node.is_file)
        return prepare_file(&node.file, error);
    return rfs_view_count(node.folder->view, &(uint64_t){0}, error) &&
           (rfs_folder_is_view(node.folder) ||
            for_each_entry(node.folder, prepare_entry, &(Preparation){node.folder}, error));
}

static bool prepare_paths(RfsTree *tree, char *const *paths, GError **error)
{
    const RfsCollection *collection = tree->collection;

    if (rfs_has_step_keys(collection->schema, NULL) && !prepare_path(tree, "steps", error))
        return false;
    for (; paths && *paths; paths++) {
        if (!prepare_path(tree, *paths, error)) {
            g_prefix_error(error, "--for %s: ", *paths);
            return false;
        }
    }
    return rfs_manifest_save(collection->index_folder, &collection->all_sources, error);
}

static Status report(const RfsCollection *collection)
{
    uint64_t shard_count = collection->shards->len, scanned = 0;
    bool is_unsaved = rfs_index_folder_has_unsaved(collection->index_folder);
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < shard_count; i++)
        scanned += rfs_collection_shard(collection, i)->was_scanned;
    say_problems(collection);
    rfs_put_quantity(text, collection->count, "record");
    rfs_put_quantity(g_string_append(text, " in "), shard_count, "shard");
    g_message("%s: %" PRIu64 " indexed now, %" PRIu64 " already; %s %s", text->str, scanned,
              shard_count - scanned, is_unsaved ? "NOT saved in" : "saved in",
              rfs_index_folder_path(collection->index_folder));
    return is_unsaved && collection->context->options.publish ? STATUS_FAILED : STATUS_DONE;
}

/* A share cannot tell what the features mean, so the paths are left to a run without one. */
static Status index_sources(Arguments *arguments)
{
    RfsOptions *options = &arguments->options;
    g_autoptr(GError) error = NULL;
    uint64_t part, parts;

    if (!parse_part(arguments->part ? arguments->part : "0/1", &part, &parts, &error))
        return console_fail(error);
    options->scan = options->opens_indexes = true;
    if (options->publish && g_mkdir_with_parents(options->publish, ACCESSPERMS) != 0) {
        rfs_set_system_error(&error, RFS_ERROR_IO, "cannot create the folder %s", options->publish);
        return console_fail(error);
    }
    if (parts > 1) {
        g_autoptr(RfsCollection) share =
            rfs_collection_open_share(options, arguments->operands, part, parts, &error);
        return share ? report(share) : console_fail(error);
    }

    g_autoptr(RfsTree) tree = rfs_tree_open(options, arguments->operands, &error);
    return tree && prepare_paths(tree, arguments->prepared_paths, &error) ? report(tree->collection)
                                                                          : console_fail(error);
}

static Status prune(const Arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = rfs_choose_index_folder(&arguments->options);
    RfsPruned pruned = {0};

    if (!rfs_prune(folder, arguments->prune_days, &pruned, &error))
        return console_fail(error);

    g_autofree char *size = g_format_size_full(pruned.bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autoptr(GString) files = g_string_new(NULL);
    rfs_put_quantity(files, pruned.removed, "saved file");
    g_message("removed %s (%s) from %s, and kept %" PRIu64, files->str, size, folder, pruned.kept);
    return STATUS_DONE;
}

/* In this order, so that the sources' own indexes count as used. */
Status run_index(Arguments *arguments)
{
    Status status = arguments->operand_count ? index_sources(arguments) : STATUS_DONE;
    return status == STATUS_DONE && arguments->prune_days ? prune(arguments) : status;
}
