#include "base/digest.h"

RfsDigest rfs_digest(RfsBytes content)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint8_t whole[32];
    gsize size = sizeof whole;
    RfsDigest digest;

    g_checksum_update(checksum, content.data, (gssize)content.size);
    g_checksum_get_digest(checksum, whole, &size);
    memcpy(digest.bytes, whole, sizeof digest.bytes);
    return digest;
}

bool rfs_digest_equal(const RfsDigest *a, const RfsDigest *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

void rfs_put_digest(GString *out, const RfsDigest *digest)
{
    rfs_put(out, rfs_bytes(digest->bytes, sizeof digest->bytes));
}
