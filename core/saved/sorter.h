/* The one external sort. It orders pairs by their keys, as rfs_bytes_compare() does, and pairs with
 * equal keys by their values. So the result does not depend on who added which pair, or when.
 *
 * Each thread collects pairs in a buffer of its own. A full buffer is sorted into a *run*, which
 * stays in memory or spills to a scratch file. Draining merges the runs. A sorter takes about a
 * quarter of the memory cap, however many pairs it has. */
#pragma once

#include "saved/pairs.h"
#include "saved/saved.h"

typedef struct RfsSorter RfsSorter;

/* `what` names the work in errors. At most rfs_sorter_threads() inputs should be open at once. */
RfsSorter *rfs_sorter_new(RfsIndexFolder *index_folder, const char *what);
void rfs_sorter_free(RfsSorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsSorter, rfs_sorter_free)

static inline unsigned rfs_sorter_threads(const RfsContext *context)
{
    return MIN(context->cores, rfs_context_scanners(context));
}

/* One thread's way to add pairs. Set `sorter`, and clear it when done. */
typedef struct {
    RfsSorter *sorter;
    struct RfsSortBuffer *buffer;
    uint64_t count;
} RfsSorterInput;

void rfs_sorter_input_clear(RfsSorterInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsSorterInput, rfs_sorter_input_clear)

RFS_MUST_USE bool rfs_sorter_add(RfsSorterInput *input, RfsPair pair, GError **error);

/* Adds a pair whose key is a number. `highest` sets the key's width, so it must be the same for
 * all pairs. */
RFS_MUST_USE static inline bool rfs_sorter_add_number(RfsSorterInput *input, uint64_t number,
                                                      uint64_t highest, uint32_t value,
                                                      GError **error)
{
    unsigned spare = (unsigned)__builtin_clzll(highest | 1) / 8;
    uint64_t key = GUINT64_TO_BE(number << 8 * spare);

    return rfs_sorter_add(input, (RfsPair){rfs_bytes(&key, sizeof key - spare), value}, error);
}

static inline uint64_t rfs_pair_number(RfsPair pair)
{
    uint64_t number = 0;

    for (size_t i = 0; i < pair.key.size; i++)
        number = number << 8 | pair.key.data[i];
    return number;
}

/* The pairs of all inputs that have been cleared. */
uint64_t rfs_sorter_count(const RfsSorter *sorter);

/* The key is borrowed for the call. */
typedef bool (*RfsPairVisitor)(void *data, RfsPair pair, GError **error);

/* Visits the pairs in order, and shows progress. Call it once, when all inputs are cleared. */
RFS_MUST_USE bool rfs_sorter_drain(RfsSorter *sorter, RfsPairVisitor visit, void *data,
                                   GError **error);
