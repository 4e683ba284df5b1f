#include "base/options.h"

#include "base/limits.h"

#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

RfsOptions rfs_options_default(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return (RfsOptions){
        .umask = mask,
        /* Workers mostly wait for storage, so even a small machine gains from many. */
        .workers = CLAMP(g_get_num_processors(), 16, 64),
        .max_open_files = CLAMP(sysconf(_SC_OPEN_MAX) / 4, 1, 4096),
        .memory = 256 * RFS_MIB,
        .prefetch = RFS_BY_STORAGE,
        .group_queue = 1,
        .sieve_gap = RFS_BY_STORAGE,
        .sieve_block = RFS_BY_STORAGE,
        .sieve_buffer = RFS_BY_STORAGE,
        .retries = 7,
        .first_label = RFS_ANY_FIRST_LABEL,
        .timeout = 30,
        .cache_size = 10240 * RFS_MIB,
        .preadv = preadv,
        .now = g_get_monotonic_time,
    };
}
