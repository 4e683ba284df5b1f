#include "saved/loser_tree.h"

/* A *player* is a code above the number of a run. A pair's code is relative to some pair that is no
 * greater. It is how early the two first differ, and then the pair's digit there. So of two pairs
 * that are coded against the same one, that with the lower code is the lesser. */
#define ENDED UINT64_MAX
#define EARLIEST (RFS_MAX_SORT_KEY / RFS_DIGIT_BYTES + 1)

G_STATIC_ASSERT(EARLIEST + 1 < 1U << (64 - RFS_DIGIT_BITS - RFS_RUN_BITS));

struct RfsLoserTree {
    size_t run_count;
    RfsPair *pairs;

    /* Node 0 has the winner. The children of node N are 2N and 2N + 1, and the runs are the leaves
     * from `run_count` on. */
    uint64_t nodes[];
};

static size_t run_of(uint64_t player)
{
    return player % RFS_MAX_MERGED_RUNS;
}

static uint64_t player_at(const RfsLoserTree *tree, size_t run, size_t at)
{
    uint64_t earliness = at == RFS_AT_VALUE ? 0 : EARLIEST - at / RFS_DIGIT_BYTES;
    uint64_t code = earliness << RFS_DIGIT_BITS | rfs_pair_digit(tree->pairs[run], at);

    return code << RFS_RUN_BITS | run;
}

/* Where the first digit is that differs, or else RFS_AT_VALUE. */
static size_t first_difference(RfsPair a, RfsPair b)
{
    size_t at = 0;

    for (uint64_t digit; at != RFS_AT_VALUE; at = rfs_after_digit(digit, at))
        if ((digit = rfs_pair_digit(a, at)) != rfs_pair_digit(b, at))
            break;
    return at;
}

/* For equal codes. The loser is coded afresh, against the winner. */
static uint64_t break_tie(RfsLoserTree *tree, size_t node, uint64_t a, uint64_t b)
{
    size_t at = first_difference(tree->pairs[run_of(a)], tree->pairs[run_of(b)]);
    uint64_t new_a = player_at(tree, run_of(a), at), new_b = player_at(tree, run_of(b), at);

    tree->nodes[node] = MAX(new_a, new_b);
    return new_a < new_b ? a : b;
}

/* Leaves the loser in the node, and returns the winner. */
static inline uint64_t play(RfsLoserTree *tree, size_t node, uint64_t a, uint64_t b)
{
    if (G_UNLIKELY((a ^ b) < RFS_MAX_MERGED_RUNS && a != ENDED))
        return break_tie(tree, node, a, b);
    tree->nodes[node] = MAX(a, b);
    return MIN(a, b);
}

static uint64_t play_below(RfsLoserTree *tree, size_t node)
{
    if (node >= tree->run_count)
        return player_at(tree, node - tree->run_count, 0);
    return play(tree, node, play_below(tree, 2 * node), play_below(tree, 2 * node + 1));
}

RfsLoserTree *rfs_loser_tree_new(const RfsPair *firsts, size_t run_count)
{
    RfsLoserTree *tree = g_malloc(sizeof *tree + (run_count + 1) * sizeof *tree->nodes);

    g_assert(run_count <= RFS_MAX_MERGED_RUNS);
    *tree = (RfsLoserTree){run_count, g_new(RfsPair, run_count)};
    for (size_t run = 0; run < run_count; run++)
        tree->pairs[run] = firsts[run];
    tree->nodes[0] = run_count ? play_below(tree, 1) : ENDED;
    return tree;
}

void rfs_loser_tree_free(RfsLoserTree *tree)
{
    g_free(tree->pairs);
    g_free(tree);
}

bool rfs_loser_tree_least(const RfsLoserTree *tree, RfsPair *pair, size_t *run)
{
    if (tree->nodes[0] == ENDED)
        return false;
    *run = run_of(tree->nodes[0]);
    *pair = tree->pairs[*run];
    return true;
}

/* All the losers on the winner's way are coded against it, so the next of its run is too. */
void rfs_loser_tree_replace(RfsLoserTree *tree, const RfsPair *next)
{
    size_t run = run_of(tree->nodes[0]);
    uint64_t winner = ENDED;

    if (next) {
        size_t at = first_difference(*next, tree->pairs[run]);
        tree->pairs[run] = *next;
        winner = player_at(tree, run, at);
    }
    for (size_t node = (tree->run_count + run) / 2; node; node /= 2)
        winner = play(tree, node, winner, tree->nodes[node]);
    tree->nodes[0] = winner;
}
