/* The policy and the budget, on made-up readers and a made-up clock. */
#include "support/unit.h"

#include "read/budget.h"
#include "read/chunk.h"

#define NOW (1000 * G_TIME_SPAN_SECOND)
#define RECORD RFS_KIB /* with its overhead */
#define COUNT (1 << 20)
#define FITTING (96 << 10) /* records in the budget */

static const RfsPolicy policy = {FITTING * RECORD, 8 * RFS_MIB, 1};
static const RfsRegionRun whole[] = {{0, (COUNT * RECORD)}, {COUNT}};

/* It has read up to `position`, which it is reading now, and has nothing fetched. */
static RfsReader reader_at(uint64_t position, uint64_t seek_cost)
{
    return (RfsReader){.runs = whole,
                       .run_count = 1,
                       .reading = {position, position + 1},
                       .fetched = position,
                       .limit = COUNT,
                       .file_end = UINT64_MAX,
                       .stride = RFS_EVERY_POSITION,
                       .record_count = position + 1,
                       .frame_size = RECORD - RFS_RECORD_OVERHEAD,
                       .seek_cost = (double)seek_cost,
                       .heard_at = NOW};
}

static RfsWindow next_of(const RfsReader *reader)
{
    return rfs_policy_window(&policy, reader, policy.budget, false, NOW);
}

static void assert_window(RfsWindow window, RfsWindowKind kind, uint64_t start, uint64_t end)
{
    assert_int_equal(window.kind, kind);
    assert_int_equal(window.positions.start, start);
    assert_int_equal(window.positions.end, end);
}

static void a_prefetch_grows_with_its_reader_and_is_renewed_at_half(void **state)
{
    RfsReader reader = reader_at(0, 0);

    assert_int_equal(next_of(&reader).kind, RFS_WINDOW_NONE);
    reader = reader_at(100, 0);
    assert_window(next_of(&reader), RFS_WINDOW_PREFETCH, 100, 301);
    reader.file_end = 200;
    assert_window(next_of(&reader), RFS_WINDOW_PREFETCH, 100, 200);

    reader = reader_at(50000, 0);
    reader.fetched = 50000 + 4097;
    assert_int_equal(next_of(&reader).kind, RFS_WINDOW_NONE);
    reader.fetched--;
    assert_window(next_of(&reader), RFS_WINDOW_PREFETCH, 54096, 58192);
    assert_int_equal(
        rfs_policy_window(&policy, &reader, policy.budget, false, NOW + RFS_PAUSED_AFTER + 1).kind,
        RFS_WINDOW_NONE);
}

static void costly_seeks_get_a_sweep_once_they_add_up_to_an_eighth_of_a_pass(void **state)
{
    RfsReader glance = reader_at(126, RFS_MIB), pass = reader_at(127, RFS_MIB);
    RfsReader cheap = reader_at(COUNT / 2, 5 * RFS_KIB), dear = reader_at(COUNT / 2, 6 * RFS_KIB);

    assert_int_equal(next_of(&glance).kind, RFS_WINDOW_PREFETCH);
    assert_window(next_of(&pass), RFS_WINDOW_SWEEP, 127, 127 + FITTING);
    assert_int_equal(next_of(&cheap).kind, RFS_WINDOW_PREFETCH);
    assert_int_equal(next_of(&dear).kind, RFS_WINDOW_SWEEP);

    pass.fetched += FITTING / 2;
    assert_int_equal(next_of(&pass).kind, RFS_WINDOW_NONE);
    assert_window(rfs_policy_window(&policy, &pass, policy.budget, true, NOW), RFS_WINDOW_SWEEP,
                  pass.fetched, 127 + FITTING);
}

static void a_group_that_fits_is_never_fetched_in_parts(void **state)
{
    const uint64_t size = FITTING / 4 * 3, frame = RECORD - RFS_RECORD_OVERHEAD;
    const RfsRegionRun groups[] = {{0, size * frame, 1, frame},
                                   {size, size * frame, 2, frame, 1},
                                   {2 * size, frame, 3, frame, 2},
                                   {2 * size + 1}};
    RfsReader reader = reader_at(0, RFS_MIB);

    reader.runs = groups;
    reader.run_count = 3;
    reader.limit = groups[3].start;
    assert_window(next_of(&reader), RFS_WINDOW_GROUP, 0, size);

    reader.fetched = size;
    reader.reading = (RfsRange){FITTING / 2 - 1, FITTING / 2};
    assert_int_equal(rfs_policy_window(&policy, &reader, policy.budget, true, NOW).kind, 0);
    reader.reading = (RfsRange){size - 1, size};
    assert_window(next_of(&reader), RFS_WINDOW_GROUP, size, 2 * size);
    assert_true(next_of(&reader).starts_group);

    reader.fetched = size - 1; /* as after an eviction */
    assert_window(next_of(&reader), RFS_WINDOW_GROUP, size - 1, size);
    assert_false(next_of(&reader).starts_group);

    reader.fetched = 2 * size; /* and now the queue is full */
    assert_int_equal(next_of(&reader).kind, RFS_WINDOW_NONE);
}

static void the_last_reads_of_a_group_do_not_cut_the_next_one_short(void **state)
{
    const uint64_t size = FITTING - 1, frame = RECORD - RFS_RECORD_OVERHEAD;
    const RfsRegionRun groups[] = {
        {0, size * frame, 1, frame}, {size, size * frame, 2, frame, 1}, {2 * size}};
    RfsReader reader = reader_at(size, RFS_MIB);

    reader.runs = groups;
    reader.run_count = 2;
    reader.limit = 2 * size;
    reader.reading.start -= FITTING / 10;
    assert_window(next_of(&reader), RFS_WINDOW_GROUP, size, 2 * size);
    assert_true(next_of(&reader).most_bytes >= size * RECORD);

    reader.reading.start = size - FITTING / 2;
    assert_int_equal(next_of(&reader).kind, RFS_WINDOW_SWEEP);
}

static void a_group_that_two_readers_share_out_counts_once(void **state)
{
    const RfsRegionRun group[] = {{0, 1000 * RECORD, 1, RECORD}, {1000}};
    RfsReader reader = reader_at(500, RFS_MIB);

    reader.runs = group;
    reader.origin = 500;
    reader.limit = 1000;
    assert_true(next_of(&reader).starts_group);
    reader.has_forerunner = true;
    assert_window(next_of(&reader), RFS_WINDOW_GROUP, 500, 1000);
    assert_false(next_of(&reader).starts_group);
}

static void a_run_of_like_groups_is_fetched_one_by_one(void **state)
{
    const uint64_t size = FITTING / 4, frame = RECORD - RFS_RECORD_OVERHEAD, end = 1ULL << 36;
    const RfsRegionRun runs[] = {{0, size * frame, 0, frame, 0, size},
                                 {2 * size - 5, size * frame, 2, frame, 2, size},
                                 {end}};
    RfsReader reader = reader_at(size - 1, RFS_MIB);

    reader.runs = runs;
    reader.run_count = 2;
    reader.limit = end;
    reader.fetched = size;
    assert_window(next_of(&reader), RFS_WINDOW_GROUP, size, 2 * size - 5);
    reader.fetched = 2 * size - 5; /* and now the queue is full */
    assert_int_equal(next_of(&reader).kind, RFS_WINDOW_NONE);

    reader.fetched = 1000000 * size - 5;
    reader.reading = (RfsRange){reader.fetched - 1, reader.fetched};
    assert_window(next_of(&reader), RFS_WINDOW_GROUP, reader.fetched, reader.fetched + size);
}

static void modest_readers_get_what_they_want_and_the_others_share_the_rest(void **state)
{
    RfsReader modest = reader_at(50000, 0), a = reader_at(999, RFS_MIB), b = a;
    RfsBudget budget = {&policy, (RfsReader *[]){&a, &modest, &b}, 3, NOW};

    assert_int_equal(rfs_budget_share(&budget), (policy.budget - policy.prefetch) / 2);
    b.fetched += FITTING / 4;
    assert_int_equal(rfs_budget_free(&budget), policy.budget / 4 * 3);
    assert_int_equal(rfs_budget_allowance(&budget, &b, 7, true), 7);
    assert_true(rfs_budget_allowance(&budget, &b, 7, false) == UINT64_MAX);

    b.heard_at = NOW - G_TIME_SPAN_SECOND;
    assert_false(rfs_budget_is_paused(&budget, &b));
    budget.last_sweep_at = b.heard_at + 1;
    assert_int_equal(rfs_budget_share(&budget), policy.budget - policy.prefetch);
    assert_int_equal(rfs_budget_allowance(&budget, &b, 7, false), 0);
}

static void a_sweep_waits_for_others_only_while_they_make_progress(void **state)
{
    RfsReader starved = reader_at(999, RFS_MIB), other = starved;
    RfsBudget budget = {&policy, (RfsReader *[]){&starved, &other}, 2, NOW};
    RfsWindow sweep = next_of(&starved);

    assert_false(rfs_budget_should_wait(&budget, &starved, &sweep));
    other.fetched += FITTING / 2;
    assert_true(rfs_budget_should_wait(&budget, &starved, &sweep));
    RfsReader glance = starved;
    glance.runs = (RfsRegionRun[]){{.source_bytes = 10000}, {.start = starved.limit}};
    assert_false(rfs_budget_should_wait(&budget, &glance, &sweep));
    budget.now += G_TIME_SPAN_SECOND / 2;
    assert_false(rfs_budget_should_wait(&budget, &starved, &sweep));
    other.filling_at = NOW;
    assert_true(rfs_budget_should_wait(&budget, &starved, &sweep));
    budget.now = NOW + RFS_STALLED_AFTER;
    assert_false(rfs_budget_should_wait(&budget, &starved, &sweep));
}

RUN_TESTS(cmocka_unit_test(a_prefetch_grows_with_its_reader_and_is_renewed_at_half),
          cmocka_unit_test(costly_seeks_get_a_sweep_once_they_add_up_to_an_eighth_of_a_pass),
          cmocka_unit_test(a_group_that_fits_is_never_fetched_in_parts),
          cmocka_unit_test(the_last_reads_of_a_group_do_not_cut_the_next_one_short),
          cmocka_unit_test(a_group_that_two_readers_share_out_counts_once),
          cmocka_unit_test(a_run_of_like_groups_is_fetched_one_by_one),
          cmocka_unit_test(modest_readers_get_what_they_want_and_the_others_share_the_rest),
          cmocka_unit_test(a_sweep_waits_for_others_only_while_they_make_progress))
