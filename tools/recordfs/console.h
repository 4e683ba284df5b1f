/* Everything that the program says. Messages go to stderr, or to syslog once in the background, and
 * users' bytes in them are escaped. */
#pragma once

#include "base/error.h"
#include "base/log.h"

typedef enum {
    STATUS_DONE,
    STATUS_FAILED,
    STATUS_USAGE,
    STATUS_DAMAGE,
} Status;

/* Routes g_message() here. */
void console_init(void);
void console_use_syslog(void);

/* From then on, messages wait to be taken. That gives the oldest, to be freed, or NULL. */
void console_keep_messages(void);
char *console_take_message(void);

/* Has every message too. */
RfsLog *console_log(void);

/* Reports the error, and returns the exit status that goes with it. */
Status console_fail(const GError *error);

/* Prints one line of data on stdout. */
void console_print(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* For RfsOptions: draws a bar on a terminal once work has taken a second. */
void console_progress(const char *activity, uint64_t done, uint64_t total);
