/* Every file in the tree is an encoding applied to a run of a view's positions: a head, one item
 * for each position, and a tail of zeros. A record's own file is a run of one, and `count` is a
 * head alone. Some files are several of those in a row. So there is one way to find a size
 * and one way to read, and a new kind of file is just a new encoding. */
#pragma once

#include "present/presenter.h"
#include "view/view.h"

typedef struct RfsTree RfsTree;
typedef struct RfsFolder RfsFolder;
typedef struct RfsEncoding RfsEncoding;

/* A description, cheap to make. It borrows from the folder that made it. */
typedef struct {
    RfsTree *tree;
    const RfsEncoding *encoding;
    RfsView *view;
    uint64_t first, end;
    RfsKey *key;    /* for the file of a feature */
    uint64_t value; /* which of its bytes values, which edition of the log, or which page */
    RfsFolder *folder;
    uint64_t owner, entry; /* of its folder in the cache, and its number there */

    /* For a key's tensors. */
    const RfsType *type;
    const RfsPresenter *presenter; /* of one record's */
    RfsForm form;                  /* of each record's when stacked, or of a row when joined */
    bool is_in_cells;              /* the key's column has all the values, so no record is parsed */
} RfsFile;

typedef struct {
    const RfsFile *file;
    uint64_t position;
    RfsRecord record;
    bool is_first; /* no earlier item has a byte; its size must not depend on this */
    uint64_t weight, weight_before; /* see `weigh` */
    const RfsExample *example;      /* for an encoding that parses */
    RfsColumnCursor *cursor;        /* for the encoding's column */
    RfsColumnCursor *values_cursor; /* for the key's, if that is another */
} RfsItem;

/* Some items can be measured only by rendering them. Their sizes are saved; see saved_sizes.h. */
typedef struct {
    const char *name;   /* unique, and never changed once it is released */
    unsigned version;   /* raise it whenever the rendering changes */
    bool shows_meaning; /* see rfs_put_meaning() */
    bool is_per_key;    /* the rendering depends on the file's key */

    /* For an encoding that saves more than a size. `put_recipe` adds whatever else the cells depend
     * on. */
    void (*put_recipe)(GString *out, const RfsView *view);
    void (*put_cell)(GString *out, const RfsView *view, const RfsExample *example);
} RfsSavedSizes;

/* What every file can do; see rfs_file_size() and rfs_file_read(). */
typedef struct {
    bool (*size)(const RfsFile *file, uint64_t *size, GError **error);
    bool (*read)(const RfsFile *file, uint64_t client, uint64_t offset, uint8_t *buffer,
                 size_t *size, GError **error);
} RfsFileOps;

struct RfsEncoding {
    RfsBlock *(*head)(const RfsFile *file, GError **error);
    size_t tail_size;
    const RfsEncoding *followed_by;

    /* An item's size, without reading the record. Leave it out if rendering is as cheap, or if it
     * is just the saved size. It is also asked about damaged records, for which it must give at
     * least 1. */
    bool (*measure)(const RfsItem *item, uint64_t *size, GError **error);
    uint64_t (*uniform_size)(const RfsFile *file); /* instead, if all items have the same; else 0 */
    RfsColumn *(*column)(const RfsFile *file);     /* any that it consults but its saved sizes */
    RfsSavedSizes saved_sizes;

    /* For items that tell a running total, such as where their records would start in another file.
     * It goes before `measure`. */
    bool (*weigh)(const RfsItem *item, uint64_t *weight, GError **error);

    bool (*render)(const RfsItem *item, RfsSegments *out, GError **error);
    bool parses;        /* `render` needs the item's example */
    bool is_table;      /* that needs only the view's features of it */
    bool is_as_stored;  /* an item is a frame, as it lies in a plain shard */
    bool shows_damaged; /* it says where a record is, not what it holds */

    /* file.c implements RfsFileOps from the fields above. A file that is not a row of items, such
     * as Parquet, brings its own. */
    const RfsFileOps *ops;
    uint64_t unit_size; /* if those make the file in units of about this size, each by one thread */
};

/* Whether its size takes a look at each record. */
static inline bool rfs_encoding_has_records(const RfsEncoding *encoding)
{
    return encoding && (encoding->render || encoding->ops);
}

static inline bool rfs_file_parses(const RfsFile *file)
{
    return file->encoding->parses && !file->is_in_cells;
}

/* Sets an error that names the item's record and `key`, which may be NULL, and returns false. */
bool rfs_item_fail(const RfsItem *item, const RfsKey *key, const char *cause, GError **error);

/* For a block that belongs to the file, or with `detail` to one of its items. */
static inline RfsCacheKey rfs_file_key(const RfsFile *file, const RfsBlockKind *kind,
                                       uint64_t detail)
{
    return (RfsCacheKey){kind, file->owner, file->entry, detail};
}

/* A copy of `content`, for an encoding's `head` to return. */
static inline RfsBlock *rfs_head_new(const RfsFile *file, RfsBytes content, GError **error)
{
    return rfs_block_new_copy(rfs_view_cache(file->view), content, error);
}

RFS_MUST_USE bool rfs_file_size(const RfsFile *file, uint64_t *size, GError **error);

/* Reads `*size` bytes, and lowers it only if the file ends first. `client` is a number that stays
 * the same for one reader, such as a thread id, or 0 for a read that is part of no sequence. */
RFS_MUST_USE bool rfs_file_read(const RfsFile *file, uint64_t client, uint64_t offset,
                                uint8_t *buffer, size_t *size, GError **error);
