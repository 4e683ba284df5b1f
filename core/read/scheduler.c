#include "read/scheduler.h"

#include "base/lock.h"
#include "read/budget.h"
#include "read/chunk.h"
#include "read/hints.h"
#include "read/kernel_advice.h"
#include "read/readers.h"
#include "read/tracker.h"
#include "view/grouping.h"

/* One read of so many records is in order by itself. A client that reads them one by one is known
 * to be in order after about as many. */
#define MANY_RECORDS 8

#define LEAST_WAIT (250 * G_TIME_SPAN_MILLISECOND)

struct RfsScheduler {
    RfsContext *context;
    RfsTracker *tracker;

    GMutex lock;   /* guards the rest */
    GCond changed; /* a reader has begun to wait, or a sweep has started */
    GPtrArray *readers;
    GPtrArray *fills; /* until they are over */
    RfsFill *last_sweep;
    int64_t last_sweep_started_at;
    int64_t sweep_time; /* about how long the last few took */
    RfsHints hints;
};

RfsScheduler *rfs_scheduler_new(RfsContext *context)
{
    RfsScheduler *scheduler = g_new(RfsScheduler, 1);

    *scheduler =
        (RfsScheduler){context, rfs_tracker_new(), .readers = rfs_readers_new(),
                       .fills = g_ptr_array_new_with_free_func((GDestroyNotify)rfs_fill_unref)};
    g_mutex_init(&scheduler->lock);
    g_cond_init(&scheduler->changed);
    return scheduler;
}

void rfs_scheduler_free(RfsScheduler *scheduler)
{
    for (unsigned i = 0; i < scheduler->fills->len; i++)
        rfs_fill_stop(scheduler->fills->pdata[i]);
    g_ptr_array_unref(scheduler->readers);
    g_ptr_array_unref(scheduler->fills);
    rfs_tracker_free(scheduler->tracker);
    g_cond_clear(&scheduler->changed);
    g_mutex_clear(&scheduler->lock);
    g_free(scheduler);
}

static void refresh(RfsScheduler *scheduler, int64_t now)
{
    rfs_readers_refresh(scheduler->readers, now);
    for (unsigned i = scheduler->fills->len; i--;) {
        RfsFill *fill = scheduler->fills->pdata[i];
        if (fill == scheduler->last_sweep)
            scheduler->sweep_time =
                MAX(scheduler->sweep_time,
                    rfs_fill_advanced_at(fill) - scheduler->last_sweep_started_at);
        if (!rfs_fill_is_over(fill))
            continue;
        scheduler->last_sweep = fill == scheduler->last_sweep ? NULL : scheduler->last_sweep;
        g_ptr_array_remove_index(scheduler->fills, i);
    }
}

static RfsPolicy policy_of(RfsContext *context)
{
    return (RfsPolicy){rfs_context_budget(context), rfs_context_prefetch(context),
                       context->options.group_queue};
}

/* A wait that may save a sweep is worth about as long as sweeps take. */
static int64_t patience(const RfsScheduler *scheduler)
{
    return LEAST_WAIT + 2 * scheduler->sweep_time;
}

/* One decision, made under the lock. */
typedef struct {
    RfsBudget budget;
    uint64_t share;
    GArray *windows;
    GPtrArray *served; /* the RfsFollowed of each window */
} Decision;

/* Adds the reader's window, after taking back from others what it needs and they may not keep. */
static void add_window(Decision *decision, RfsFollowed *followed, RfsWindow wanted, bool is_early)
{
    const RfsBudget *budget = &decision->budget;
    RfsReader *reader = &followed->reader;
    uint64_t room = rfs_budget_free(budget);

    for (size_t i = 0; i < budget->count && room < wanted.bytes; i++) {
        RfsReader *other = budget->readers[i];
        room += rfs_reader_trim(other, rfs_budget_allowance(budget, other, decision->share,
                                                            wanted.kind != RFS_WINDOW_PREFETCH));
    }

    uint64_t share = MIN(decision->share, rfs_reader_held(reader) + rfs_budget_free(budget));
    RfsWindow window = rfs_policy_window(budget->policy, reader, share, is_early, budget->now);
    if (!window.kind)
        return;
    g_array_append_val(decision->windows, window);
    g_ptr_array_add(decision->served, followed);
    reader->fetched = window.positions.end;
    reader->is_advised = false;
    if (window.kind != RFS_WINDOW_PREFETCH)
        reader->swept_at = budget->now;
}

/* A pass over some shards costs about the same however many readers it serves. So a sweep also
 * tops up the other readers of its shards. */
static void add_other_readers(Decision *decision, uint64_t shards)
{
    const RfsBudget *budget = &decision->budget;

    for (size_t i = 0; i < budget->count; i++) {
        RfsReader *other = budget->readers[i];
        RfsWindow window =
            rfs_policy_window(budget->policy, other, decision->share, true, budget->now);

        if (window.kind > RFS_WINDOW_PREFETCH && other != decision->served->pdata[0] &&
            !rfs_budget_is_paused(budget, other) &&
            other->view->collection ==
                ((RfsReader *)decision->served->pdata[0])->view->collection &&
            rfs_reader_region(other).shards == shards)
            add_window(decision, (RfsFollowed *)other, window, true);
    }
}

static void start_fill(RfsScheduler *scheduler, Decision *decision, RfsFollowed *followed,
                       RfsWindow window)
{
    g_autoptr(GArray) windows = decision->windows = g_array_new(false, false, sizeof(RfsWindow));
    g_autoptr(GPtrArray) served = decision->served = g_ptr_array_new();
    uint64_t shards = rfs_reader_region(&followed->reader).shards;

    rfs_hints_consider(&scheduler->hints, decision->budget.policy, &followed->reader,
                       decision->share);
    add_window(decision, followed, window, false);
    if (!windows->len)
        return;
    if (window.kind != RFS_WINDOW_PREFETCH)
        add_other_readers(decision, shards);

    RfsFill *fill = rfs_fill_start(scheduler->context, g_steal_pointer(&windows));
    g_ptr_array_add(scheduler->fills, fill);
    for (unsigned i = 0; i < served->len; i++) {
        followed = served->pdata[i];
        g_clear_pointer(&followed->fill, rfs_fill_unref);
        followed->fill = rfs_fill_ref(fill);
    }
    if (window.kind != RFS_WINDOW_PREFETCH) {
        scheduler->last_sweep = fill;
        scheduler->sweep_time /= 2;
        scheduler->last_sweep_started_at = decision->budget.now;
        rfs_count(scheduler->context, RFS_COUNTER_SWEEPS, window.kind == RFS_WINDOW_SWEEP);
        g_cond_broadcast(&scheduler->changed);
    }
}

/* What a reader needs next. */
typedef enum {
    NOTHING,
    FILL,
    KERNEL_ADVICE,
    WAIT, /* for others to leave room for its sweep */
} Need;

/* Sets the window for a FILL or for KERNEL_ADVICE, and the `decision` for a FILL. It changes
 * nothing else. */
static Need plan(const RfsScheduler *scheduler, const RfsReader *reader, bool may_wait,
                 Decision *decision, RfsWindow *window)
{
    RfsBudget *budget = &decision->budget;

    /* Most reads need nothing even with the whole budget, and that is quick to find out. */
    *window = rfs_policy_window(budget->policy, reader, budget->policy->budget, false, budget->now);
    if (!window->kind)
        return NOTHING;
    if (window->kind == RFS_WINDOW_PREFETCH && reader->run_size >= RFS_LARGE_READ &&
        !reader->cannot_advise)
        return KERNEL_ADVICE;

    /* A reader that sat out the last sweep may only have been held up by it. So it loses its share
     * to none but a reader that has nothing left. */
    bool is_starved = rfs_reader_is_starved(reader);
    *budget = (RfsBudget){budget->policy, (RfsReader **)scheduler->readers->pdata,
                          scheduler->readers->len, budget->now,
                          is_starved ? scheduler->last_sweep_started_at : 0};
    decision->share = rfs_budget_share(budget);
    *window = rfs_policy_window(budget->policy, reader, decision->share, false, budget->now);
    if (!window->kind)
        return NOTHING;
    if (window->kind == RFS_WINDOW_PREFETCH || !may_wait ||
        !rfs_budget_should_wait(budget, reader, window))
        return FILL;
    return is_starved ? WAIT : NOTHING;
}

/* Gives up the lock meanwhile. The window counts only once the kernel has taken it. Otherwise other
 * reads would rely on advice that then fails, and read frames that a fill is about to fetch. */
static bool advise(RfsScheduler *scheduler, RfsReader *reader, const RfsWindow *window)
{
    g_mutex_unlock(&scheduler->lock);
    bool is_taken = rfs_advise_kernel(window);
    g_mutex_lock(&scheduler->lock);

    reader->cannot_advise |= !is_taken;
    if (reader->cannot_advise)
        return false;
    reader->is_advised = true;
    reader->fetched = MAX(reader->fetched, MIN(window->positions.end, reader->limit));
    return true;
}

/* Reads ahead of a read's reader. Call it with the lock held, which it may give up meanwhile. */
static void schedule(RfsScheduler *scheduler, const RfsRead *read)
{
    RfsReader *reader = &read->followed->reader;
    RfsPolicy policy = policy_of(scheduler->context);
    int64_t since = rfs_now(scheduler->context);

    for (int64_t now = since;; now = rfs_now(scheduler->context)) {
        Decision decision = {{&policy, .now = now}};
        RfsWindow window;

        refresh(scheduler, now);

        bool may_wait = now - since <= patience(scheduler) && rfs_keep_waiting(NULL);
        Need need = plan(scheduler, reader, may_wait, &decision, &window);
        if (need == WAIT && !reader->is_waiting)
            g_cond_broadcast(&scheduler->changed);
        reader->is_waiting = need == WAIT;

        switch (need) {
        case NOTHING:
            return;
        case FILL:
            start_fill(scheduler, &decision, read->followed, window);
            return;
        case KERNEL_ADVICE:
            if (advise(scheduler, reader, &window))
                return;
            break;
        case WAIT:
            if (read->positions.start < reader->fetched) /* this read can go on meanwhile */
                return;
            /* If the wait is called off, the next round may not wait. */
            G_GNUC_UNUSED bool has_waited = rfs_wait(&scheduler->changed, &scheduler->lock, NULL);
        }
    }
}

static void follow(RfsScheduler *scheduler, RfsRead *read)
{
    RFS_LOCK(&scheduler->lock);

    if (rfs_readers_follow(scheduler->readers, read))
        schedule(scheduler, read);
}

/* Arrow gives notice of all parts of a file at once, and then reads them in order. If each notice
 * got a reader, they would divide the memory and multiply the sweeps. So a notice waits for the
 * sweeps of its forerunner, as long as those keep coming. Returns whether it has joined a reader.
 */
static bool await_forerunner(RfsScheduler *scheduler, RfsRead *read)
{
    RfsPolicy policy = policy_of(scheduler->context);

    if (read->client == RFS_UNKNOWN_CLIENT || !rfs_read_is_advance_notice(read, scheduler->readers))
        return false;

    int64_t since = rfs_now(scheduler->context);
    for (int64_t now = since;; now = rfs_now(scheduler->context)) {
        refresh(scheduler, now);

        const RfsReader *forerunner = rfs_readers_forerunner(scheduler->readers, read);
        if (!forerunner || !rfs_policy_pays_to_sweep(&policy, forerunner))
            return false;
        if (now - MAX(since, forerunner->swept_at) > 2 * patience(scheduler))
            return false;
        if (!rfs_wait(&scheduler->changed, &scheduler->lock, NULL))
            return false;
        if (rfs_readers_follow(scheduler->readers, read))
            return true;
    }
}

/* A group is loaded at the first sign of a pass, since little else reads one. */
static void start_reader(RfsScheduler *scheduler, RfsRead *read)
{
    RfsRange positions = read->positions;
    uint64_t length = positions.end - positions.start;
    bool is_group = rfs_view_is_grouping(read->view);
    RfsForecast forecast =
        rfs_tracker_note(scheduler->tracker,
                         &(RfsAccess){read->view->owner, read->client, positions.start,
                                      positions.end, read->file_end},
                         0);

    bool starts_pass = is_group ? length >= 2 || positions.start == 0 : length >= MANY_RECORDS;
    if (!forecast.is_sequential && !starts_pass)
        return;

    g_autoptr(RfsBlock) regions = rfs_view_regions(read->view, NULL);
    if (!regions)
        return;

    uint64_t stride = forecast.is_sequential && !is_group ? forecast.stride : 1;
    uint64_t earlier_records = forecast.is_sequential ? MANY_RECORDS : 0;
    RFS_LOCK(&scheduler->lock);

    /* Another thread may have started this reader meanwhile. */
    bool has_reader = rfs_readers_follow(scheduler->readers, read);
    if (!has_reader)
        has_reader = await_forerunner(scheduler, read);
    if (!has_reader)
        rfs_readers_add(scheduler->readers, read, regions, stride, earlier_records,
                        rfs_now(scheduler->context));
    schedule(scheduler, read);
}

/* For a frame that no fill will bring. Either the reader's windows end before it, or they were cut
 * short, stopped or evicted. */
static void fetch_missing(RfsScheduler *scheduler, RfsRead *read, uint64_t position)
{
    RFS_LOCK(&scheduler->lock);
    RfsReader *reader = &read->followed->reader;

    if (reader->is_advised || position >= reader->limit)
        return;
    rfs_read_advance(read, position, rfs_now(scheduler->context));
    reader->fetched = MIN(reader->fetched, position);
    schedule(scheduler, read);
    if (reader->fetched <= position) /* no window came, so it reads the rest from the shards */
        rfs_read_take(read, read->positions.end);
}

static void end_read(RfsScheduler *scheduler, RfsRead *read)
{
    RFS_LOCK(&scheduler->lock);
    rfs_read_advance(read, read->positions.end, rfs_now(scheduler->context));
}

static bool await_fills(RfsScheduler *scheduler, const RfsView *view, const RfsSlice *slice,
                        GError **error)
{
    g_autoptr(GPtrArray) fills = g_ptr_array_new_with_free_func((GDestroyNotify)rfs_fill_unref);
    uint64_t number =
        rfs_collection_number(view->collection, slice->record.shard, slice->record.number);

    g_mutex_lock(&scheduler->lock);
    for (unsigned i = 0; i < scheduler->fills->len; i++)
        if (rfs_fill_covers(scheduler->fills->pdata[i], view, slice->position))
            g_ptr_array_add(fills, rfs_fill_ref(scheduler->fills->pdata[i]));
    g_mutex_unlock(&scheduler->lock);
    for (unsigned i = 0; i < fills->len; i++)
        if (!rfs_fill_await(fills->pdata[i], number, error))
            return false;
    return true;
}

/* Serves what chunks have or will have. It fails only if it is cancelled. */
static bool serve(RfsScheduler *scheduler, RfsRead *read, RfsServing *serving, GError **error)
{
    if (read->client)
        follow(scheduler, read);
    rfs_chunks_serve(read->view, serving, false);
    if (serving->next < serving->end && read->client && !read->followed)
        start_reader(scheduler, read);

    /* For each frame that is missing, wait for the fills that may have it. If they do not, ask once
     * for a window. If that fails too, leave the frame to be read from its shard. */
    const RfsSlice *asked_for = NULL;
    while (serving->next < serving->end) {
        const RfsSlice *missing = serving->next;

        if (!await_fills(scheduler, read->view, missing, error))
            return false;
        rfs_chunks_serve(read->view, serving, false);
        if (serving->next != missing)
            continue;
        if (read->followed && missing != asked_for) {
            asked_for = missing;
            fetch_missing(scheduler, read, missing->position);
        } else {
            rfs_chunks_serve(read->view, serving, true);
        }
    }
    return true;
}

static bool read_in_order(const RfsReadContext *reading, RfsSlice *slices, size_t count,
                          GError **error)
{
    RfsServing serving = {slices, slices + count, slices};
    RfsRead read;

    if (!rfs_read_describe(&read, reading->view, reading->file_end, slices, count, error))
        return false;
    read.client = reading->client;

    bool is_read = serve(reading->scheduler, &read, &serving, error) &&
                   rfs_read_slices(slices, (size_t)(serving.unserved - slices), error);
    if (read.followed)
        end_read(reading->scheduler, &read);
    return is_read;
}

bool rfs_scheduler_read(const void *context, RfsSlice *slices, size_t count, GError **error)
{
    const RfsReadContext *reading = context;

    if (!rfs_map_to_grouping(reading->view, slices, count, error))
        return false;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && slices[end].position >= slices[end - 1].position)
            end++;
        if (!read_in_order(reading, slices + first, end - first, error))
            return false;
    }
    return true;
}
