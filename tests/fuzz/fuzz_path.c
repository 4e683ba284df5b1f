/* The path grammar, and whatever a path leads to. */
#include "fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static RfsTree *tree;
    g_autofree char *path = g_strndup(size ? (const char *)data : "", size);

    if (!tree) {
        RfsOptions options = scratch_options();
        options.memory = 8 * RFS_MIB;
        tree = open_tree(&options, example_folder());
    }
    explore(tree, path);
    return 0;
}
