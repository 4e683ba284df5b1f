#include "view/parallel_pass.h"

#include "base/cancel.h"
#include "saved/sorter.h"

#define RANGES_PER_THREAD 8
#define LONGEST_RANGE 65536

typedef struct {
    RfsRangeTask task;
    void *data;
    uint64_t range_size;
    RfsProgress *progress;
} Pass;

static bool run_range(void *data, size_t index, GError **error)
{
    const Pass *pass = data;
    uint64_t start = index * pass->range_size;
    RfsRange range = {start, MIN(start + pass->range_size, pass->progress->total)};

    if ((index && !rfs_keep_going(error)) || !pass->task(pass->data, range, error))
        return false;
    rfs_progress_advance(pass->progress, range.end - range.start);
    return true;
}

bool rfs_parallel_pass(const RfsContext *context, const char *activity, uint64_t count,
                       RfsRangeTask task, void *data, GError **error)
{
    unsigned threads = rfs_sorter_threads(context);
    uint64_t size = CLAMP(count / threads / RANGES_PER_THREAD, 1, LONGEST_RANGE);
    g_auto(RfsProgress) progress = {context, activity, count};
    Pass pass = {task, data, rfs_round_up(size, RFS_RANGE_ALIGNMENT), &progress};

    return rfs_parallel_for(context->threads, rfs_divide_up(count, pass.range_size), threads,
                            run_range, &pass, error);
}
