/* What all layers of one open collection share: options, the cache, threads and counters. */
#pragma once

#include "base/cache.h"
#include "base/lock.h"
#include "base/options.h"
#include "base/semaphore.h"
#include "base/thread_pool.h"

typedef enum {
    RFS_COUNTER_REQUESTS,
    RFS_COUNTER_SOURCE_READS,
    RFS_COUNTER_SOURCE_BYTES,
    RFS_COUNTER_SIEVED_READS,
    RFS_COUNTER_PREFETCH_BYTES,
    RFS_COUNTER_PREFETCH_HITS,
    RFS_COUNTER_PREFETCH_WASTE,
    RFS_COUNTER_GROUPS_LOADED,
    RFS_COUNTER_PRIMED_FILES,
    RFS_COUNTER_PUSHED_FILES,
    RFS_COUNTER_POSITIONS_WALKED,
    RFS_COUNTER_CHECKSUM_FAILURES,
    RFS_COUNTER_SWEEPS,
    RFS_COUNTER_PAGES_LOADED,
    RFS_COUNTER_TABLES_BUILT,
    RFS_COUNTER_DIRECT_OPENS,
    RFS_COUNTER_DROPPED_FILES,
    RFS_COUNTER_HTTP_REQUESTS,
    RFS_COUNTER_HTTP_RETRIES,
    RFS_COUNTER_OPEN_FILES,
    RFS_COUNTER_COUNT,
} RfsCounter;

/* One worker may have this many requests to a server under way, each on a thread of the pool. */
#define RFS_REQUESTS_AT_ONCE 8

typedef struct {
    RfsOptions options;
    RfsCache *cache;
    RfsThreadPool *threads;
    RfsSemaphore *inflating; /* bounds the memory that spans on their way in can take */
    unsigned cores;          /* that work may use */
    uint64_t prefetch; /* the most that any shard asks for; set before anything is read ahead */
    _Atomic unsigned open_passes;    /* see map_reduce.h */
    _Atomic unsigned open_pipelines; /* which share the budget for reading ahead */
    _Atomic unsigned stretches;      /* that views keep; see gather.h */
    struct {
        RFS_CACHE_LINE_PADDING;
        _Atomic int64_t values[RFS_COUNTER_COUNT];
    } counters[RFS_THREAD_SLOTS];
} RfsContext;

RfsContext *rfs_context_new(const RfsOptions *options);
void rfs_context_free(RfsContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsContext, rfs_context_free)

static inline void rfs_count(RfsContext *context, RfsCounter counter, int64_t amount)
{
    context->counters[rfs_thread_slot()].values[counter] += amount;
}

static inline int64_t rfs_now(const RfsContext *context)
{
    return context->options.now();
}

int64_t rfs_counter_value(const RfsContext *context, RfsCounter counter);

/* The counters as a JSON object. Its size never varies, so that `stat` and a later read agree. */
void rfs_put_counters(GString *out, const RfsContext *context);

/* How many passes over whole shards may run at once within the options' workers and memory. */
unsigned rfs_context_scanners(const RfsContext *context);

/* rfs_parallel_for() on that many threads. */
RFS_MUST_USE bool rfs_scan_in_parallel(const RfsContext *context, size_t count, RfsTask task,
                                       void *data, GError **error);

/* The memory that all reading ahead may take together. */
uint64_t rfs_context_budget(const RfsContext *context);

/* How many bytes to read ahead of one reader, within the memory cap. */
uint64_t rfs_context_prefetch(const RfsContext *context);

/* One long job, which several threads may advance. */
typedef struct {
    const RfsContext *context;
    const char *activity;
    _Atomic uint64_t total, done;
} RfsProgress;

/* `progress` may be NULL. */
void rfs_progress_advance(RfsProgress *progress, uint64_t amount);
void rfs_progress_end(RfsProgress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsProgress, rfs_progress_end)
