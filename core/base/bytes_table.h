/* Hash tables whose keys point to an RfsBytes, or to a struct that starts with one. */
#pragma once

#include "base/bytes.h"

/* `free_key` may be NULL. */
GHashTable *rfs_bytes_table_new(GDestroyNotify free_key);

/* Appends the table's keys to `out`, in byte order. */
void rfs_bytes_table_list(GHashTable *table, GPtrArray *out);
