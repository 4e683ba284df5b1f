#include "fs/ahead/feed_queue.h"

#include "base/cancel.h"
#include "base/lock.h"
#include "base/numbers.h"

#define RING_SIZE 64

/* A reader that overtakes the feeder pays a round trip for each file, and takes processor time from
 * the feeder as it does. It is quicker to let it wait, unless the feeder is stuck on something. */
#define LONGEST_WAIT (100 * G_TIME_SPAN_MILLISECOND)

#define LONGEST_WAIT_FOR_FOLDER (20 * G_TIME_SPAN_MILLISECOND)
#define FOLDERS_COUNT_FOR G_TIME_SPAN_MINUTE

/* For this long, a window stands for any other that it covers. */
#define WINDOW_LIFETIME G_TIME_SPAN_SECOND

typedef struct {
    RfsFileWindow window; /* it holds its directory only until it is fed */
    uint64_t serial;      /* of the directory */
    int64_t queued_at;
} Slot;

struct RfsFeedQueue {
    RfsFeeder *feeder;
    RfsInodes *inodes;
    GThread *thread;
    _Atomic bool has_lost_primer, is_stopping;

    GMutex lock; /* guards the rest */
    GCond was_queued, was_fed;
    uint64_t queued_count, fed_count;
    Slot ring[RING_SIZE];

    GQueue folders; /* of RfsFileWindow; the first is being fed */
    uint64_t folders_cost;
    int64_t folders_counted_from;
};

static bool is_stopping(void *queue)
{
    return ((RfsFeedQueue *)queue)->is_stopping;
}

/* Call with the lock held, which it gives up meanwhile. */
static void feed(RfsFeedQueue *queue, RfsFileWindow *window)
{
    g_mutex_unlock(&queue->lock);
    queue->has_lost_primer = queue->is_stopping || !rfs_feeder_feed(queue->feeder, window);
    g_mutex_lock(&queue->lock);
}

static void feed_next_window(RfsFeedQueue *queue)
{
    RfsFileWindow window = queue->ring[queue->fed_count % RING_SIZE].window;

    feed(queue, &window);
    rfs_inodes_release(queue->inodes, window.directory, 1);
    queue->fed_count++;
    g_cond_broadcast(&queue->was_fed);
}

static void feed_some_of_folder(RfsFeedQueue *queue)
{
    RfsFileWindow *window = g_queue_peek_head(&queue->folders);

    feed(queue, window);
    if (window->files.count && !queue->has_lost_primer)
        return;
    rfs_inodes_release(queue->inodes, window->directory, 1);
    g_free(g_queue_pop_head(&queue->folders));
    g_cond_broadcast(&queue->was_fed);
}

static void *run(void *data)
{
    RfsFeedQueue *queue = data;
    RfsCancel cancel = {is_stopping, queue, .is_speculative = true};
    RFS_LOCK(&queue->lock);

    rfs_cancel_set(&cancel);
    for (;;) {
        if (queue->fed_count < queue->queued_count)
            feed_next_window(queue);
        else if (queue->folders.length)
            feed_some_of_folder(queue);
        else if (!queue->is_stopping)
            g_cond_wait(&queue->was_queued, &queue->lock);
        else
            break;
    }
    rfs_cancel_set(NULL);
    return NULL;
}

RfsFeedQueue *rfs_feed_queue_new(RfsFeeder *feeder, RfsInodes *inodes)
{
    RfsFeedQueue *queue = g_new0(RfsFeedQueue, 1);

    queue->feeder = feeder;
    queue->inodes = inodes;
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->was_queued);
    g_cond_init(&queue->was_fed);
    if ((queue->thread = g_thread_try_new("rfs-feeder", run, queue, NULL)))
        return queue;
    rfs_feed_queue_free(queue);
    return NULL;
}

void rfs_feed_queue_free(RfsFeedQueue *queue)
{
    queue->is_stopping = true;
    g_mutex_lock(&queue->lock);
    g_cond_signal(&queue->was_queued);
    g_mutex_unlock(&queue->lock);
    if (queue->thread)
        g_thread_join(queue->thread);
    g_cond_clear(&queue->was_queued);
    g_cond_clear(&queue->was_fed);
    g_mutex_clear(&queue->lock);
    g_free(queue);
}

/* Takes off the front of `window` what an earlier one covers, as when threads share a pass. */
static void trim(RfsFileWindow *window, const Slot *earlier, int64_t now)
{
    const RfsForecast *covered = &earlier->window.files;
    RfsForecast *files = &window->files;
    uint64_t distance = files->first - covered->first, length = covered->count * covered->stride;

    if (earlier->serial != window->directory->serial ||
        earlier->window.with_data < window->with_data ||
        now - earlier->queued_at > WINDOW_LIFETIME || distance >= length ||
        distance % covered->stride || files->stride % covered->stride)
        return;
    uint64_t skipped = MIN(files->count, rfs_divide_up(length - distance, files->stride));
    files->first += skipped * files->stride;
    files->count -= skipped;
}

void rfs_feed_queue_add(RfsFeedQueue *queue, RfsFileWindow window)
{
    int64_t now = g_get_monotonic_time();
    RFS_LOCK(&queue->lock);
    uint64_t count = queue->queued_count;

    for (uint64_t i = count - MIN(count, RING_SIZE); i < count; i++)
        trim(&window, &queue->ring[i % RING_SIZE], now);
    if (!window.files.count || count - queue->fed_count == RING_SIZE)
        return;
    rfs_inodes_hold(queue->inodes, rfs_directory_inode(window.directory));
    queue->ring[queue->queued_count++ % RING_SIZE] = (Slot){window, window.directory->serial, now};
    g_cond_signal(&queue->was_queued);
}

bool rfs_feed_queue_await(RfsFeedQueue *queue, const RfsDirectory *directory, uint64_t number)
{
    int64_t deadline = g_get_monotonic_time() + LONGEST_WAIT;
    RFS_LOCK(&queue->lock);

    for (uint64_t i = queue->fed_count; i < queue->queued_count; i++) {
        const Slot *slot = &queue->ring[i % RING_SIZE];
        if (slot->serial != directory->serial || slot->window.files.first != number)
            continue;
        while (queue->fed_count <= i && g_cond_wait_until(&queue->was_fed, &queue->lock, deadline))
            continue;
        break;
    }
    return !queue->has_lost_primer;
}

void rfs_feed_queue_add_folder(RfsFeedQueue *queue, RfsFileWindow window, uint64_t cost,
                               uint64_t bound)
{
    int64_t now = g_get_monotonic_time();
    RFS_LOCK(&queue->lock);

    if (now - queue->folders_counted_from > FOLDERS_COUNT_FOR) {
        queue->folders_counted_from = now;
        queue->folders_cost = 0;
    }
    if (queue->folders_cost + cost > bound)
        return;
    queue->folders_cost += cost;

    RfsFileWindow *kept = g_new(RfsFileWindow, 1);
    *kept = window;
    kept->files.count = RFS_MAX_WINDOW;
    rfs_inodes_hold(queue->inodes, rfs_directory_inode(window.directory));
    g_queue_push_tail(&queue->folders, kept);
    g_cond_signal(&queue->was_queued);
}

void rfs_feed_queue_await_folder(RfsFeedQueue *queue, const RfsDirectory *directory)
{
    RFS_LOCK(&queue->lock);
    const RfsFileWindow *window = g_queue_peek_head(&queue->folders);

    if (window && window->directory == directory && window->with_data)
        g_cond_wait_until(&queue->was_fed, &queue->lock,
                          g_get_monotonic_time() + LONGEST_WAIT_FOR_FOLDER);
}
