/* Follows readers through views. A read belongs to the reader that is near its position, whichever
 * thread makes it. A read that jumps ahead into a reader's windows starts a new reader, which takes
 * over those windows from there on. So threads that share out one file also share out its memory.
 * Not thread-safe. */
#pragma once

#include "read/fill.h"

/* Which batches of a view have been read. All readers of the view have the same. */
typedef struct {
    uint64_t first, last; /* by number */
    uint64_t step;        /* the greatest common divisor of their distances */
    unsigned count;
} RfsPace;

/* What the scheduler keeps for a reader. */
typedef struct {
    RfsReader reader;
    RfsBlock *regions;
    RfsFill *fill;     /* its latest, until that is over */
    GQueue reads;      /* those under way */
    uint64_t released; /* the chunks before this position have no claim on the memory */
    RfsPace pace;
} RfsFollowed;

/* One read. The first group of fields is as in RfsReader. */
typedef struct {
    RfsView *view;
    uint64_t limit, file_end;
    double frame_size, seek_cost, run_size;

    uint64_t client;       /* as in RfsReadContext */
    RfsRange positions;    /* that are not served yet */
    RfsFollowed *followed; /* or NULL; it is not forgotten while the read is under way */
    GList link;
} RfsRead;

/* All views that go through one group view share its chunks. So this changes the positions of the
 * slices to that view's. After a repeat they may then start over. */
RFS_MUST_USE bool rfs_map_to_grouping(RfsView *view, RfsSlice *slices, size_t count,
                                      GError **error);

/* The slices have been through rfs_map_to_grouping(), and are in order of position. */
RFS_MUST_USE bool rfs_read_describe(RfsRead *read, RfsView *view, uint64_t file_end,
                                    const RfsSlice *slices, size_t count, GError **error);

/* An array of RfsFollowed. */
GPtrArray *rfs_readers_new(void);

/* Joins a read to its reader. Returns false if it has none. */
bool rfs_readers_follow(GPtrArray *readers, RfsRead *read);

/* Whether its client is still in the middle of a read far back in the same view. Then nobody waits
 * for this one yet: the kernel makes it because the client has said what it will need. */
bool rfs_read_is_advance_notice(const RfsRead *read, const GPtrArray *readers);

/* The reader whose windows would get to this read, or NULL. */
const RfsReader *rfs_readers_forerunner(const GPtrArray *readers, const RfsRead *read);

/* Joins it to a new reader, which is taken to have read `earlier` records before. */
void rfs_readers_add(GPtrArray *readers, RfsRead *read, RfsBlock *regions, uint64_t stride,
                     uint64_t earlier, int64_t now);

/* Says that a joined read needs no window for its positions before `end`. */
void rfs_read_take(const RfsRead *read, uint64_t end);

/* Says that a joined read is served up to `position`. At its end, that parts it from its reader. */
void rfs_read_advance(RfsRead *read, uint64_t position, int64_t now);

/* Gives up the far end of a reader's windows, so that it holds at most `bytes`. Returns how much
 * that frees. */
uint64_t rfs_reader_trim(RfsReader *reader, uint64_t bytes);

/* Forgets the readers that have left, and the fills that are over. */
void rfs_readers_refresh(GPtrArray *readers, int64_t now);
