/* Reads an object. A read fails if the object has changed since it was listed. Thread-safe. */
#pragma once

#include "base/numbers.h"
#include "remote/service.h"

/* Receives the range portion by portion. Offsets are in the object. A retry repeats portions. */
typedef void (*RfsTakePortion)(void *data, uint64_t offset, RfsBytes portion);

/* The range must not be empty. */
RFS_MUST_USE bool rfs_object_read(RfsObject *object, RfsRange range, RfsTakePortion take,
                                  void *data, GError **error);

/* Downloads a whole side file. If it is stored with Content-Encoding: gzip, it is inflated, as the
 * services' own tools do. The caller frees the string. */
GString *rfs_object_download(RfsObject *object, GError **error);

/* Finds the size and version of an object that was not in any listing. */
RFS_MUST_USE bool rfs_object_describe(RfsObject *object, bool *was_refused, GError **error);
