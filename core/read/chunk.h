/* Chunks hold the frames that were read ahead. A chunk is a block in the cache with room for a
 * fixed run of a view's positions. Its entries are filled one by one, in any order and by any
 * thread, and only with frames that have been verified. Thread-safe. */
#pragma once

#include "view/view.h"

#define RFS_CHUNK_BITS 10 /* enough to number the entries of a chunk */

/* The memory that a record takes while it is read ahead, beside its frame. */
#define RFS_RECORD_OVERHEAD 24

typedef enum {
    RFS_ENTRY_EMPTY,
    RFS_ENTRY_CLAIMED, /* by a fill, which will set its next state */
    RFS_ENTRY_READY,
    RFS_ENTRY_SERVED,
    RFS_ENTRY_LEFT_OUT, /* damaged, huge or unreadable, so its reader reads it from the shard */
} RfsEntryState;

typedef struct {
    uint32_t offset; /* of the frame, in the block */
    _Atomic uint32_t state;
} RfsChunkEntry;

typedef struct {
    RfsRange positions;
    _Atomic uint32_t served;
    _Atomic int32_t open_cuts; /* not 0 while a frame that two reads share waits for one of them */
    RfsChunkEntry entries[];
} RfsChunkHeader;

static inline RfsChunkHeader *rfs_chunk_header(const RfsBlock *chunk)
{
    return (RfsChunkHeader *)chunk->data;
}

/* The view's batch size if no chunk holds records of two batches, and else 0. */
uint64_t rfs_chunked_batch_size(const RfsView *view);

/* The chunk that has `position`, which starts out with empty entries. The cache then evicts it
 * last, until it has been served or released. */
RfsBlock *rfs_chunk_get(RfsView *view, uint64_t position, GError **error);

/* Makes the chunks of some positions on every core, until they take `most_bytes`. */
void rfs_chunks_prepare(RfsView *view, RfsRange positions, uint64_t most_bytes);

/* Lets the cache evict the chunks within these positions like any other block, and with
 * `with_edges` also those that reach out of them. Returns the position up to which that is done. */
uint64_t rfs_chunks_release(RfsView *view, RfsRange positions, bool with_edges);

/* A read that is being served from chunks. */
typedef struct {
    RfsSlice *next, *end; /* those that remain, in order of position */
    RfsSlice *unserved;   /* where those go that no chunk will have; never past `next` */
} RfsServing;

/* Copies slices from chunks. It stops at the first whose frame is missing and could still come,
 * unless `skips_missing` is set. */
void rfs_chunks_serve(RfsView *view, RfsServing *serving, bool skips_missing);
