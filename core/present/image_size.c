#include "present/image_size.h"

#include "present/media.h"

/* All but JPEG have it within so many bytes. */
#define HEAD_SIZE 30

static uint32_t big_endian16(const uint8_t *at)
{
    return (uint32_t)at[0] << 8 | at[1];
}

/* Segments have a marker and a length. That of a frame goes on with a precision and the size. */
static RfsImageSize jpeg_size(RfsPager *pager, RfsBytes image)
{
    for (size_t at = 2; at + 9 <= image.size;) {
        const uint8_t *segment = image.data + at;

        rfs_pager_need(pager, rfs_bytes(segment, 9), 9);
        uint8_t marker = segment[1];
        if (*segment != 0xff)
            break;
        if (marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc)
            return (RfsImageSize){big_endian16(segment + 7), big_endian16(segment + 5)};
        at += marker == 0xff ? 1 : 2 + big_endian16(segment + 2);
    }
    return (RfsImageSize){0};
}

static RfsImageSize webp_size(const uint8_t *head)
{
    uint32_t lossless = rfs_load32(head + 21), lossy = rfs_load32(head + 26);

    if (head[15] == 'X')
        return (RfsImageSize){(rfs_load32(head + 23) >> 8) + 1, (lossy >> 8) + 1};
    if (head[15] == 'L')
        return (RfsImageSize){(lossless & 0x3fff) + 1, (lossless >> 14 & 0x3fff) + 1};
    return (RfsImageSize){lossy & 0x3fff, lossy >> 16 & 0x3fff};
}

static RfsImageSize two_shorts(const uint8_t *at)
{
    return (RfsImageSize){rfs_load32(at) & 0xffff, rfs_load32(at) >> 16};
}

/* A negative height says that the top row comes first. */
static RfsImageSize bitmap_size(const uint8_t *head)
{
    uint32_t height = rfs_load32(head + 22);

    if (rfs_load32(head + 14) == 12)
        return two_shorts(head + 18);
    return (RfsImageSize){rfs_load32(head + 18), height >> 31 ? -height : height};
}

RfsImageSize rfs_image_size(RfsPager *pager, RfsBytes image)
{
    RfsMedia media = image.size < HEAD_SIZE ? RFS_MEDIA_BIN : rfs_media_of(pager, image);
    const uint8_t *head = image.data;

    rfs_pager_need(pager, image, HEAD_SIZE);
    switch (media) {
    case RFS_MEDIA_JPG:
        return jpeg_size(pager, image);
    case RFS_MEDIA_PNG:
        return (RfsImageSize){GUINT32_SWAP_LE_BE(rfs_load32(head + 16)),
                              GUINT32_SWAP_LE_BE(rfs_load32(head + 20))};
    case RFS_MEDIA_GIF:
        return two_shorts(head + 6);
    case RFS_MEDIA_BMP:
        return bitmap_size(head);
    case RFS_MEDIA_WEBP:
        return webp_size(head);
    default:
        return (RfsImageSize){0};
    }
}

RfsPngPixel rfs_png_pixel(RfsPager *pager, RfsBytes image)
{
    if (image.size < HEAD_SIZE || rfs_binary_media_of(pager, image) != RFS_MEDIA_PNG)
        return (RfsPngPixel){0};
    rfs_pager_need(pager, image, HEAD_SIZE);
    return (RfsPngPixel){image.data[24], image.data[25] == 0};
}
