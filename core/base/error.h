/* The one error convention: a GError whose message names the shard, record and offset.
 *
 * Messages are one line and may quote users' bytes, so whoever shows one escapes it. The core never
 * prints: what is worth saying but is no failure goes to g_message(). */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define RFS_ERROR rfs_error_quark()

typedef enum {
    RFS_ERROR_USAGE,     /* an option is wrong */
    RFS_ERROR_SOURCE,    /* a source is not what it has to be */
    RFS_ERROR_PATH,      /* the tree has no such name, or a source does not exist */
    RFS_ERROR_LONG_NAME, /* no file system could have it */
    RFS_ERROR_IO,        /* the system refused, or a shard has changed */
    RFS_ERROR_WITHHELD,  /* a server that answers will not give this one file as it was listed */
    RFS_ERROR_DAMAGE,    /* a record cannot be trusted */
    RFS_ERROR_STRICT,    /* there is damage, and the options forbid it */
    RFS_ERROR_INDEX,     /* a saved file is missing, damaged or cannot be written */
    RFS_ERROR_LIMIT,     /* past a stated limit */
    RFS_ERROR_MEMORY,    /* does not fit in the memory cap */
    RFS_ERROR_CANCELLED, /* nobody waits for the result any more */
} RfsErrorCode;

GQuark rfs_error_quark(void);

/* What a file system answers for it. */
int rfs_errno_of(const GError *error);

/* Sets an error whose message ends with the text of the current errno. */
void rfs_set_system_error(GError **error, RfsErrorCode code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Each sets the error and yields the value that a failing function returns. */
#define rfs_fail(error, code, ...) (g_set_error(error, RFS_ERROR, code, __VA_ARGS__), false)
#define rfs_fail_null(error, code, ...) (g_set_error(error, RFS_ERROR, code, __VA_ARGS__), NULL)
#define rfs_fail_system(error, code, ...) (rfs_set_system_error(error, code, __VA_ARGS__), false)
#define rfs_fail_with(error, cause) (g_propagate_error(error, g_steal_pointer(cause)), false)

#define RFS_MUST_USE G_GNUC_WARN_UNUSED_RESULT
