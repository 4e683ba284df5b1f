#pragma once

#include "base/error.h"

typedef bool (*RfsTask)(void *data, size_t index, GError **error);

/* Runs task(0) to task(count - 1) on at most `workers` threads, and waits for them. After a failure
 * no further task starts, and the error is that of the lowest index that failed. */
RFS_MUST_USE bool rfs_parallel_for(size_t count, unsigned workers, RfsTask task, void *data,
                                   GError **error);
