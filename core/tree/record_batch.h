/* Records as arrays and byte strings in one buffer, for a program that wants values and no files.
 *
 * A table in JSON says where they lie. It is a list of *parts*. Each gives one key's values in some
 * consecutive rows, and is one of these lists:
 *
 *     KEY, ROW, "bytes", EDGES                      a string for each row
 *     KEY, ROW, "list", EDGES                       the strings of one row
 *     KEY, ROW, "arrays", SHAPE, DTYPE, OFFSET      an array for each row, along the first axis
 *     KEY, ROW, "stacked", SHAPE, DTYPE, OFFSET     the same, if all records have that shape
 *
 * ROW is the first row. EDGES has the start and the end of each string, and DTYPE is NumPy's. KEY
 * is null for the payloads of records that have no features. */
#pragma once

#include "tree/folder.h"

#define RFS_MAX_BATCH_ROWS 1024

typedef struct {
    RfsFolder *folder; /* of a counted view */
    uint64_t client;   /* as for rfs_file_read() */
    const uint64_t *positions;
    size_t count; /* from 1 to RFS_MAX_BATCH_ROWS */

    /* Gives the buffer, with at least this size. It keeps its content, and its earlier addresses
     * stay valid. */
    uint8_t *(*reserve)(void *data, size_t size, GError **error);
    void *data;
    size_t size; /* how much of the buffer the result takes */
} RfsBatchRequest;

/* Takes only as many of the first positions as make 1.25 MiB, and lowers the count to that.
 * Appends the table. */
RFS_MUST_USE bool rfs_read_record_batch(RfsBatchRequest *request, GString *table, GError **error);
