#include "shard/deferral.h"

#ifdef RFS_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

/* The threads are not those of the context's pool, since all of those may be waiting for a shard.
 */
struct RfsDeferral {
    const GPtrArray *shards;
    RfsShardOpener open;
    void *data;
    GThreadPool *threads;
    unsigned thread_count;
    RfsCancel cancel;
    _Atomic bool is_stopping;

    GMutex lock; /* guards the rest, and changes to the shards' states and failures */
    GCond ended;
    unsigned pending;
    RfsProgress progress; /* of those that are pending, and those that ended since none was */
};

static bool is_stopping(void *deferral)
{
    return ((RfsDeferral *)deferral)->is_stopping;
}

/* Touching a shard too early is a race that seldom shows. The address sanitizer sees each time. */
static void guard_unopened(RfsShard *shard, bool is_guarded)
{
#ifdef RFS_SANITIZED
    size_t size = offsetof(RfsShard, cost.prefetch) - offsetof(RfsShard, info);

    if (is_guarded)
        ASAN_POISON_MEMORY_REGION(&shard->info, size);
    else
        ASAN_UNPOISON_MEMORY_REGION(&shard->info, size);
#endif
}

static void open_shard(void *task, void *data)
{
    RfsDeferral *deferral = data;
    RfsShard *shard = task;
    GError *failure = NULL;

    guard_unopened(shard, false);
    rfs_cancel_set(&deferral->cancel);
    bool is_open = rfs_keep_going(&failure) &&
                   deferral->open(deferral->data, shard, &deferral->progress, &failure);
    rfs_cancel_set(NULL);

    RFS_LOCK(&deferral->lock);
    g_clear_error(&shard->failure);
    shard->failure = failure;
    shard->state = is_open                             ? RFS_SHARD_OPEN
                   : failure->code == RFS_ERROR_SOURCE ? RFS_SHARD_REFUSED
                                                       : RFS_SHARD_DEFERRED;
    if (!--deferral->pending) {
        rfs_progress_end(&deferral->progress);
        deferral->progress.total = deferral->progress.done = 0;
    }
    g_cond_broadcast(&deferral->ended);
}

RfsDeferral *rfs_deferral_new(RfsContext *context, const GPtrArray *shards, RfsShardOpener open,
                              void *data)
{
    RfsDeferral *deferral = g_new(RfsDeferral, 1);
    unsigned thread_count = rfs_context_scanners(context);

    *deferral = (RfsDeferral){
        shards,
        open,
        data,
        g_thread_pool_new(open_shard, deferral, (int)thread_count, false, NULL),
        thread_count,
        {is_stopping, deferral},
        .progress = {context, "indexing"},
    };
    g_mutex_init(&deferral->lock);
    g_cond_init(&deferral->ended);
    for (unsigned i = 0; i < shards->len; i++) {
        RfsShard *shard = shards->pdata[i];

        shard->deferral = deferral;
        shard->state = RFS_SHARD_DEFERRED;
        guard_unopened(shard, !shard->info);
    }
    return deferral;
}

void rfs_deferral_free(RfsDeferral *deferral)
{
    deferral->is_stopping = true;
    g_thread_pool_free(deferral->threads, false, true);
    for (unsigned i = 0; i < deferral->shards->len; i++)
        guard_unopened(deferral->shards->pdata[i], false);
    g_cond_clear(&deferral->ended);
    g_mutex_clear(&deferral->lock);
    g_free(deferral);
}

bool rfs_shard_is_open(const RfsShard *shard)
{
    const RfsShard *root = rfs_shard_root(shard);

    return root->state == RFS_SHARD_OPEN || rfs_cancel_get() == &root->deferral->cancel;
}

/* Call with the lock held. If no thread can be made now, the task waits for the next that is. */
static void start(RfsDeferral *deferral, RfsShard *shard)
{
    if (shard->state != RFS_SHARD_DEFERRED)
        return;
    shard->state = RFS_SHARD_OPENING;
    deferral->pending++;
    deferral->progress.total += shard->source->size;
    g_thread_pool_push(deferral->threads, shard, NULL);
}

bool rfs_shard_open(RfsShard *shard, GError **error)
{
    if (rfs_shard_is_open(shard))
        return true;
    shard = rfs_shard_root(shard);

    RfsDeferral *deferral = shard->deferral;
    RFS_LOCK(&deferral->lock);
    start(deferral, shard);
    while (shard->state == RFS_SHARD_OPENING)
        if (!rfs_wait(&deferral->ended, &deferral->lock, error))
            return false;
    if (shard->failure)
        g_propagate_error(error, g_error_copy(shard->failure));
    return !shard->failure;
}

void rfs_shard_open_soon(RfsShard *shard)
{
    shard = rfs_shard_root(shard);
    if (shard->state != RFS_SHARD_DEFERRED)
        return;

    RFS_LOCK(&shard->deferral->lock);
    if (shard->deferral->pending < shard->deferral->thread_count)
        start(shard->deferral, shard);
}

static bool open_one(void *shards, size_t index, GError **error)
{
    return rfs_shard_open(((GPtrArray *)shards)->pdata[index], error);
}

bool rfs_shards_open(const GPtrArray *shards, GError **error)
{
    g_autoptr(GPtrArray) closed = g_ptr_array_new();

    for (unsigned i = 0; i < shards->len; i++)
        if (!rfs_shard_is_stand_in(shards->pdata[i]) && !rfs_shard_is_open(shards->pdata[i]))
            g_ptr_array_add(closed, shards->pdata[i]);
    return !closed->len || rfs_scan_in_parallel(((RfsShard *)closed->pdata[0])->source->context,
                                                closed->len, open_one, closed, error);
}

bool rfs_fail_as_other_shard(const RfsShard *shard, GError **error)
{
    return rfs_fail(error, RFS_ERROR_SOURCE,
                    "%s is not the shard that the published index describes; copy it again, or "
                    "publish the index again",
                    shard->source->path);
}

void rfs_shard_refuse_as_other(RfsShard *shard)
{
    if (!shard->deferral)
        return;

    RFS_LOCK(&shard->deferral->lock);
    if (shard->state != RFS_SHARD_OPEN)
        return;
    rfs_fail_as_other_shard(shard, &shard->failure);
    shard->state = RFS_SHARD_REFUSED;
}
