#include "decode/pager.h"

#include <sys/mman.h>

#define HELD_PAGES 8
#define NO_PAGE SIZE_MAX

static void set_readable(uint8_t *data, size_t size, bool is_readable)
{
#ifdef RFS_SANITIZED
    mprotect(data, size, is_readable ? PROT_READ | PROT_WRITE : PROT_NONE);
#endif
}

struct RfsPager {
    RfsCache *cache;
    uint8_t *data;
    size_t size;
    RfsFetch fetch;
    void *source;
    GError *error;
    size_t held[HELD_PAGES]; /* most recently needed first */
};

RfsPager *rfs_pager_new(RfsCache *cache, size_t size, RfsFetch fetch, void *data, GError **error)
{
    void *addresses = mmap(NULL, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (addresses == MAP_FAILED)
        return rfs_fail_null(error, RFS_ERROR_MEMORY, "no addresses for a record of %zu bytes",
                             size);
    madvise(addresses, size, MADV_NOHUGEPAGE);
    set_readable(addresses, size, false);
    rfs_cache_charge(cache, HELD_PAGES * RFS_PAGER_PAGE);

    RfsPager *pager = g_new(RfsPager, 1);
    *pager = (RfsPager){cache, addresses, size, fetch, data};
    for (size_t i = 0; i < HELD_PAGES; i++)
        pager->held[i] = NO_PAGE;
    return pager;
}

void rfs_pager_free(RfsPager *pager)
{
    rfs_cache_charge(pager->cache, -(int64_t)(HELD_PAGES * RFS_PAGER_PAGE));
    munmap(pager->data, pager->size);
    g_clear_error(&pager->error);
    g_free(pager);
}

RfsBytes rfs_pager_payload(const RfsPager *pager)
{
    return rfs_bytes(pager->data, pager->size);
}

static size_t size_from(const RfsPager *pager, size_t offset)
{
    return MIN(RFS_PAGER_PAGE, pager->size - offset);
}

static void hold(RfsPager *pager, size_t page)
{
    size_t place = 0, offset = page * RFS_PAGER_PAGE;

    while (place + 1 < HELD_PAGES && pager->held[place] != page)
        place++;
    if (pager->held[place] != page) {
        size_t oldest = pager->held[place] * RFS_PAGER_PAGE;
        if (pager->held[place] != NO_PAGE) {
            madvise(pager->data + oldest, size_from(pager, oldest), MADV_DONTNEED);
            set_readable(pager->data + oldest, size_from(pager, oldest), false);
        }
        set_readable(pager->data + offset, size_from(pager, offset), true);
        if (!pager->error)
            pager->fetch(pager->source, offset, size_from(pager, offset), pager->data + offset,
                         &pager->error);
    }
    memmove(pager->held + 1, pager->held, place * sizeof *pager->held);
    pager->held[0] = page;
}

void rfs_pager_bring_in(RfsPager *pager, RfsBytes bytes)
{
    size_t offset = (uintptr_t)bytes.data - (uintptr_t)pager->data;

    if (!bytes.size || offset >= pager->size) /* a default value lies elsewhere */
        return;

    size_t last = (offset + MIN(bytes.size, RFS_PAGER_PAGE) - 1) / RFS_PAGER_PAGE;
    for (size_t page = offset / RFS_PAGER_PAGE; page <= last; page++)
        if (pager->held[0] != page)
            hold(pager, page);
}

RfsBytes rfs_pager_take(RfsPager *pager, RfsBytes *rest)
{
    RfsBytes page = *rest;

    rfs_pager_need(pager, page, RFS_PAGER_PAGE);
    if (pager && page.size > RFS_PAGER_PAGE) {
        page.size = RFS_PAGER_PAGE - 1;
        for (int i = 0; i < 3 && (page.data[page.size] & 0xc0) == 0x80; i++)
            page.size--;
    }
    *rest = rfs_bytes(rest->data + page.size, rest->size - page.size);
    return page;
}

bool rfs_pager_check(const RfsPager *pager, GError **error)
{
    if (pager && pager->error)
        g_propagate_error(error, g_error_copy(pager->error));
    return !pager || !pager->error;
}
