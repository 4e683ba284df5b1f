/* Tar archives, plain and gzipped: members of every type whose headers pass their checksums, junk
 * between them, and flipped bits. */
#include "fuzz/target.h"
#include "syntax/ustar.h"

/* A piece is a name, a link and the content. */
static void wrap(GString *out, RfsBytes piece, unsigned variant)
{
    static const char types[] = "00xLK125SgM";
    RfsParser parser = {.rest = piece};
    RfsBytes name = rfs_take_sized(&parser), link = rfs_take_sized(&parser);
    g_autoptr(GString) content = g_string_new(NULL);
    RfsTarHeader header = {.checksum = "        ", .type = types[variant / 2 % strlen(types)]};
    unsigned sum = 0;

    (variant % 2 ? rfs_put_frame : rfs_put)(content, parser.rest);
    memcpy(header.name, name.data, MIN(name.size, sizeof header.name));
    memcpy(header.link, link.data, MIN(link.size, sizeof header.link));
    g_snprintf(header.size, sizeof header.size, "%zo", content->len);
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const uint8_t *)&header)[i];
    g_snprintf(header.checksum, sizeof header.checksum, "%o", sum);
    rfs_put_tar_padding(out, out->len);
    rfs_put(out, rfs_bytes(&header, sizeof header));
    rfs_put(out, rfs_bytes_of_string(content));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) plain = follow_recipe(rfs_bytes(data, size), wrap);
    g_autoptr(GString) packed = g_string_new(NULL);

    if (size % 4) {
        check_archive(rfs_bytes_of_string(plain), RFS_FORMAT_TAR, RFS_COMPRESSION_NONE);
        return 0;
    }
    put_deflated(packed, rfs_bytes_of_string(plain), RFS_COMPRESSION_GZIP, 1);
    if (size % 8)
        packed->str[rfs_crc(0, rfs_bytes(data, size)) % packed->len] ^= 1;
    check_archive(rfs_bytes_of_string(packed), RFS_FORMAT_TAR, RFS_COMPRESSION_GZIP);
    return 0;
}
