/* Sequential reading through two buffers: a task fills one while the caller consumes the other.
 *
 * Reads name their offset, so a caller may start anywhere and step back, though only going forward
 * is fast. After a failure the stream seems to end; rfs_stream_check() tells the two apart. */
#pragma once

#include "base/context.h"
#include "base/limits.h"

/* The most that one peek can be asked to return at once. */
#define RFS_STREAM_MAX_PEEK (256 * RFS_KIB)

typedef struct RfsStream RfsStream;

/* Reads up to `*size` bytes and sets it to how many there were: fewer only at the end. It is called
 * from either thread, but never twice at once. */
typedef bool (*RfsStreamFill)(void *input, uint64_t offset, uint8_t *buffer, size_t *size,
                              GError **error);

RfsStream *rfs_stream_new(RfsContext *context, RfsStreamFill fill, void *input);
void rfs_stream_free(RfsStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsStream, rfs_stream_free)

/* The bytes at `offset`: at least `size` of them unless the input ends first, and often more. They
 * are valid until the next call. */
RfsBytes rfs_stream_peek(RfsStream *stream, uint64_t offset, size_t size);

/* The next portion of the line at `offset`. Only its last portion ends in a newline, if any does.
 */
RfsBytes rfs_stream_peek_line(RfsStream *stream, uint64_t offset);

/* Goes through `size` bytes, or to the end of the stream, and returns how many there were. Unless
 * they are NULL, it adds them to `crc` and copies them to `copy`. */
uint64_t rfs_stream_pass(RfsStream *stream, uint64_t offset, uint64_t size, uint32_t *crc,
                         uint8_t *copy);

/* Forgets where the input ended, because it now goes on. */
void rfs_stream_resume(RfsStream *stream);

RFS_MUST_USE bool rfs_stream_check(RfsStream *stream, GError **error);
