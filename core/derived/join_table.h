/* The table of a --join, checked against the features of the records that it is for. */
#pragma once

#include "collection/collection.h"
#include "lists/text_table.h"

typedef struct {
    int number; /* in the table */
    RfsBytes key;
    RfsKind kind;
} RfsJoinColumn;

typedef struct {
    RfsCache *cache;
    uint64_t cost; /* which is charged to that */
    char *path;
    RfsDigest digest; /* of all that shapes the joined records */
    RfsPermission access;

    RfsTextTable *table;
    const RfsKey *key;
    GHashTable *rows; /* by the key's text */
    GArray *columns;  /* of RfsJoinColumn, without the key's */
} RfsJoinTable;

/* `option` is FILE:KEY. It may take what earlier tables, which cost `spent`, have left of the
 * memory. */
RfsJoinTable *rfs_join_table_read(const RfsCollection *records, const char *option, uint64_t spent,
                                  GError **error);
void rfs_join_table_free(RfsJoinTable *join);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsJoinTable, rfs_join_table_free)

/* The row of a record, or 0, which is the header's. */
unsigned rfs_join_row(const RfsJoinTable *join, const RfsExample *example);

/* Returns false if the cell leaves that record's feature as it is. */
bool rfs_join_value(const RfsJoinTable *join, unsigned row, const RfsJoinColumn *column,
                    const RfsExample *example, RfsValue *value);
