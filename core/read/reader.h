/* Verified reads of a view's records, from wherever is quickest. Thread-safe. */
#pragma once

#include "view/view.h"

typedef struct RfsReader RfsReader;

RfsReader *rfs_reader_new(RfsContext *context);
void rfs_reader_free(RfsReader *reader);

/* rfs_read_slices() for slices in order of position. `client` tells concurrent readers apart;
 * nothing is read ahead for client 0. `file_end` is the position where the file that they belong to
 * ends. */
RFS_MUST_USE bool rfs_reader_read(RfsReader *reader, RfsView *view, uint64_t client,
                                  uint64_t file_end, RfsSlice *slices, size_t count,
                                  GError **error);
