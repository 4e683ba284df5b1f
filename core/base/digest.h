/* Names for content: the first half of a SHA-256. */
#pragma once

#include "base/bytes.h"

typedef struct {
    uint8_t bytes[16];
} RfsDigest;

RfsDigest rfs_digest(RfsBytes content);

/* For content that comes in portions. Ending frees the checksum. */
static inline GChecksum *rfs_digest_begin(void)
{
    return g_checksum_new(G_CHECKSUM_SHA256);
}

static inline void rfs_digest_add(GChecksum *checksum, RfsBytes portion)
{
    g_checksum_update(checksum, portion.data, (gssize)portion.size);
}

RfsDigest rfs_digest_end(GChecksum *checksum);

static inline RfsDigest rfs_take_digest(RfsParser *parser)
{
    RfsDigest digest = {0};
    RfsBytes bytes = rfs_take(parser, sizeof digest);

    if (bytes.size)
        memcpy(&digest, bytes.data, sizeof digest);
    return digest;
}

bool rfs_digest_equal(const RfsDigest *a, const RfsDigest *b);
void rfs_put_digest(GString *out, const RfsDigest *digest);
