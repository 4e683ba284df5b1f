/* ls, cat, and the completion of their paths. */
#include "commands.h"

#include "copy.h"
#include "tree/suggestions.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* A tab must not wait for a collection to be indexed or filtered. */
#define MAX_COMPLETION_SECONDS 2

static bool print_name(void *folder, const char *name, bool is_folder, GError **error)
{
    return puts(name) >= 0 || rfs_fail_system(error, RFS_ERROR_IO, "cannot write the output");
}

static bool print_long(const RfsNode *node, const char *name, GError **error)
{
    uint64_t size;

    if (!node->is_file)
        printf("%12s  ", "-");
    else if (rfs_file_size(&node->file, &size, error))
        printf("%12" PRIu64 "  ", size);
    else
        return false;
    return print_name(NULL, name, !node->is_file, error);
}

static bool print_long_entry(void *folder, const char *name, bool is_folder, GError **error)
{
    g_auto(RfsNode) node = {rfs_folder_ref(folder)};
    return rfs_node_descend(&node, name, error) && print_long(&node, name, error);
}

static bool list(RfsTree *tree, const char *path, bool is_long, GError **error)
{
    g_auto(RfsNode) node = {0};

    if (!resolve_operand(tree, path, &node, error))
        return false;
    if (!node.is_file)
        return for_each_entry(node.folder, is_long ? print_long_entry : print_name, node.folder,
                              error);

    g_autofree char *name = g_path_get_basename(path);
    return is_long ? print_long(&node, name, error) : print_name(NULL, name, false, error);
}

Status run_ls(Arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RfsTree) tree = open_first_operand(arguments, &error);
    const char *path = arguments->operands[1] ? arguments->operands[1] : "";

    return tree && list(tree, path, arguments->long_listing, &error) ? STATUS_DONE
                                                                     : console_fail(error);
}

static bool print_file(RfsTree *tree, const char *path, GError **error)
{
    g_auto(RfsNode) node = {0};

    if (!resolve_operand(tree, path, &node, error))
        return false;
    if (!node.is_file)
        return rfs_fail(error, RFS_ERROR_PATH, "'%s' is a folder; recordfs ls shows what is in it",
                        path);
    return copy_file(&node.file, STDOUT_FILENO, "the output", false, NULL, error);
}

Status run_cat(Arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RfsTree) tree = open_first_operand(arguments, &error);

    for (unsigned i = 1; !error && i < arguments->operand_count; i++)
        print_file(tree, arguments->operands[i], &error);
    return error ? console_fail(error) : STATUS_DONE;
}

Status run_complete(Arguments *arguments)
{
    const char *typed = arguments->operands[arguments->operand_count - 1],
               *slash = strrchr(typed, '/');
    g_autofree char *before = g_strndup(typed, slash ? (size_t)(slash + 1 - typed) : 0);

    alarm(MAX_COMPLETION_SECONDS);
    arguments->options.progress = NULL;
    g_autoptr(RfsTree) tree =
        rfs_tree_open(&arguments->options, (char *[]){arguments->operands[0], NULL}, NULL);
    g_auto(RfsNode) node = {0};
    if (!tree || !rfs_tree_resolve(tree, before, &node, NULL) || node.is_file)
        return STATUS_DONE;

    g_autoptr(GPtrArray) names = rfs_suggest(node.folder, typed + strlen(before), NULL);
    for (unsigned i = 0; names && i < names->len; i++)
        printf("%s%s\n", before, (const char *)names->pdata[i]);
    return STATUS_DONE;
}
