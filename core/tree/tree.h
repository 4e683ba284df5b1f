/* A collection as a tree of folders and files: what a mount shows, and what `ls`, `cat` and
 * `export` read without one. Thread-safe. */
#pragma once

#include "read/scheduler.h"
#include "tree/render_ahead.h"
#include "tree/saved_sizes.h"

struct RfsTree {
    RfsCollection *collection;
    RfsScheduler *scheduler;
    RfsRenderAhead *render_ahead;
    RfsSizes *sizes;
    RfsFolder *root;
    GPtrArray *view_names, *view_folders;
    _Atomic uint32_t stats_lookups;

    GMutex lock;               /* guards the next */
    GHashTable *known_folders; /* that rfs_tree_resolve() has found, by their paths */

    /* The same for every file and folder. */
    struct timespec mtime;
    uid_t owner;
    gid_t group;
    mode_t readers;
};

static inline RfsReadContext rfs_file_reading(const RfsFile *file, uint64_t client)
{
    return (RfsReadContext){file->tree->scheduler, file->view, client, file->end};
}

RfsTree *rfs_tree_open(const RfsOptions *options, char *const *sources, GError **error);
void rfs_tree_free(RfsTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsTree, rfs_tree_free)

/* A folder, or a file in it. */
typedef struct {
    RfsFolder *folder;
    bool is_file;
    RfsFile file;
} RfsNode;

/* The error names the component that is wrong. All who resolve one path get the same folder, and
 * so share its tables and what is read ahead in it. */
RFS_MUST_USE bool rfs_tree_resolve(RfsTree *tree, const char *path, RfsNode *node, GError **error);

/* Moves a folder's node on to one of its entries. */
RFS_MUST_USE bool rfs_node_descend(RfsNode *node, const char *name, GError **error);

void rfs_node_clear(RfsNode *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsNode, rfs_node_clear)
