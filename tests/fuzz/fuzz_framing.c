/* Plain shards: frames, frames in frames, junk between them, and flipped bits. */
#include "fuzz/target.h"

static void wrap(GString *out, RfsBytes piece, unsigned variant)
{
    g_autoptr(GString) inner = g_string_new(NULL);

    rfs_put_frame(inner, piece);
    rfs_put_frame(out, variant % 4 == 3 ? rfs_bytes_of_string(inner) : piece);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) content = follow_recipe(rfs_bytes(data, size), wrap);

    check_shard(rfs_bytes_of_string(content), RFS_COMPRESSION_NONE, size % 8 == 0);
    return 0;
}
