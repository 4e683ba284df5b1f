#include "read/budget.h"

#include "base/cancel.h"

/* A reader that has been silent for this long is not worth waiting for. */
#define BUSY_FOR (100 * G_TIME_SPAN_MILLISECOND)

/* A pass over fewer bytes takes less time than a wait to share it. */
#define CHEAP_PASS (256 * RFS_KIB)

#define SHORTEST_PAUSE (300 * G_TIME_SPAN_MILLISECOND)

bool rfs_budget_is_paused(const RfsBudget *budget, const RfsReader *reader)
{
    int64_t silence = budget->now - reader->heard_at;

    return silence > RFS_PAUSED_AFTER ||
           (silence > SHORTEST_PAUSE && reader->heard_at < budget->last_sweep_at);
}

static uint64_t demand_of(const RfsBudget *budget, const RfsReader *reader)
{
    const RfsPolicy *policy = budget->policy;

    if (rfs_budget_is_paused(budget, reader) || reader->is_advised)
        return 0;
    return rfs_reader_held(reader) +
           rfs_policy_window(policy, reader, policy->budget, true, budget->now).bytes;
}

static int compare_sizes(const void *a, const void *b)
{
    return rfs_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t rfs_budget_share(const RfsBudget *budget)
{
    g_autofree uint64_t *demands = g_new(uint64_t, budget->count);
    uint64_t left = budget->policy->budget;
    size_t met = 0;

    for (size_t i = 0; i < budget->count; i++)
        demands[i] = demand_of(budget, budget->readers[i]);
    qsort(demands, budget->count, sizeof *demands, compare_sizes);
    for (; met + 1 < budget->count && demands[met] <= left / (budget->count - met); met++)
        left -= demands[met];
    return left / (budget->count - met);
}

uint64_t rfs_budget_free(const RfsBudget *budget)
{
    uint64_t left = budget->policy->budget;

    for (size_t i = 0; i < budget->count; i++)
        left -= MIN(left, rfs_reader_held(budget->readers[i]));
    return left;
}

uint64_t rfs_budget_allowance(const RfsBudget *budget, const RfsReader *reader, uint64_t share,
                              bool is_for_sweep)
{
    if (reader->filling_at) /* its chunks cannot be evicted yet */
        return UINT64_MAX;
    return rfs_budget_is_paused(budget, reader) ? 0 : is_for_sweep ? share : UINT64_MAX;
}

static bool is_busy(const RfsBudget *budget, const RfsReader *reader)
{
    if (reader->filling_at)
        return budget->now - reader->filling_at < RFS_STALLED_AFTER;
    return !reader->is_waiting && budget->now - reader->heard_at < BUSY_FOR;
}

bool rfs_budget_should_wait(const RfsBudget *budget, const RfsReader *reader,
                            const RfsWindow *sweep)
{
    uint64_t held_by_busy = 0;

    if (rfs_reader_region(reader).source_bytes < CHEAP_PASS)
        return false;
    for (size_t i = 0; i < budget->count; i++) {
        const RfsReader *other = budget->readers[i];
        bool is_peer = rfs_reader_region(other).shards == rfs_reader_region(reader).shards;

        if (other == reader || !is_busy(budget, other) || other->fetched <= other->reading.end)
            continue;
        if (is_peer)
            return true;
        held_by_busy += rfs_reader_held(other);
    }
    return held_by_busy > budget->policy->budget / 4 &&
           rfs_budget_free(budget) < sweep->bytes / 4 * 3;
}
