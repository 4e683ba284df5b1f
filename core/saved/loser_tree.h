/* Finds the least of the next pairs of many sorted runs, over and over.
 *
 * It is a tree of losers with offset-value coding. Each node keeps the run that lost its match
 * there, and a code for where and how that run's pair first differs from the winner's. So most
 * matches compare two integers, however long a prefix the keys share. */
#pragma once

#include "saved/pairs.h"

#define RFS_RUN_BITS 22
#define RFS_MAX_MERGED_RUNS (1U << RFS_RUN_BITS)

typedef struct RfsLoserTree RfsLoserTree;

/* `firsts` has a pair for each run. Each key is borrowed until its pair has been replaced. */
RfsLoserTree *rfs_loser_tree_new(const RfsPair *firsts, size_t run_count);
void rfs_loser_tree_free(RfsLoserTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsLoserTree, rfs_loser_tree_free)

/* Gives the least pair and its run. Returns false once all runs have ended. */
bool rfs_loser_tree_least(const RfsLoserTree *tree, RfsPair *pair, size_t *run);

/* Replaces the least pair by the next of its run, or by NULL at the run's end. */
void rfs_loser_tree_replace(RfsLoserTree *tree, const RfsPair *next);
