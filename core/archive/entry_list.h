/* What an archive says of its members, whatever its format. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Saved listings hold these numbers: add new ones at the end. */
enum {
    RFS_ENTRY_LOST = 1 << 0,    /* it stands for a damaged stretch, and has no name or bytes */
    RFS_ENTRY_TAIL = 1 << 1,    /* that stretch is whatever came after a cut */
    RFS_ENTRY_CUT = 1 << 2,     /* the archive ends inside it */
    RFS_ENTRY_SUSPECT = 1 << 3, /* the compressed stream around it fails its checksum */
    RFS_ENTRY_HARD_LINK = 1 << 4,
    RFS_ENTRY_SYMBOLIC_LINK = 1 << 5,
    RFS_ENTRY_SPARSE = 1 << 6,
    RFS_ENTRY_CONTINUED = 1 << 7, /* from an earlier volume */
    RFS_ENTRY_ENCRYPTED = 1 << 8,
    RFS_ENTRY_BACKSLASHES = 1 << 9, /* they separate the folders in its name */
};

/* Zip's numbers. */
enum {
    RFS_METHOD_STORED = 0,
    RFS_METHOD_DEFLATE = 8
};

typedef struct {
    const char *name, *link; /* as they are written; either may be empty */
    uint64_t offset;         /* of its data in a tar, and of its header in a zip */
    uint64_t size;           /* as it is stored */
    uint32_t crc;            /* in a zip */
    unsigned method, flags;
} RfsEntry;

enum {
    RFS_LIST_UNTERMINATED = 1 << 0, /* a tar lacks its closing zeros */
    RFS_LIST_NO_DIRECTORY = 1 << 1, /* a zip was listed by its members' own headers */
    RFS_LIST_KNOWS_END = 1 << 2, /* of a tar. Without it, bytes after the end may count as lost. */
};

/* Folders and devices are left out. */
typedef struct {
    const char *path; /* of the archive, for messages */
    GArray *entries;  /* of RfsEntry, in the archive's order */
    GStringChunk *names;
    unsigned flags;
    uint64_t size; /* of the archive, inflated */
} RfsEntryList;

RfsEntryList rfs_entry_list(const char *path);
void rfs_entry_list_clear(RfsEntryList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsEntryList, rfs_entry_list_clear)

/* The names end at a NUL, if they have one. It fails past the limits on names and on files. */
RFS_MUST_USE bool rfs_entry_list_add(RfsEntryList *list, RfsEntry entry, RfsBytes name,
                                     RfsBytes link, GError **error);

/* `flags` is 0 or RFS_ENTRY_TAIL. A list gets at most one tail. */
RFS_MUST_USE bool rfs_entry_list_add_lost(RfsEntryList *list, uint64_t offset, unsigned flags,
                                          GError **error);
