/* Going into the background without losing the exit status. */
#pragma once

#include "console.h"

/* Forks, so call it while there is only one thread. The child gets true and goes on, still with the
 * terminal. The parent gets false and `*status` once the child has failed, or has detached and
 * answered a request at `mountpoint`. */
bool background_fork(const char *mountpoint, int *channel, Status *status);

/* In the child: lets the parent go, and leaves the terminal. */
void background_detach(int channel);
