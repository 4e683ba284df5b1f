/* An item's segments, ready to be copied from. That of a large record is kept in the cache between
 * the reads that each want a portion of it. */
#pragma once

#include "tree/file.h"

typedef struct {
    const RfsSplice *splices;
    size_t splice_count;
    int fd; /* has the first `spilled` bytes of the text */
    uint64_t spilled;
    RfsBytes text; /* the rest of it */
} RfsRendering;

/* Renders an item, which must come to `size`. `rendering` borrows from `segments`. */
RFS_MUST_USE bool rfs_render(const RfsItem *item, uint64_t size, RfsSegments *segments,
                             RfsRendering *rendering, GError **error);

/* The same through the cache, for an encoding that parses. It borrows from the block. */
RfsBlock *rfs_render_kept(const RfsItem *item, uint64_t size, RfsRendering *rendering,
                          GError **error);

/* Any other text of a file that is rendered whole, and may be too long to hold. `render` runs
 * unless the cache still has the result under `detail`. `rendering` borrows from the block. */
typedef bool (*RfsRenderer)(void *data, RfsSegments *out, GError **error);
RfsBlock *rfs_keep_rendering(const RfsFile *file, uint64_t detail, RfsRenderer render, void *data,
                             RfsRendering *rendering, GError **error);

/* The first splice that ends after `offset` in the item, or the number of splices. */
size_t rfs_rendering_splice_at(const RfsRendering *rendering, uint64_t offset);

RFS_MUST_USE bool rfs_rendering_copy_text(const RfsRendering *rendering, uint64_t offset,
                                          size_t size, uint8_t *target, GError **error);
