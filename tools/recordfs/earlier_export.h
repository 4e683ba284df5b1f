/* What an earlier export has left where a new one is to go. Whoever read the folder afterwards
 * would get the records of both, and `export` deletes nothing. So these fail before anything is
 * written. */
#pragma once

#include "tree/tree.h"

/* Fails if `path` has a file that is in the way of one of the folder's, or has files of records
 * that the folder lacks. */
RFS_MUST_USE bool check_destination_folder(RfsFolder *folder, const char *path, bool may_replace,
                                           GError **error);

/* Fails if there is a -N-of-M file with this stem that does not have this ending, which is NULL if
 * one file is to be written. With an ending, the stem itself must be no file either. */
RFS_MUST_USE bool check_no_other_set(const char *stem, const char *ending, GError **error);
