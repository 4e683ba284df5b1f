#include "base/digest.h"

#include <isa-l/crc.h>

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

guint rfs_bytes_hash_key(const void *key)
{
    const RfsBytes *bytes = key;
    return crc32_iscsi((uint8_t *)bytes->data, (int)bytes->size, 1);
}

gboolean rfs_bytes_equal_keys(const void *a, const void *b)
{
    return rfs_bytes_equal(*(const RfsBytes *)a, *(const RfsBytes *)b);
}
