#include "fs/inodes.h"

#include "base/lock.h"
#include "base/numbers.h"

#define ID_MASK (((uint64_t)1 << (64 - RFS_ENTRY_BITS)) - 1)
#define ROOT_SERIAL 1
#define FUSE_ROOT_INODE 1

/* Programs size their reads by these. A batch is mostly read whole, unlike all.tfrecord. */
#define IO_SIZE (128 * RFS_KIB)
#define LARGE_IO_SIZE RFS_MIB

struct RfsInodes {
    RfsCache *cache;

    GMutex lock;         /* guards the rest, and each directory's references */
    GHashTable *by_id;   /* the directories that have references */
    GHashTable *by_name; /* those, and the forgotten ones; it owns them */
    GQueue forgotten;    /* the newest first */
    uint64_t last_serial;
};

static guint hash_id(const void *directory)
{
    return ((const RfsDirectory *)directory)->serial & ID_MASK;
}

static gboolean equal_ids(const void *a, const void *b)
{
    return hash_id(a) == hash_id(b);
}

static guint hash_name(const void *pointer)
{
    const RfsDirectory *directory = pointer;
    return (guint)rfs_mix(directory->parent_owner + g_str_hash(directory->name));
}

static gboolean equal_names(const void *first, const void *second)
{
    const RfsDirectory *a = first, *b = second;
    return a->parent_owner == b->parent_owner && strcmp(a->name, b->name) == 0;
}

/* With the allocator's and the tables' share. */
static int64_t cost_of(const RfsDirectory *directory)
{
    return (int64_t)(sizeof *directory + strlen(directory->name) + 64);
}

static RfsDirectory *add(RfsInodes *inodes, RfsDirectory *parent, const char *name,
                         RfsFolder *folder)
{
    RfsDirectory *directory = g_malloc(sizeof *directory + strlen(name) + 1);

    *directory = (RfsDirectory){folder, parent, .references = 1,
                                .parent_owner = parent ? parent->folder->owner : 0};
    directory->name = memcpy(directory + 1, name, strlen(name) + 1);
    do
        directory->serial = ++inodes->last_serial;
    while (!hash_id(directory) || g_hash_table_contains(inodes->by_id, directory));
    directory->st_ino = rfs_directory_inode(directory);
    g_hash_table_add(inodes->by_id, directory);
    g_hash_table_add(inodes->by_name, directory);
    rfs_cache_charge(inodes->cache, cost_of(directory));
    return directory;
}

static void free_directory(void *pointer)
{
    RfsDirectory *directory = pointer;

    rfs_cache_charge(rfs_view_cache(directory->folder->view), -cost_of(directory));
    rfs_folder_unref(directory->folder);
    g_free(directory);
}

RfsInodes *rfs_inodes_new(RfsTree *tree)
{
    RfsInodes *inodes = g_new0(RfsInodes, 1);

    inodes->cache = tree->collection->context->cache;
    g_mutex_init(&inodes->lock);
    inodes->by_id = g_hash_table_new(hash_id, equal_ids);
    inodes->by_name = g_hash_table_new_full(hash_name, equal_names, free_directory, NULL);
    add(inodes, NULL, "", rfs_folder_ref(tree->root));
    return inodes;
}

void rfs_inodes_free(RfsInodes *inodes)
{
    g_hash_table_unref(inodes->by_name);
    g_hash_table_unref(inodes->by_id);
    g_queue_clear(&inodes->forgotten);
    g_mutex_clear(&inodes->lock);
    g_free(inodes);
}

uint64_t rfs_directory_inode(const RfsDirectory *directory)
{
    return directory->parent ? rfs_entry_inode(directory, RFS_NO_ENTRY) : FUSE_ROOT_INODE;
}

uint64_t rfs_entry_inode(const RfsDirectory *directory, uint64_t number)
{
    uint64_t id = directory->serial << RFS_ENTRY_BITS;

    return id | ((number + 1 + rfs_inode_salt(id)) & RFS_NO_ENTRY);
}

RfsDirectory *rfs_inodes_hold(RfsInodes *inodes, uint64_t inode)
{
    RfsDirectory wanted = {.serial =
                               inode == FUSE_ROOT_INODE ? ROOT_SERIAL : inode >> RFS_ENTRY_BITS};
    RFS_LOCK(&inodes->lock);
    RfsDirectory *directory = g_hash_table_lookup(inodes->by_id, &wanted);

    if (directory)
        directory->references++;
    return directory;
}

RfsDirectory *rfs_inodes_intern(RfsInodes *inodes, RfsDirectory *parent, const char *name,
                                const RfsFound *found, GError **error)
{
    g_autoptr(RfsFolder) folder = found->folder;
    RFS_LOCK(&inodes->lock);
    RfsDirectory *directory = g_hash_table_lookup(
        inodes->by_name, &(RfsDirectory){.parent_owner = parent->folder->owner, .name = name});

    if (directory && directory->references) {
        directory->references++;
        return directory;
    }
    if (g_hash_table_size(inodes->by_id) == ID_MASK)
        return rfs_fail_null(error, RFS_ERROR_LIMIT,
                             "past the limit of 2^24 folders in use at once");

    if (directory) { /* it was forgotten, so only its folder is used again */
        rfs_folder_unref(folder);
        folder = rfs_folder_ref(directory->folder);
        g_queue_remove(&inodes->forgotten, directory);
        g_hash_table_remove(inodes->by_name, directory);
    }
    parent->references++;
    directory = add(inodes, parent, name, g_steal_pointer(&folder));
    if (found->number != RFS_NO_ENTRY)
        directory->st_ino = rfs_entry_inode(parent, found->number);
    return directory;
}

void rfs_inodes_release(RfsInodes *inodes, RfsDirectory *directory, uint64_t references)
{
    RFS_LOCK(&inodes->lock);

    /* The root is never freed, whatever the kernel forgets of it. */
    while (directory->parent && (directory->references -= references) == 0) {
        g_hash_table_remove(inodes->by_id, directory);
        g_queue_push_head(&inodes->forgotten, directory);
        if (inodes->forgotten.length > RFS_FORGOTTEN_KEPT)
            g_hash_table_remove(inodes->by_name, g_queue_pop_tail(&inodes->forgotten));
        directory = g_steal_pointer(&directory->parent);
        references = 1;
    }
}

uint64_t rfs_inodes_last_serial(RfsInodes *inodes)
{
    RFS_LOCK(&inodes->lock);
    return inodes->last_serial;
}

void rfs_put_directory_path(GString *out, const RfsDirectory *directory)
{
    gssize start = (gssize)out->len;

    for (; directory->parent; directory = directory->parent)
        g_string_insert_c(g_string_insert(out, start, directory->name), start, '/');
}

struct stat rfs_attributes(const RfsFolder *folder, uint64_t st_ino, bool is_folder, uint64_t size)
{
    const RfsTree *tree = folder->tree;

    return (struct stat){
        .st_ino = st_ino,
        .st_mode =
            is_folder ? S_IFDIR | tree->readers | tree->readers >> 2 : S_IFREG | tree->readers,
        .st_nlink = 1, /* for a folder, this tells `find` that subfolders are not counted */
        .st_uid = tree->owner,
        .st_gid = tree->group,
        .st_size = (off_t)size,
        .st_blksize = size >= LARGE_IO_SIZE && folder->layout->file_cost ? LARGE_IO_SIZE : IO_SIZE,
        .st_blocks = (blkcnt_t)rfs_divide_up(size, 512), /* any fewer would look sparse */
        .st_atim = tree->mtime,
        .st_mtim = tree->mtime,
        .st_ctim = tree->mtime,
    };
}
