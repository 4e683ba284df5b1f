/* Renders the next stripes of a file on other cores while its reader takes this one.
 *
 * Any file can be read at any offset, so this works for every encoding. A stripe is a fixed range
 * of a file's bytes, as a block in the cache. A reader that goes on from one file of a folder to
 * the next gets that file's first stripes too. Thread-safe. */
#pragma once

#include "tree/folder.h"

#include <sys/uio.h>

typedef struct RfsRenderAhead RfsRenderAhead;

RfsRenderAhead *rfs_render_ahead_new(RfsContext *context);
void rfs_render_ahead_free(RfsRenderAhead *ahead);

#define RFS_PAGE_SIZE 4096
#define RFS_MAX_OUTPUT_PARTS 5

/* The bytes of one read, where they were rendered. Set the first field, and zero the rest. */
typedef struct {
    bool is_for_user_memory; /* rather than for the page cache */
    int count;
    struct iovec parts[RFS_MAX_OUTPUT_PARTS];
    RfsBlock *blocks[RFS_MAX_OUTPUT_PARTS];
} RfsOutput;

void rfs_output_clear(RfsOutput *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsOutput, rfs_output_clear)

/* rfs_file_read(), with no copy. `folder` is the one that the file is of. It may be NULL, but then
 * call rfs_render_ahead_forget() before what the file borrows goes away. */
RFS_MUST_USE bool rfs_file_output(const RfsFile *file, RfsFolder *folder, uint64_t client,
                                  uint64_t offset, size_t size, RfsOutput *output, GError **error);

/* Stops rendering ahead in a file, and waits for what is under way. */
void rfs_render_ahead_forget(const RfsFile *file);
