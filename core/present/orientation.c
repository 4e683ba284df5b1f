#include "present/orientation.h"

#include "present/media.h"

#define ORIENTATION_TAG 274
#define TIFF_SHORT 3
#define TIFF_HEADER_SIZE 8
#define TIFF_ENTRY_SIZE 12
#define EXIF_PREFIX "Exif\0\0"
#define XMP_PROPERTY "tiff:Orientation"

enum {
    JPEG_FIRST_RESTART = 0xd0,
    JPEG_START = 0xd8,
    JPEG_END = 0xd9,
    JPEG_SCAN = 0xda,
    JPEG_APP1 = 0xe1,
};

typedef struct {
    RfsPager *pager;
    RfsOrientation found;
} Search;

/* A number of 1 to 4 bytes. It is 0 past the end. */
static uint32_t number_at(RfsPager *pager, RfsBytes bytes, uint64_t at, size_t size,
                          bool is_big_endian)
{
    uint32_t number = 0;

    if (at + size > bytes.size)
        return 0;
    rfs_pager_need(pager, rfs_bytes(bytes.data + at, size), size);
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes.data[at + (is_big_endian ? i : size - 1 - i)];
    return number;
}

static RfsBytes part_of(RfsBytes bytes, uint64_t at, uint64_t size)
{
    at = MIN(at, bytes.size);
    return rfs_bytes(bytes.data + at, MIN(size, bytes.size - at));
}

static bool has_at(RfsPager *pager, RfsBytes bytes, uint64_t at, RfsBytes text)
{
    RfsBytes part = part_of(bytes, at, text.size);

    rfs_pager_need(pager, part, part.size);
    return rfs_bytes_equal(part, text);
}

static void add_mark(Search *search, unsigned code, RfsBytes place, RfsBytes replacement)
{
    RfsOrientation *found = &search->found;

    if (code < 2 || code > 8 || found->mark_count == RFS_MAX_ORIENTATION_MARKS)
        return;
    if (!found->mark_count)
        found->code = code;
    found->marks[found->mark_count++] = (RfsOrientationMark){place, replacement};
}

/* EXIF is a TIFF file with no pixels. The mark is an entry of its first directory. */
static void search_tiff(Search *search, RfsBytes tiff)
{
    RfsPager *pager = search->pager;
    RfsBytes prefix = rfs_bytes(EXIF_PREFIX, sizeof EXIF_PREFIX - 1);

    if (has_at(pager, tiff, 0, prefix))
        tiff = part_of(tiff, prefix.size, SIZE_MAX);

    bool is_big = has_at(pager, tiff, 0, rfs_bytes_of_text("MM"));
    uint64_t at = number_at(pager, tiff, 4, 4, is_big);
    uint32_t count = at < TIFF_HEADER_SIZE ? 0 : number_at(pager, tiff, at, 2, is_big);
    for (at += 2; count-- && at + TIFF_ENTRY_SIZE <= tiff.size; at += TIFF_ENTRY_SIZE) {
        if (number_at(pager, tiff, at, 2, is_big) != ORIENTATION_TAG)
            continue;

        /* Some writers use a long. Either way, only the number's lowest byte has to change. */
        size_t size = number_at(pager, tiff, at + 2, 2, is_big) == TIFF_SHORT ? 2 : 4;
        add_mark(search, number_at(pager, tiff, at + 8, size, is_big),
                 part_of(tiff, at + 8 + (is_big ? size - 1 : 0), 1), rfs_bytes_of_text("\1"));
    }
}

/* It is an attribute or an element. */
static void search_xmp(Search *search, RfsBytes xml)
{
    xml = part_of(xml, 0, RFS_PAGER_PAGE);
    rfs_pager_need(search->pager, xml, xml.size);

    const uint8_t *name = memmem(xml.data, xml.size, XMP_PROPERTY, strlen(XMP_PROPERTY));
    if (!name)
        return;
    for (const uint8_t *at = name + strlen(XMP_PROPERTY); at < xml.data + xml.size; at++) {
        if (g_ascii_isdigit(*at))
            add_mark(search, *at - '0', rfs_bytes(at, 1), rfs_bytes_of_text("1"));
        if (!*at || !strchr("=\"'> ", *at))
            return;
    }
}

static void search_jpeg(Search *search, RfsBytes jpeg)
{
    RfsPager *pager = search->pager;

    for (uint64_t at = 2; number_at(pager, jpeg, at, 1, true) == 0xff;) {
        uint32_t marker = number_at(pager, jpeg, at + 1, 1, true);
        uint32_t length = number_at(pager, jpeg, at + 2, 2, true);
        RfsBytes body = part_of(jpeg, at + 4, MAX(length, 2) - 2);

        if (marker == JPEG_SCAN)
            return;
        if (marker == JPEG_APP1 && has_at(pager, body, 0, rfs_bytes_of_text("Exif")))
            search_tiff(search, body);
        else if (marker == JPEG_APP1)
            search_xmp(search, body);
        at += marker == 0xff ? 1 : 2 + length;
    }
}

/* A chunk has a checksum, so one with a mark goes altogether. */
static void search_png(Search *search, RfsBytes png)
{
    RfsPager *pager = search->pager;

    for (uint64_t at = 8, length; at + 12 <= png.size; at += 12 + length) {
        Search inner = {pager};

        length = number_at(pager, png, at, 4, true);
        if (has_at(pager, png, at + 4, rfs_bytes_of_text("eXIf")))
            search_tiff(&inner, part_of(png, at + 8, length));
        else if (has_at(pager, png, at + 4, rfs_bytes_of_text("iTXtXML:com.adobe.xmp")))
            search_xmp(&inner, part_of(png, at + 8, length));
        add_mark(search, inner.found.code, part_of(png, at, 12 + length), (RfsBytes){0});
    }
}

static void search_webp(Search *search, RfsBytes webp)
{
    RfsPager *pager = search->pager;

    for (uint64_t at = 12, length; at + 8 <= webp.size; at += 8 + length + length % 2) {
        length = number_at(pager, webp, at + 4, 4, false);
        if (has_at(pager, webp, at, rfs_bytes_of_text("EXIF")))
            search_tiff(search, part_of(webp, at + 8, length));
        else if (has_at(pager, webp, at, rfs_bytes_of_text("XMP ")))
            search_xmp(search, part_of(webp, at + 8, length));
    }
}

RfsOrientation rfs_image_orientation(RfsPager *pager, RfsBytes image)
{
    static void (*const searches[RFS_MEDIA_COUNT])(Search *, RfsBytes) = {
        [RFS_MEDIA_JPG] = search_jpeg,
        [RFS_MEDIA_PNG] = search_png,
        [RFS_MEDIA_WEBP] = search_webp,
        [RFS_MEDIA_TIF] = search_tiff,
    };
    RfsMedia media = rfs_media_of(pager, image);
    Search search = {pager, {.code = 1}};

    if (searches[media])
        searches[media](&search, image);
    return search.found;
}

/* Where the next byte 0xff is, or else the end. */
static uint64_t next_marker(RfsPager *pager, RfsBytes jpeg, uint64_t at)
{
    for (RfsBytes part; (part = part_of(jpeg, at, RFS_PAGER_PAGE / 2)).size; at += part.size) {
        rfs_pager_need(pager, part, part.size);

        const uint8_t *found = memchr(part.data, 0xff, part.size);
        if (found)
            return (uint64_t)(found - jpeg.data);
    }
    return jpeg.size;
}

/* Segments are skipped by their lengths, since a thumbnail in one has an end of its own. In the
 * coded data between them, 0xff is followed by a zero or is a marker. */
RfsBytes rfs_image_without_trailer(RfsPager *pager, RfsBytes image)
{
    if (rfs_media_of(pager, image) != RFS_MEDIA_JPG)
        return image;
    for (uint64_t at = 2; (at = next_marker(pager, image, at)) + 2 <= image.size;) {
        uint32_t marker = number_at(pager, image, at + 1, 1, true);
        bool has_length =
            marker > 1 && marker < 0xff && (marker < JPEG_FIRST_RESTART || marker > JPEG_START);

        if (marker == JPEG_END)
            return rfs_bytes(image.data, at + 2);
        at += has_length ? 2 + number_at(pager, image, at + 2, 2, true) : 1;
    }
    return image;
}
