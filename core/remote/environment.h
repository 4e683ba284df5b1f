/* Settings from environment variables, read as the clouds' own tools read them. */
#pragma once

/* NULL if it is not set, or empty. */
const char *rfs_environment(const char *variable);

/* The value of the first variable that is set, or NULL. The list ends with NULL. */
const char *rfs_first_set(const char *const *variables);

/* A copy of `path` with a leading ~ expanded, since the value may not have passed through a
 * shell. */
char *rfs_expand_home(const char *path);

/* A copy of the first word, or NULL if there is none. This keeps line breaks out of HTTP
 * headers. */
char *rfs_first_word(const char *text);
