/* The pixels of a PNG of 8 bits a channel, row by row. It is for tensors that are stored as one. */
#pragma once

#include "decode/pager.h"

typedef struct {
    uint32_t width, height, channels;
} RfsPngHeader;

RFS_MUST_USE bool rfs_png_read_header(RfsPager *pager, RfsBytes png, RfsPngHeader *header,
                                      GError **error);

typedef struct RfsPngRows RfsPngRows;

RfsPngRows *rfs_png_rows_new(RfsPager *pager, RfsBytes png, GError **error);
void rfs_png_rows_free(RfsPngRows *rows);

/* Sets `*row`, which lasts until the next call. It is empty after the last. */
RFS_MUST_USE bool rfs_png_rows_next(RfsPngRows *rows, RfsBytes *row, GError **error);
