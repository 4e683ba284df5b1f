#include "saved/sorter.h"

#include "base/limits.h"
#include "base/sort.h"
#include "saved/pages.h"
#include "saved/runs.h"

/* A larger buffer would leave the processor's caches while it is sorted. */
#define LARGEST_BUFFER (4 * RFS_MIB)
#define SMALLEST_BUFFER (64 * RFS_KIB)

/* A buffer is sorted through *slots*, one for each pair. A slot has the pair's offset in its low
 * bits, and above them the digit that is being compared. */
#define OFFSET_BITS 24
#define SLOT_ROOM (2 * sizeof(uint64_t)) /* with the radix sort's copy */
#define FEW_SLOTS 64

G_STATIC_ASSERT(LARGEST_BUFFER <= 1U << OFFSET_BITS);

/* Packed pairs fill the block from its start, and leave room for their slots at its end. */
typedef struct RfsSortBuffer {
    RfsBlock *block;
    size_t size, count;
} Buffer;

struct RfsSorter {
    RfsContext *context;
    RfsRuns *runs;
    GAsyncQueue *idle_buffers;
    _Atomic uint64_t count;
};

static void free_buffer(void *buffer)
{
    rfs_block_unref(((Buffer *)buffer)->block);
    g_free(buffer);
}

RfsSorter *rfs_sorter_new(RfsIndexFolder *index_folder, const char *what)
{
    RfsSorter *sorter = g_new(RfsSorter, 1);

    *sorter = (RfsSorter){index_folder->context, rfs_runs_new(index_folder, what),
                          g_async_queue_new_full(free_buffer)};
    return sorter;
}

void rfs_sorter_free(RfsSorter *sorter)
{
    g_async_queue_unref(sorter->idle_buffers);
    rfs_runs_free(sorter->runs);
    g_free(sorter);
}

static size_t offset_in(uint64_t slot)
{
    return slot % (1U << OFFSET_BITS);
}

static void insertion_sort(uint64_t *slots, size_t count)
{
    for (size_t i = 1, j; i < count; i++) {
        uint64_t slot = slots[i];

        for (j = i; j && slots[j - 1] > slot; j--)
            slots[j] = slots[j - 1];
        slots[j] = slot;
    }
}

/* Sorts pairs whose keys agree before byte `at`: by one digit, and then each tie by the next. */
static void sort_slots(const uint8_t *pairs, uint64_t *slots, uint64_t *copy, size_t count,
                       size_t at)
{
    for (size_t i = 0; i < count; i++) {
        size_t offset = offset_in(slots[i]);
        slots[i] = rfs_pair_digit(rfs_unpack_pair(pairs + offset), at) << OFFSET_BITS | offset;
    }
    if (count <= FEW_SLOTS)
        insertion_sort(slots, count);
    else
        rfs_radix_sort(slots, copy, count, OFFSET_BITS);

    for (size_t start = 0, end; at != RFS_AT_VALUE && start < count; start = end) {
        uint64_t digit = slots[start] >> OFFSET_BITS;

        for (end = start + 1; end < count && slots[end] >> OFFSET_BITS == digit;)
            end++;
        if (end - start > 1)
            sort_slots(pairs, slots + start, copy, end - start, rfs_after_digit(digit, at));
    }
}

static bool give_sorted(void *source, RfsPairVisitor visit, void *data, GError **error)
{
    const Buffer *buffer = source;
    uint8_t *pairs = buffer->block->data;
    uint64_t *slots = (uint64_t *)(pairs + buffer->block->size - buffer->count * SLOT_ROOM);

    for (size_t i = 0, offset = 0; i < buffer->count; i++) {
        slots[i] = offset;
        offset += rfs_packed_size(rfs_unpack_pair(pairs + offset));
    }
    sort_slots(pairs, slots, slots + buffer->count, buffer->count, 0);
    for (size_t i = 0; i < buffer->count; i++)
        if (!visit(data, rfs_unpack_pair(pairs + offset_in(slots[i])), error))
            return false;
    return true;
}

static bool flush(RfsSorter *sorter, Buffer *buffer, GError **error)
{
    if (buffer->count && !rfs_runs_add(sorter->runs, buffer->size, give_sorted, buffer, error))
        return false;
    buffer->size = buffer->count = 0;
    return true;
}

static Buffer *borrow_buffer(RfsSorter *sorter, GError **error)
{
    const RfsContext *context = sorter->context;
    Buffer *buffer = g_async_queue_try_pop(sorter->idle_buffers);

    if (buffer)
        return buffer;

    uint64_t share = context->options.memory / 8 / rfs_sorter_threads(context);
    uint64_t size = CLAMP(share, SMALLEST_BUFFER, LARGEST_BUFFER) / SLOT_ROOM * SLOT_ROOM;
    RfsBlock *block = rfs_block_new(context->cache, size, error);
    if (!block)
        return NULL;
    buffer = g_new(Buffer, 1);
    *buffer = (Buffer){block};
    return buffer;
}

void rfs_sorter_input_clear(RfsSorterInput *input)
{
    if (!input->buffer)
        return;
    g_async_queue_push(input->sorter->idle_buffers, input->buffer);
    input->sorter->count += input->count;
    *input = (RfsSorterInput){input->sorter};
}

bool rfs_sorter_add(RfsSorterInput *input, RfsPair pair, GError **error)
{
    if (!input->buffer && !(input->buffer = borrow_buffer(input->sorter, error)))
        return false;

    Buffer *buffer = input->buffer;
    size_t size = rfs_packed_size(pair);
    if (buffer->size + size + (buffer->count + 1) * SLOT_ROOM > buffer->block->size &&
        !flush(input->sorter, buffer, error))
        return false;
    rfs_pack_pair(buffer->block->data + buffer->size, pair);
    buffer->size += size;
    buffer->count++;
    input->count++;
    return true;
}

uint64_t rfs_sorter_count(const RfsSorter *sorter)
{
    return sorter->count;
}

static bool flush_idle_buffer(void *data, size_t index, GError **error)
{
    RfsSorter *sorter = data;
    Buffer *buffer = g_async_queue_pop(sorter->idle_buffers);
    bool is_flushed = flush(sorter, buffer, error);

    free_buffer(buffer);
    return is_flushed;
}

bool rfs_sorter_drain(RfsSorter *sorter, RfsPairVisitor visit, void *data, GError **error)
{
    size_t buffer_count = (size_t)g_async_queue_length(sorter->idle_buffers);

    return rfs_parallel_for(sorter->context->threads, buffer_count,
                            rfs_sorter_threads(sorter->context), flush_idle_buffer, sorter,
                            error) &&
           rfs_runs_merge(sorter->runs, visit, data, error);
}
