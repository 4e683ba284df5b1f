/* Compressed shards: members, junk between them, and flipped bits. Reading what was indexed also
 * compares the two decoders. */
#include "fuzz/target.h"

static RfsCompression compression;

/* The last variants repeat the frame until it fills more than a span. */
static void wrap(GString *out, RfsBytes piece, unsigned variant)
{
    g_autoptr(GString) frames = g_string_new(NULL);
    bool is_long = variant % 256 >= 254 && piece.size > 200 && !out->len;

    do
        rfs_put_frame(frames, piece);
    while (is_long && frames->len < RFS_SPAN_ROOM + 4096);
    put_deflated(out, variant / 4 % 4 == 1 ? piece : rfs_bytes_of_string(frames), compression,
                 (int)(variant % 4));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    compression = size % 8 == 1 ? RFS_COMPRESSION_ZLIB : RFS_COMPRESSION_GZIP;
    g_autoptr(GString) content = follow_recipe(rfs_bytes(data, size), wrap);

    check_shard(rfs_bytes_of_string(content), compression, size % 8 == 0);
    return 0;
}
