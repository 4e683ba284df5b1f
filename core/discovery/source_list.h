/* The file behind an @LIST source. */
#pragma once

#include "lists/text_table.h"

typedef struct {
    const char *path;
    char *folder;
    RfsTextTable *table;
    int column;           /* of the sources */
    const char *language; /* what it looks like if not a list, which may explain a failure */
} RfsSourceList;

/* `path` is borrowed. Clear `list` even if this fails. */
RFS_MUST_USE bool rfs_source_list_read(RfsSourceList *list, const char *path, GError **error);
void rfs_source_list_clear(RfsSourceList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsSourceList, rfs_source_list_clear)

/* A relative entry starts from the list's folder. */
char *rfs_listed_path(const RfsSourceList *list, const char *entry);

/* `line` without its # comment and its quotes, which may leave "". NULL if it has neither, or if a
 * file has that very name. */
char *rfs_without_markup(const RfsSourceList *list, const char *line);
