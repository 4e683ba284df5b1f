#include "container/foreign.h"

#include "codec/riegeli_layout.h"
#include "container/frame.h"
#include "present/media.h"
#include "syntax/ustar.h"

#include <zlib.h>

#define BAD_TAR "named as a tar archive, but does not begin like one"
#define RAW_DEFLATE                                                                                \
    "raw deflate data with no gzip or zlib header (unpack it with zlib.decompress(data, -15) in "  \
    "Python)"

static const struct {
    const char *magic, *ending;
    const char *what; /* NULL if we read it */
} formats[] = {
    {NULL, ".gz"},
    {NULL, ".gzip"},
    {NULL, ".zz"},
    {NULL, ".zlib"},
    {NULL, ".deflate"},
    {NULL, ".snappy"},
    {"\x28\xb5\x2f\xfd", ".zst", "compressed with zstd (zstd -d unpacks it)"},
    {"\x50\x2a\x4d\x18", ".zstd", "compressed with zstd (zstd -d unpacks it)"},
    {"\xfd\x37zXZ", ".xz", "compressed with xz (xz -d unpacks it)"},
    {NULL, ".lzma", "compressed with lzma (xz -d unpacks it)"},
    {"BZh?1AY&SY", ".bz2", "compressed with bzip2 (bzip2 -d unpacks it)"},
    {"\x04\x22\x4d\x18", ".lz4",
     "compressed with lz4 (lz4 -d unpacks it, or hadoop fs -text if Hadoop wrote it)"},
    {"\x02\x21\x4c\x18", NULL, "compressed with lz4 (lz4 -d unpacks it)"},
    {"\x89LZO", ".lzo", "compressed with lzop (lzop -d unpacks it)"},
    {"LZIP\x01", ".lz", "compressed with lzip (lzip -d unpacks it)"},
    {"\x1f\x9d\x90", ".Z", "compressed with compress (gzip -d unpacks it)"},
    {NULL, ".br", "compressed with brotli (brotli -d unpacks it)"},
    {"\xff\x06??sNaPpY", ".sz",
     "in snappy's stream format, not TensorFlow's or Hadoop's (snzip -d unpacks it)"},
    {NULL, ".zip", "a damaged zip archive, or one part of a split one (zip -s 0 joins the parts)"},
    {"7z\xbc\xaf\x27\x1c", ".7z", "a 7z archive (7z x unpacks it)"},
    {"Rar!\x1a\x07", ".rar", "a rar archive (unrar x unpacks it)"},
    {NULL, ".tar", BAD_TAR},
    {NULL, ".tgz", BAD_TAR},
    {"version https://git-lfs", NULL, "a Git LFS pointer (git lfs pull fetches the data)"},
    {"PAR1", NULL, "a Parquet file"},
    {"ARROW1", NULL, "an Arrow file"},
    {"Obj\x01", NULL, "an Avro file"},
    {"SEQ\x06", NULL, "a Hadoop SequenceFile"},
    {"\x89HDF", NULL, "an HDF5 file"},
    {"\x93NUMPY", NULL, "a NumPy array"},
};

/* A question mark stands for any byte. */
static bool has_magic(RfsBytes head, const char *magic)
{
    size_t at = 0;

    while (magic[at] && at < head.size && (magic[at] == '?' || (uint8_t)magic[at] == head.data[at]))
        at++;
    return !magic[at];
}

static bool is_raw_deflate_of_frames(RfsBytes head)
{
    uint8_t header[RFS_HEADER_SIZE];
    z_stream stream = {.next_in = head.data,
                       .avail_in = (uInt)MIN(head.size, 1024),
                       .next_out = header,
                       .avail_out = sizeof header};

    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return false;
    inflate(&stream, Z_NO_FLUSH);
    inflateEnd(&stream);
    return !stream.avail_out && rfs_header_is_valid(header);
}

static RfsIdentity judge(const char *what)
{
    return (RfsIdentity){what ? RFS_MATCH_OTHER : RFS_MATCH_UNCLEAR, what, .is_certain = what};
}

/* One flipped bit is allowed for, or it would cost all the members of an archive. */
static bool nearly_has_magic(RfsBytes head, size_t offset, const char *magic)
{
    int flipped = 0;

    for (; *magic && offset < head.size; magic++, offset++)
        flipped += __builtin_popcount(head.data[offset] ^ (uint8_t)*magic);
    return !*magic && flipped <= 1;
}

static bool is_tar(RfsBytes head)
{
    uint64_t size;

    return !rfs_looks_like_text(head) &&
           (nearly_has_magic(head, offsetof(RfsTarHeader, magic), "ustar") ||
            (head.size >= RFS_TAR_BLOCK &&
             rfs_tar_header_is_valid((const RfsTarHeader *)head.data, &size)));
}

static RfsIdentity readable(RfsFormat format, const char *what)
{
    return (RfsIdentity){RFS_MATCH_OTHER, what, .is_certain = true, .format = format};
}

RfsIdentity rfs_identify_foreign(RfsBytes head)
{
    if (rfs_has_riegeli_signature(head))
        return readable(RFS_FORMAT_RIEGELI, "an ArrayRecord or Riegeli file");
    /* A zip that was to be split, and fit into one part, has a mark before its first member. */
    if (nearly_has_magic(head, 0, "PK\x03\x04") || has_magic(head, "PK\x07\x08PK\x03\x04") ||
        has_magic(head, "PK00PK\x03\x04"))
        return readable(RFS_FORMAT_ZIP, "a zip archive");
    if (is_tar(head)) /* which begins with a name, and that may look like any magic */
        return readable(RFS_FORMAT_TAR, "a tar archive");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].magic && has_magic(head, formats[i].magic))
            return judge(formats[i].what);
    if (head.size > RFS_HEADER_SIZE && rfs_media_is_image(rfs_binary_media_of(NULL, head)))
        return judge("an image");
    return judge(is_raw_deflate_of_frames(head) ? RAW_DEFLATE : NULL);
}

/* The format whose ending the first `size` bytes of `name` have, or -1. */
static int format_by_ending(const char *name, size_t size)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(formats); i++) {
        size_t length = formats[i].ending ? strlen(formats[i].ending) : SIZE_MAX;
        if (length < size &&
            g_ascii_strncasecmp(name + size - length, formats[i].ending, length) == 0)
            return i;
    }
    return -1;
}

RfsIdentity rfs_identify_ending(const char *name)
{
    int format = format_by_ending(name, strlen(name));
    return judge(format < 0 ? NULL : formats[format].what);
}

size_t rfs_unpacked_name_size(const char *name)
{
    size_t size = strlen(name);

    for (int format; (format = format_by_ending(name, size)) >= 0;)
        size -= strlen(formats[format].ending);
    return size;
}

bool rfs_looks_like_text(RfsBytes head)
{
    return head.size > 3 && !memchr(head.data, 0, head.size);
}
