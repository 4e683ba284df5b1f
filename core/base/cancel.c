#include "base/cancel.h"

static _Thread_local const RfsCancel *current;

void rfs_cancel_set(const RfsCancel *cancel)
{
    current = cancel;
}

const RfsCancel *rfs_cancel_get(void)
{
    return current;
}

bool rfs_keep_going(GError **error)
{
    if (current && current->is_abandoned(current->data))
        return rfs_fail(error, RFS_ERROR_CANCELLED, "cancelled");
    return true;
}

bool rfs_wait(GCond *condition, GMutex *mutex, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + 100 * G_TIME_SPAN_MILLISECOND;
    return g_cond_wait_until(condition, mutex, deadline) || rfs_keep_going(error);
}
