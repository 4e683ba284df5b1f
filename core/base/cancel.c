#include "base/cancel.h"

/* A waiting thread wakes this often to see whether it should go on. Thousands that did so would
 * leave no time for the work that they wait for, so each crowd of this size adds an interval. */
#define CHECK_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define CROWD 256

static _Thread_local const RfsCancel *current;
static _Atomic unsigned waiting_threads;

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
    if (current && current->is_abandoned && current->is_abandoned(current->data))
        return rfs_fail(error, RFS_ERROR_CANCELLED, "cancelled");
    return true;
}

bool rfs_keep_waiting(GError **error)
{
    if (current && current->waits_end_at && g_get_monotonic_time() > current->waits_end_at)
        return rfs_fail(error, RFS_ERROR_CANCELLED, "gave up waiting");
    return rfs_keep_going(error);
}

bool rfs_wait(GCond *condition, GMutex *mutex, GError **error)
{
    if (!rfs_keep_waiting(error))
        return false;

    int64_t end = g_get_monotonic_time() + (1 + waiting_threads++ / CROWD) * CHECK_INTERVAL;
    if (current && current->waits_end_at)
        end = MIN(end, current->waits_end_at);
    g_cond_wait_until(condition, mutex, end);
    waiting_threads--;
    return true;
}

void rfs_deadline_begin(RfsDeadline *deadline)
{
    *deadline = (RfsDeadline){current ? *current : (RfsCancel){0}, current};
    deadline->cancel.waits_end_at = g_get_monotonic_time() + RFS_STALLED_AFTER;
    current = &deadline->cancel;
}

void rfs_deadline_end(RfsDeadline *deadline)
{
    current = deadline->outer;
}
