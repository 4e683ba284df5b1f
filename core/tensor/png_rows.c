#include "tensor/png_rows.h"

#include <zlib.h>

#define SIGNATURE_SIZE 8
#define HEADER_END 33
#define CHUNK_HEAD_SIZE 8
#define CHUNK_CRC_SIZE 4
#define MAX_SIDE (1 << 20)

enum {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH,
};

struct RfsPngRows {
    RfsPager *pager;
    RfsParser chunks;
    RfsBytes data; /* what is left of the current IDAT chunk */
    z_stream zlib;
    RfsPngHeader header;
    uint32_t done;

    /* Each has the number of its filter, and then its pixels. */
    uint8_t *row, *above;
    size_t row_size;
};

static uint32_t load_big_endian(const uint8_t *at)
{
    return GUINT32_SWAP_LE_BE(rfs_load32(at));
}

static bool fail_corrupt(GError **error)
{
    return rfs_fail(error, RFS_ERROR_DAMAGE, "it is not a sound PNG");
}

bool rfs_png_read_header(RfsPager *pager, RfsBytes png, RfsPngHeader *header, GError **error)
{
    static const uint8_t channels_of_type[UINT8_MAX + 1] = {[0] = 1, [4] = 2, [2] = 3, [6] = 4};

    rfs_pager_need(pager, png, HEADER_END);
    if (png.size < HEADER_END || !rfs_bytes_start_with(png, "\x89PNG\r\n\x1a\n"))
        return fail_corrupt(error);
    *header = (RfsPngHeader){load_big_endian(png.data + 16), load_big_endian(png.data + 20),
                             channels_of_type[png.data[25]]};
    if (png.data[24] != 8 || !header->channels || png.data[28])
        return rfs_fail(error, RFS_ERROR_DAMAGE,
                        "its PNG has a palette, is interlaced, or has other than 8 bits a channel");
    return (header->width - 1 < MAX_SIDE && header->height - 1 < MAX_SIDE) ||
           rfs_fail(error, RFS_ERROR_DAMAGE, "its PNG is past the limit of 2^20 pixels a side");
}

RfsPngRows *rfs_png_rows_new(RfsPager *pager, RfsBytes png, GError **error)
{
    RfsPngHeader header;

    if (!rfs_png_read_header(pager, png, &header, error))
        return NULL;

    RfsPngRows *rows = g_new(RfsPngRows, 1);
    size_t size = 1 + (size_t)header.width * header.channels;
    *rows = (RfsPngRows){
        pager,           {png}, .header = header, .row = g_malloc0(size), .above = g_malloc0(size),
        .row_size = size};
    rfs_take(&rows->chunks, SIGNATURE_SIZE);
    if (inflateInit(&rows->zlib) == Z_OK)
        return rows;
    rfs_png_rows_free(rows);
    return rfs_fail_null(error, RFS_ERROR_MEMORY, "no memory to inflate it");
}

void rfs_png_rows_free(RfsPngRows *rows)
{
    inflateEnd(&rows->zlib);
    g_free(rows->row);
    g_free(rows->above);
    g_free(rows);
}

static bool find_data(RfsPngRows *rows)
{
    while (!rows->data.size) {
        rfs_pager_need(rows->pager, rows->chunks.rest, CHUNK_HEAD_SIZE);
        RfsBytes head = rfs_take(&rows->chunks, CHUNK_HEAD_SIZE);
        if (rows->chunks.failed)
            return false;

        RfsBytes body = rfs_take(&rows->chunks, load_big_endian(head.data));
        rfs_take(&rows->chunks, CHUNK_CRC_SIZE);
        if (memcmp(head.data + 4, "IDAT", 4) == 0)
            rows->data = body;
    }
    return true;
}

/* zlib may have bytes to give when the data has run out. */
static bool inflate_row(RfsPngRows *rows)
{
    z_stream *zlib = &rows->zlib;

    zlib->next_out = rows->row;
    zlib->avail_out = (uInt)rows->row_size;
    for (int status = Z_OK; zlib->avail_out && status == Z_OK;) {
        size_t offered = find_data(rows) ? MIN(rows->data.size, RFS_PAGER_PAGE) : 0;

        rfs_pager_need(rows->pager, rows->data, offered);
        zlib->next_in = rows->data.data;
        zlib->avail_in = (uInt)offered;
        status = inflate(zlib, Z_NO_FLUSH);
        rows->data = rfs_bytes(zlib->next_in, rows->data.size - (offered - zlib->avail_in));
    }
    return !zlib->avail_out;
}

static int predict(int filter, int left, int up, int corner)
{
    int from_left = abs(up - corner), from_up = abs(left - corner);
    int from_corner = abs(left + up - 2 * corner);

    switch (filter) {
    case FILTER_SUB:
        return left;
    case FILTER_UP:
        return up;
    case FILTER_AVERAGE:
        return (left + up) / 2;
    case FILTER_PAETH:
        if (from_left <= from_up && from_left <= from_corner)
            return left;
        return from_up <= from_corner ? up : corner;
    default:
        return 0;
    }
}

bool rfs_png_rows_next(RfsPngRows *rows, RfsBytes *row, GError **error)
{
    uint8_t *pixels = rows->above, *above = rows->row;
    size_t step = rows->header.channels;

    *row = (RfsBytes){0};
    if (rows->done == rows->header.height)
        return true;
    rows->row = pixels;
    rows->above = above;
    if (!inflate_row(rows) || *pixels > FILTER_PAETH)
        return fail_corrupt(error);
    for (size_t i = 1; i < rows->row_size; i++)
        pixels[i] +=
            (uint8_t)(i > step ? predict(*pixels, pixels[i - step], above[i], above[i - step])
                               : predict(*pixels, 0, above[i], 0));
    rows->done++;
    *row = rfs_bytes(pixels + 1, rows->row_size - 1);
    return true;
}
