/* A payload that is too large to hold.
 *
 * It has addresses for all its bytes, so that the walker and its users can go on pointing into it.
 * But only the few pages that were needed last are there; the rest read as zeros and take no
 * memory. So whoever looks at bytes says so first. Under a sanitizer, looking without that is a
 * crash. A page that cannot be fetched also reads as zeros, so whoever keeps a result checks the
 * pager after. Each function takes NULL, for a payload that is simply there. For one thread. */
#pragma once

#include "base/cache.h"
#include "base/limits.h"

#define RFS_PAGER_PAGE (128 * RFS_KIB)

typedef struct RfsPager RfsPager;

typedef bool (*RfsFetch)(void *data, uint64_t offset, size_t size, uint8_t *target, GError **error);

RfsPager *rfs_pager_new(RfsCache *cache, size_t size, RfsFetch fetch, void *data, GError **error);
void rfs_pager_free(RfsPager *pager);

RfsBytes rfs_pager_payload(const RfsPager *pager);

void rfs_pager_bring_in(RfsPager *pager, RfsBytes bytes);

/* Makes the first `size` of `bytes` readable, up to a page, for the next few calls. */
static inline void rfs_pager_need(RfsPager *pager, RfsBytes bytes, size_t size)
{
    if (G_UNLIKELY(pager))
        rfs_pager_bring_in(pager, rfs_bytes(bytes.data, MIN(bytes.size, size)));
}

/* Takes a readable page off the front of `*rest`. It never ends inside a UTF-8 character. */
RfsBytes rfs_pager_take(RfsPager *pager, RfsBytes *rest);

RFS_MUST_USE bool rfs_pager_check(const RfsPager *pager, GError **error);
