/* Inode numbers.
 *
 * A number is a folder's id in its upper 24 bits and an entry in the rest: 0 for the folder itself,
 * else one more than the entry's number. So files take no memory at all, however many the kernel
 * knows. Only folders are interned, for as long as the kernel or a request refers to them.
 *
 * The kernel's hash of inodes all but ignores the upper bits, so the same entry of every folder
 * would share one chain. Hence a hash of the id is added to the entry. Numbers still rise
 * with entries, which matters because `cp` and others read files in the order of their numbers.
 *
 * A listing has to give the inode numbers of subfolders that nobody has looked up. So a listed
 * folder reports, as st_ino, the number that a file in its place would have. Thread-safe. */
#pragma once

#include "tree/tree.h"

/* The kernel forgets idle folders whenever it is short of memory. Cached tables, such as a
 * filter's, belong to one RfsFolder, and a new one would build them again. So this many forgotten
 * folders are kept for the next lookup of their names. */
#define RFS_FORGOTTEN_KEPT 256

typedef struct RfsInodes RfsInodes;

typedef struct RfsDirectory {
    RfsFolder *folder;
    struct RfsDirectory *parent;
    uint64_t st_ino;
    uint64_t serial; /* its low bits are the id; ids are reused only after millions more */
    _Atomic uint32_t lookups_since_read, random_reads;

    /* Private to the table. */
    uint64_t references;
    uint64_t parent_owner; /* identifies the parent, even after both are forgotten */
    const char *name;
} RfsDirectory;

RfsInodes *rfs_inodes_new(RfsTree *tree);
void rfs_inodes_free(RfsInodes *inodes);

/* What is added. It is small enough to leave the entries of any real folder in order. */
static inline uint64_t rfs_inode_salt(uint64_t inode)
{
    return (uint32_t)rfs_mix(inode >> RFS_ENTRY_BITS);
}

/* RFS_NO_ENTRY for a folder. */
static inline uint64_t rfs_inode_entry(uint64_t inode)
{
    return (inode - rfs_inode_salt(inode) - 1) & RFS_NO_ENTRY;
}

static inline bool rfs_inode_is_folder(uint64_t inode)
{
    return inode == 1 || rfs_inode_entry(inode) == RFS_NO_ENTRY;
}

uint64_t rfs_directory_inode(const RfsDirectory *directory);
uint64_t rfs_entry_inode(const RfsDirectory *directory, uint64_t number);

/* A reference to the folder that `inode` is, or is in. NULL if the kernel has forgotten it. */
RfsDirectory *rfs_inodes_hold(RfsInodes *inodes, uint64_t inode);

/* A reference to a subfolder, for the kernel to keep. It takes over `found->folder`. */
RfsDirectory *rfs_inodes_intern(RfsInodes *inodes, RfsDirectory *parent, const char *name,
                                const RfsFound *found, GError **error);

void rfs_inodes_release(RfsInodes *inodes, RfsDirectory *directory, uint64_t references);

uint64_t rfs_inodes_last_serial(RfsInodes *inodes);

/* Appends the path from the root, with a slash before each name. */
void rfs_put_directory_path(GString *out, const RfsDirectory *directory);

/* The attributes of a folder, or of a file of `size` in it. */
struct stat rfs_attributes(const RfsFolder *folder, uint64_t st_ino, bool is_folder, uint64_t size);
