/* Lets long work end early once nobody waits for it. Each thread may set a callback that says
 * whether its work has been abandoned. Loops that can run long check it now and then. */
#pragma once

#include "base/error.h"

typedef struct {
    bool (*is_abandoned)(void *data); /* called from any thread that helps with the work */
    void *data;
    int64_t waits_end_at; /* see RfsDeadline; 0 for never */
    bool is_speculative;  /* nobody has asked for the result yet */
} RfsCancel;

/* Applies to the calling thread until replaced. NULL means never; `cancel` is borrowed. */
void rfs_cancel_set(const RfsCancel *cancel);
const RfsCancel *rfs_cancel_get(void);

RFS_MUST_USE bool rfs_keep_going(GError **error);

/* For a thread that is about to wait for something that may never come. */
RFS_MUST_USE bool rfs_keep_waiting(GError **error);

/* g_cond_wait(), but it may wake early, and fails as rfs_keep_waiting() does. */
RFS_MUST_USE bool rfs_wait(GCond *condition, GMutex *mutex, GError **error);

/* After this long, whatever a thread waits for counts as stalled. */
#define RFS_STALLED_AFTER G_TIME_SPAN_SECOND

/* While a deadline is in scope, the thread's waits fail once RFS_STALLED_AFTER has passed. Work
 * that does not wait goes on. It is for a thread that serves many readers, and so must not be held
 * up by one of them. */
typedef struct {
    RfsCancel cancel;
    const RfsCancel *outer;
} RfsDeadline;

void rfs_deadline_begin(RfsDeadline *deadline);
void rfs_deadline_end(RfsDeadline *deadline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsDeadline, rfs_deadline_end)
