#pragma once

#include "arguments.h"
#include "background.h"

/* mount.c */
Status run_mount(Arguments *arguments);
Status run_unmount(Arguments *arguments);

/* Is the daemon, until the mount ends. `background` is NULL in the foreground. */
Status serve_mount(const Arguments *arguments, const char *mountpoint, const char *as_typed,
                   const Background *background);

/* run.c */
Status run_run(Arguments *arguments);

/* index.c */
Status run_index(Arguments *arguments);

/* inspect.c */
Status run_info(Arguments *arguments);
Status run_verify(Arguments *arguments);

/* head.c */
Status run_head(Arguments *arguments);

/* browse.c */
Status run_ls(Arguments *arguments);
Status run_cat(Arguments *arguments);

/* For shells. It prints the candidates for a PATH that is the last operand. */
Status run_complete(Arguments *arguments);

/* export.c */
Status run_export(Arguments *arguments);

/* helper/helper.c: is the process behind the Python package. It takes the options of `command`. */
Status run_helper(const Command *command);
