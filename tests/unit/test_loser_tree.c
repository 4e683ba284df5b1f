/* Merging runs, against a plain sort. */
#include "support/unit.h"

#include "base/numbers.h"
#include "saved/loser_tree.h"

#define PAIR_COUNT 600

static int compare_pairs(const void *a, const void *b)
{
    const RfsPair *x = a, *y = b;
    int order = rfs_bytes_compare(x->key, y->key);

    return order ? order : rfs_compare(x->value, y->value);
}

/* Keys share a prefix, end anywhere, and have few different bytes. So ties of all kinds abound. */
static RfsPair random_pair(GRand *random, uint8_t *key, int shared)
{
    static const uint8_t bytes[] = {0, 0, 1, 255};
    static const uint32_t values[] = {0, 1, UINT32_MAX};
    int size = g_rand_int_range(random, MAX(shared - 2, 0), MIN(shared + 10, RFS_MAX_SORT_KEY) + 1);

    for (int i = 0; i < size; i++)
        key[i] = i < shared ? 255 : bytes[g_rand_int_range(random, 0, G_N_ELEMENTS(bytes))];
    return (RfsPair){rfs_bytes(key, (size_t)size),
                     values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))]};
}

/* Run N has every `run_count`th pair from the Nth on. */
static void check_merge(GRand *random, size_t run_count, int shared)
{
    static uint8_t keys[PAIR_COUNT][RFS_MAX_SORT_KEY];
    static RfsPair runs[PAIR_COUNT][PAIR_COUNT];
    RfsPair sorted[PAIR_COUNT], firsts[PAIR_COUNT], pair;
    size_t sizes[PAIR_COUNT] = {0}, taken[PAIR_COUNT] = {0}, run;

    for (size_t i = 0; i < PAIR_COUNT; i++)
        sorted[i] = runs[i % run_count][sizes[i % run_count]++] =
            random_pair(random, keys[i], shared);
    qsort(sorted, PAIR_COUNT, sizeof pair, compare_pairs);
    for (run = 0; run < run_count; run++) {
        qsort(runs[run], sizes[run], sizeof pair, compare_pairs);
        firsts[run] = runs[run][0];
    }

    g_autoptr(RfsLoserTree) tree = rfs_loser_tree_new(firsts, run_count);
    for (size_t i = 0; i < PAIR_COUNT; i++) {
        assert_true(rfs_loser_tree_least(tree, &pair, &run));
        assert_int_equal(compare_pairs(&pair, &sorted[i]), 0);
        rfs_loser_tree_replace(tree, ++taken[run] < sizes[run] ? &runs[run][taken[run]] : NULL);
    }
    assert_false(rfs_loser_tree_least(tree, &pair, &run));
}

static void any_number_of_runs_merge_as_they_would_sort(void **state)
{
    static const size_t run_counts[] = {1, 2, 3, 7, 8, 33, PAIR_COUNT};
    static const int shared_sizes[] = {0, 3, 4, 9, 246, RFS_MAX_SORT_KEY};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (size_t i = 0; i < G_N_ELEMENTS(run_counts); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(shared_sizes); j++)
            check_merge(random, run_counts[i], shared_sizes[j]);
}

static void no_runs_give_no_pair(void **state)
{
    g_autoptr(RfsLoserTree) tree = rfs_loser_tree_new(NULL, 0);

    assert_false(rfs_loser_tree_least(tree, &(RfsPair){0}, &(size_t){0}));
}

RUN_TESTS(cmocka_unit_test(any_number_of_runs_merge_as_they_would_sort),
          cmocka_unit_test(no_runs_give_no_pair))
