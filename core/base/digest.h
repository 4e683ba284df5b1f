/* Names for content: the first half of a SHA-256. */
#pragma once

#include "base/bytes.h"

typedef struct {
    uint8_t bytes[16];
} RfsDigest;

RfsDigest rfs_digest(RfsBytes content);
bool rfs_digest_equal(const RfsDigest *a, const RfsDigest *b);
void rfs_put_digest(GString *out, const RfsDigest *digest);
