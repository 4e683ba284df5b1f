#include "read/chunk.h"

#include "base/cancel.h"
#include "view/walk.h"

#include <stdatomic.h>

#define CHUNK_BYTES (256 * RFS_KIB)
#define LEAST_CHUNKS 256 /* that fit in the memory, so that many readers can each have some */
#define MAX_CHUNK_BYTES (64 * RFS_MIB)

/* Smaller or more batches would make too many chunks, if each had its own. */
#define SMALL_BATCH (4 * RFS_KIB)
#define MOST_BATCHES 65536

uint64_t rfs_chunked_batch_size(const RfsView *view)
{
    if (view->batch_size < 2 || view->batch_size >= view->count)
        return 0;

    uint64_t least = MAX(SMALL_BATCH, view->collection->context->options.memory / MOST_BATCHES);
    bool is_small = view->batch_size < least / rfs_collection_frame_size(view->collection);
    return is_small ? 0 : view->batch_size;
}

/* A power of two. */
static uint64_t chunk_length(const RfsView *view)
{
    uint64_t bytes = MIN(CHUNK_BYTES, view->collection->context->options.memory / LEAST_CHUNKS);
    uint64_t fitting = bytes / rfs_collection_frame_size(view->collection);

    return (uint64_t)1 << (g_bit_storage(CLAMP(fitting, 1, 1 << RFS_CHUNK_BITS)) - 1);
}

/* The positions of the chunk that has `position`. */
static RfsRange chunk_at(const RfsView *view, uint64_t position)
{
    uint64_t length = chunk_length(view), batch_size = rfs_chunked_batch_size(view);
    uint64_t batch = batch_size ? position - position % batch_size : 0;
    uint64_t start = batch + ((position - batch) & -length);
    uint64_t limit = batch_size ? MIN(batch + batch_size, view->count) : view->count;

    return (RfsRange){start, MIN(start + length, limit)};
}

typedef struct {
    RfsView *view;
    RfsRange positions;
} Request;

static RfsBlock *lay_out(void *data, GError **error)
{
    RfsView *view = ((Request *)data)->view;
    RfsRange positions = ((Request *)data)->positions;
    uint64_t first = positions.start, count = positions.end - first;
    uint64_t most = MIN(MAX_CHUNK_BYTES, view->collection->context->options.memory / 8);
    uint32_t size = sizeof(RfsChunkHeader) + count * sizeof(RfsChunkEntry);
    RfsChunkEntry entries[1 << RFS_CHUNK_BITS];
    g_auto(RfsWalk) walk = rfs_walk(view, positions.end);

    for (uint64_t i = 0; i < count; i++) {
        RfsRecord record;
        if (!rfs_walk_record(&walk, first + i, &record, error))
            return NULL;

        bool is_left_out = record.damage || (uint64_t)size + record.frame_size > most;
        entries[i] = (RfsChunkEntry){size, is_left_out ? RFS_ENTRY_LEFT_OUT : RFS_ENTRY_EMPTY};
        size += is_left_out ? 0 : record.frame_size;
    }

    RfsBlock *chunk = rfs_block_new(rfs_view_cache(view), size, error);
    if (chunk) {
        *rfs_chunk_header(chunk) = (RfsChunkHeader){positions};
        memcpy(rfs_chunk_header(chunk)->entries, entries, count * sizeof *entries);
    }
    return chunk;
}

static RfsCacheKey key_of(const RfsView *view, RfsRange positions)
{
    static const RfsBlockKind chunks = {lay_out, .is_read_ahead = true};
    return (RfsCacheKey){&chunks, view->owner, positions.start};
}

RfsBlock *rfs_chunk_get(RfsView *view, uint64_t position, GError **error)
{
    Request request = {view, chunk_at(view, position)};
    return rfs_cache_get(rfs_view_cache(view), key_of(view, request.positions), &request, error);
}

typedef struct {
    RfsView *view;
    _Atomic uint64_t next;
    uint64_t end;
    _Atomic int64_t bytes_left;
} Preparation;

/* Each task takes the next chunk until none is left. */
static bool prepare_chunks(void *data, size_t index, GError **error)
{
    Preparation *preparation = data;
    RfsView *view = preparation->view;
    uint64_t position = preparation->next;

    while (position < preparation->end && preparation->bytes_left > 0) {
        if (!atomic_compare_exchange_weak(&preparation->next, &position,
                                          chunk_at(view, position).end))
            continue;

        g_autoptr(RfsBlock) chunk =
            rfs_keep_going(error) ? rfs_chunk_get(view, position, error) : NULL;
        if (!chunk)
            return false;
        preparation->bytes_left -= (int64_t)chunk->size;
    }
    return true;
}

void rfs_chunks_prepare(RfsView *view, RfsRange positions, uint64_t most_bytes)
{
    const RfsContext *context = view->collection->context;
    Preparation preparation = {view, positions.start, positions.end, (int64_t)most_bytes};
    G_GNUC_UNUSED bool was_completed = rfs_parallel_for(
        context->threads, context->cores, context->cores, prepare_chunks, &preparation, NULL);
}

uint64_t rfs_chunks_release(RfsView *view, RfsRange positions, bool with_edges)
{
    for (uint64_t position = positions.start; position < MIN(positions.end, view->count);) {
        RfsRange own = chunk_at(view, position);

        position = own.end;
        if (!with_edges && own.start < positions.start)
            continue;
        if (!with_edges && own.end > positions.end)
            return own.start;

        g_autoptr(RfsBlock) chunk = rfs_cache_find(rfs_view_cache(view), key_of(view, own));
        if (chunk)
            rfs_block_release(chunk);
    }
    return positions.end;
}

/* What one read took from a chunk. */
typedef struct {
    uint32_t frames;
    int64_t bytes;
    int32_t open_cuts;
} Hits;

static void count_hits(RfsContext *context, RfsBlock *chunk, Hits hits)
{
    RfsChunkHeader *header = rfs_chunk_header(chunk);

    rfs_count(context, RFS_COUNTER_PREFETCH_HITS, hits.frames);
    rfs_count(context, RFS_COUNTER_PREFETCH_WASTE, -hits.bytes);
    header->open_cuts += hits.open_cuts;

    uint32_t served = atomic_fetch_add(&header->served, hits.frames) + hits.frames;
    if (served == header->positions.end - header->positions.start && !header->open_cuts)
        rfs_block_retire(chunk);
}

/* Serves the slices in the chunk of the next one. Returns false if it stopped at a missing one. */
static bool serve_from_chunk(RfsView *view, RfsServing *serving, bool skips_missing)
{
    RfsRange positions = chunk_at(view, serving->next->position);
    g_autoptr(RfsBlock) chunk = rfs_cache_find(rfs_view_cache(view), key_of(view, positions));
    uint64_t first = positions.start, end = positions.end;
    Hits hits = {0};

    for (; serving->next < serving->end && serving->next->position < end; serving->next++) {
        const RfsSlice *slice = serving->next;
        g_assert(slice->position >= first);
        RfsChunkEntry *entry =
            chunk ? &rfs_chunk_header(chunk)->entries[slice->position - first] : NULL;
        uint32_t state = entry ? entry->state : RFS_ENTRY_EMPTY;

        if (state < RFS_ENTRY_READY && !skips_missing)
            break;
        if (state != RFS_ENTRY_READY && state != RFS_ENTRY_SERVED) {
            *serving->unserved++ = *slice;
            continue;
        }
        memcpy(slice->target, chunk->data + entry->offset + slice->offset, slice->size);
        hits.open_cuts += slice->has_later_portion - slice->has_earlier_portion;
        if (!slice->has_later_portion &&
            atomic_exchange(&entry->state, RFS_ENTRY_SERVED) == RFS_ENTRY_READY) {
            hits.frames++;
            hits.bytes += slice->record.frame_size;
        }
    }
    if (hits.frames || hits.open_cuts)
        count_hits(view->collection->context, chunk, hits);
    return serving->next < serving->end && serving->next->position >= end;
}

void rfs_chunks_serve(RfsView *view, RfsServing *serving, bool skips_missing)
{
    while (serving->next < serving->end && serve_from_chunk(view, serving, skips_missing))
        continue;
}
