/* Only what was asked for lately can be read of a paged payload. */
#include "decode/pager.h"
#include "support/unit.h"

#include <sys/syscall.h>
#include <unistd.h>

#define PAGES 20
#define UNREADABLE (-1)

#ifdef RFS_SANITIZED
#define ABSENT UNREADABLE
#else
#define ABSENT 0
#endif

static bool fetch(void *data, uint64_t offset, size_t size, uint8_t *target, GError **error)
{
    memset(target, (int)(1 + offset / RFS_PAGER_PAGE), size);
    return true;
}

/* The kernel does the looking, since it answers with an error where we would crash. */
static int first_byte(const RfsPager *pager, size_t page)
{
    int ends[2];
    uint8_t byte = 0;

    assert_int_equal(pipe(ends), 0);
    bool is_read = syscall(SYS_write, ends[1],
                           rfs_pager_payload(pager).data + page * RFS_PAGER_PAGE, 1) == 1 &&
                   read(ends[0], &byte, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return is_read ? byte : UNREADABLE;
}

static void a_page_is_there_from_its_need_until_others_replace_it(void **state)
{
    RfsOptions options = scratch_options();
    g_autoptr(RfsContext) context = rfs_context_new(&options);
    RfsPager *pager = rfs_pager_new(context->cache, PAGES * RFS_PAGER_PAGE, fetch, NULL, NULL);

    for (size_t page = 0; page < PAGES; page++) {
        assert_int_equal(first_byte(pager, page), ABSENT);
        rfs_pager_need(pager, rfs_bytes(rfs_pager_payload(pager).data + page * RFS_PAGER_PAGE, 1),
                       1);
        assert_int_equal(first_byte(pager, page), 1 + page);
    }
    assert_int_equal(first_byte(pager, 0), ABSENT);
    rfs_pager_free(pager);
}

RUN_TESTS(cmocka_unit_test(a_page_is_there_from_its_need_until_others_replace_it))
