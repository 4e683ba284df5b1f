/* Lets long work end early once nobody waits for it. A thread says how to tell; the loops that can
 * run long ask now and then. */
#pragma once

#include "base/error.h"

typedef struct {
    bool (*is_abandoned)(void *data); /* called from any thread that helps with the work */
    void *data;
} RfsCancel;

/* Applies to the calling thread until replaced. NULL means never; `cancel` is borrowed. */
void rfs_cancel_set(const RfsCancel *cancel);
const RfsCancel *rfs_cancel_get(void);

RFS_MUST_USE bool rfs_keep_going(GError **error);

/* g_cond_wait(), but it may wake early, and fails when the thread's work is abandoned. */
RFS_MUST_USE bool rfs_wait(GCond *condition, GMutex *mutex, GError **error);
