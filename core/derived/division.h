/* One feature of one episode, divided into its steps. */
#pragma once

#include "derived/cutter.h"

#define RFS_ANY_STEPS UINT64_MAX

typedef struct {
    const RfsTrack *track;
    const RfsExample *example;
    const RfsFeature *feature; /* NULL if the episode lacks it */
    uint64_t step_count;       /* RFS_ANY_STEPS if it goes by the other features */

    uint64_t width;   /* the values, or the bytes of `elements`, in a step or a ragged row */
    uint32_t *bounds; /* for a ragged one, the first row of each step, and then the end */
    RfsValues values; /* from step `at` on */
    uint64_t at;

    /* For a tensor in one value. */
    RfsForm form;
    RfsBytes elements;
    RfsBlock *unpacked;
} RfsDivided;

/* Counts the steps. Fails with RFS_ERROR_DAMAGE if the feature does not divide. Clear it anyway. */
RFS_MUST_USE bool rfs_divided_init(RfsDivided *divided, const RfsTrack *track,
                                   const RfsEpisode *episode, GError **error);
void rfs_divided_clear(RfsDivided *divided);

/* Tells it the episode's number of steps, which is not 0. */
RFS_MUST_USE bool rfs_divided_settle(RfsDivided *divided, uint64_t step_count, GError **error);

/* Some steps, of which the last comes `padding` more times. */
typedef struct {
    uint64_t start, end, padding;
    bool is_window;
} RfsStepRange;

/* Puts its entry. The ranges of successive calls must not start earlier. */
void rfs_divided_put(RfsDivided *divided, RfsStepRange range, RfsMessageWriter *message);
