#include "read/tracker.h"

#include "base/lock.h"
#include "base/numbers.h"

#define MAX_HISTORIES 128
#define STEPS_TO_BE_SEQUENTIAL 6
#define FIRST_WINDOW 16

/* The longest step that still counts as going on: at first, and once a reader is known as
 * sequential. The second is that of a loader's worker, which skips the batches of all the others.
 */
#define REACH 64
#define SEQUENTIAL_REACH 512

typedef struct {
    RfsAccess last;
    uint64_t heard_at;
    unsigned steps;
    bool crosses_files;
    bool is_borrowed;          /* its last step was from another reader's place */
    uint64_t stride;           /* the greatest common divisor of its steps */
    uint64_t issued, frontier; /* where the first window began, and the last one ends */
    uint64_t window;
} History;

struct RfsTracker {
    GMutex lock; /* guards the rest */
    uint64_t clock;
    size_t history_count;
    History histories[MAX_HISTORIES];
};

RfsTracker *rfs_tracker_new(void)
{
    RfsTracker *tracker = g_new0(RfsTracker, 1);

    g_mutex_init(&tracker->lock);
    return tracker;
}

void rfs_tracker_free(RfsTracker *tracker)
{
    g_mutex_clear(&tracker->lock);
    g_free(tracker);
}

static bool is_sequential(const History *history)
{
    return history->steps >= STEPS_TO_BE_SEQUENTIAL;
}

/* A shell loop reads each file from a new process, which takes up where the last left off. */
static bool is_taken_up_by(const History *history, const RfsAccess *access)
{
    return access->first >= history->last.end &&
           access->first <= MAX(history->last.end, history->frontier);
}

static History *history_for(RfsTracker *tracker, const RfsAccess *access)
{
    History *oldest = tracker->histories, *forerunner = NULL;

    for (History *history = tracker->histories;
         history < tracker->histories + tracker->history_count; history++) {
        if (history->heard_at < oldest->heard_at)
            oldest = history;
        if (history->last.subject != access->subject)
            continue;
        if (history->last.reader == access->reader)
            return history;
        if (is_taken_up_by(history, access) &&
            (!forerunner || history->heard_at > forerunner->heard_at))
            forerunner = history;
    }

    History *history = tracker->history_count < MAX_HISTORIES
                           ? &tracker->histories[tracker->history_count++]
                           : oldest;
    *history = forerunner ? *forerunner : (History){.last = *access};
    return history;
}

/* Returns whether the access is a step forward. */
static bool follow(History *history, const RfsAccess *access)
{
    uint64_t size = access->end - access->first;
    uint64_t reach = MAX(is_sequential(history) ? SEQUENTIAL_REACH : REACH, 4 * size);

    /* The kernel's reads of one file, and a pool's threads, arrive slightly out of order. */
    if (access->end <= history->last.end && history->last.end - access->end <= MAX(REACH, 4 * size))
        return false;
    if (access->end <= history->last.end ||
        access->first > MAX(history->last.end, history->frontier) + reach) {
        *history = (History){.last = *access, .heard_at = history->heard_at};
        return false;
    }
    uint64_t step = size > 1 ? 1 : MAX(access->end - history->last.end, 1);
    /* Strided readers that start side by side look at first like one reader in new processes. */
    history->stride = rfs_greatest_common_divisor(
        history->is_borrowed && step <= REACH ? 0 : history->stride, step);
    history->is_borrowed = access->reader != history->last.reader;
    history->steps = MIN(history->steps + (size > 1 ? 2 : 1), STEPS_TO_BE_SEQUENTIAL);
    history->crosses_files |= access->file_end != history->last.file_end;
    history->last = *access;
    return true;
}

static void issue(History *history, uint64_t most, RfsForecast *forecast)
{
    const RfsAccess *last = &history->last;
    uint64_t here = last->end - 1;
    uint64_t first = here + rfs_round_up(MAX(history->frontier, last->end) - here, history->stride);
    uint64_t window =
        MIN(most, MAX(2 * history->window, MAX(FIRST_WINDOW, 2 * (last->end - last->first))));
    uint64_t count = window;

    if (!history->crosses_files)
        count =
            MIN(count, rfs_divide_up(last->file_end - MIN(first, last->file_end), history->stride));
    if (!count)
        return;
    if (!history->window)
        history->issued = first;
    history->window = window;
    history->frontier = first + count * history->stride;
    forecast->first = first;
    forecast->count = count;
}

RfsForecast rfs_tracker_note(RfsTracker *tracker, const RfsAccess *access, uint64_t most)
{
    RFS_LOCK(&tracker->lock);
    History *history = history_for(tracker, access);

    history->heard_at = ++tracker->clock;
    bool has_advanced = follow(history, access);
    RfsForecast forecast = {
        .is_sequential = is_sequential(history),
        .was_foreseen = access->first >= history->issued && access->end <= history->frontier,
        .stride = history->stride,
    };
    if (has_advanced && forecast.is_sequential &&
        history->frontier < access->end + history->window * history->stride)
        issue(history, most, &forecast);
    return forecast;
}
