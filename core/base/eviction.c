#include "base/eviction.h"

#include "base/limits.h"
#include "base/lock.h"

#include <stdatomic.h>

#define RETIRED_BYTES (4 * RFS_MIB)
#define IDLE_AFTER (60 * G_TIME_SPAN_SECOND)

/* Buffers in use come and go, and may borrow this much from the allowance above the cap. */
#define BORROWED_BYTES (16 * RFS_MIB)

/* A full cache frees this part of itself at once, so that the next buffers find room. */
#define HEADROOM 64

/* A table under this part of the cache frees little, though it may stand for a sort on disk. */
#define SMALL_TABLE 256
#define SLOW_LOAD (G_TIME_SPAN_SECOND / 2)

static bool is_oversized(const RfsEviction *eviction, const RfsBlock *block)
{
    return block->size > MAX(eviction->capacity / 2, RETIRED_BYTES);
}

static void requeue(RfsBlock *block, RfsBlockQueue *queue)
{
    RfsBlockQueue *old = block->queue;

    if (old) {
        g_queue_unlink(&old->blocks, &block->link);
        old->bytes -= (uint64_t)block->cost;
    }
    if (queue) {
        g_queue_push_head_link(&queue->blocks, &block->link);
        queue->bytes += (uint64_t)block->cost;
    }
    block->queue = queue;
    block->was_used = false;
}

/* Blocks that have left the cache. They are freed once the lock is given up. */
typedef struct {
    RfsEviction *eviction;
    GQueue blocks;
    int64_t excess; /* the bytes that are still to be evicted */
    int64_t now;
} Victims;

static void free_victims(Victims *victims)
{
    for (GList *link; (link = g_queue_pop_head_link(&victims->blocks));)
        rfs_block_unref(link->data);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Victims, free_victims)

/* An oversized block always breaks the cap. Without a moment's grace, it would be loaded again for
 * each portion that is read from it. */
static void evict(Victims *victims, RfsBlock *block)
{
    if ((is_oversized(victims->eviction, block) &&
         victims->now - block->used_at <= G_TIME_SPAN_SECOND) ||
        !victims->eviction->remove_unused(block))
        return;
    requeue(block, NULL);
    g_queue_push_tail_link(&victims->blocks, &block->link);
    victims->excess -= block->cost;
}

/* A table that took long to build must outlast the building of the next. */
static bool is_idle(const RfsBlock *block, int64_t now)
{
    return now - block->used_at >= MAX(IDLE_AFTER, 10 * block->load_time);
}

static bool is_precious(const Victims *victims, const RfsBlock *block)
{
    const RfsEviction *eviction = victims->eviction;

    return block->queue == &eviction->costly && block->queue->bytes <= eviction->capacity / 2 &&
           block->size < eviction->capacity / SMALL_TABLE && block->load_time >= SLOW_LOAD &&
           !is_idle(block, victims->now);
}

/* Goes from the oldest block on, and gives a second chance to those that were used meanwhile. As
 * long as the queue holds at most `kept` bytes, it stops at a block that is not idle. */
static void evict_from(Victims *victims, RfsBlockQueue *queue, uint64_t kept)
{
    GList *link = queue->blocks.tail;

    for (unsigned turns = 2 * queue->blocks.length; link && turns && victims->excess > 0; turns--) {
        RfsBlock *block = link->data;

        link = link->prev ? link->prev : block->was_used ? link : NULL;
        if (block->was_used)
            requeue(block, queue);
        else if (queue->bytes <= kept && !is_idle(block, victims->now))
            break;
        else if (!is_precious(victims, block))
            evict(victims, block);
    }
}

void rfs_eviction_make_room(RfsEviction *eviction, uint64_t used, uint64_t needed)
{
    uint64_t capacity = eviction->capacity;
    g_auto(Victims) victims = {eviction, .excess = (int64_t)(used - capacity + capacity / HEADROOM),
                               g_get_monotonic_time()};
    RFS_LOCK(&eviction->lock);

    evict_from(&victims, &eviction->retired, 0);
    evict_from(&victims, &eviction->demoted, capacity / 32);
    evict_from(&victims, &eviction->costly, capacity / 4 * 3);
    evict_from(&victims, &eviction->ahead, capacity);
    evict_from(&victims, &eviction->live, 0);
    victims.excess -= (int64_t)(capacity / HEADROOM);
    evict_from(&victims, &eviction->demoted, 0);
    if (victims.excess <= (int64_t)BORROWED_BYTES)
        return;
    if (needed > capacity / 8) /* nothing smaller is worth throwing away what was read ahead */
        evict_from(&victims, &eviction->ahead, 0);
    evict_from(&victims, &eviction->costly, 0);
}

static RfsBlockQueue *home_of(RfsEviction *eviction, const RfsBlock *block)
{
    if (block->key.kind->is_costly)
        return &eviction->costly;
    return block->key.kind->is_read_ahead ? &eviction->ahead : &eviction->live;
}

void rfs_eviction_add(RfsEviction *eviction, RfsBlock *block)
{
    block->used_at = g_get_monotonic_time();
    RFS_LOCK(&eviction->lock);
    requeue(block, home_of(eviction, block));
}

void rfs_eviction_touch(RfsEviction *eviction, RfsBlock *block)
{
    RfsBlockQueue *home = home_of(eviction, block);

    if (block->queue != home)
        rfs_eviction_move(eviction, block, home);
    if (!block->was_used)
        block->was_used = true;
    if (home != &eviction->live || is_oversized(eviction, block))
        atomic_store_explicit(&block->used_at, g_get_monotonic_time(), memory_order_relaxed);
}

void rfs_eviction_move(RfsEviction *eviction, RfsBlock *block, RfsBlockQueue *queue)
{
    g_auto(Victims) victims = {eviction, .now = INT64_MAX};

    block->used_at = g_get_monotonic_time();
    RFS_LOCK(&eviction->lock);
    if (block->queue)
        requeue(block, queue);
    for (GList *link = eviction->retired.blocks.tail;
         eviction->retired.bytes > RETIRED_BYTES && link && link->prev;) {
        link = link->prev;
        evict(&victims, link->next->data);
    }
}
