#pragma once

#include "decode/pager.h"

typedef struct {
    uint32_t width, height;
} RfsImageSize;

/* As the header of a JPEG, PNG, GIF, BMP or WebP gives it, or else zeros. */
RfsImageSize rfs_image_size(RfsPager *pager, RfsBytes image);

typedef struct {
    uint8_t depth; /* the bits of a channel */
    bool is_grey;  /* with no palette and no alpha */
} RfsPngPixel;

/* As the header of a PNG gives it, or else zeros. */
RfsPngPixel rfs_png_pixel(RfsPager *pager, RfsBytes image);
