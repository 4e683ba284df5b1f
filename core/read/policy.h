/* How far to read ahead of one reader. This is arithmetic on numbers and a clock, with no I/O and
 * no locks. */
#pragma once

#include "read/regions.h"
#include "read/stride.h"

/* A reader that has been silent for this long gets no more windows, and may lose its memory. */
#define RFS_PAUSED_AFTER (5 * G_TIME_SPAN_SECOND)

/* A run of reads that goes forward through a view. Threads that keep close together are one reader.
 */
typedef struct {
    RfsView *view;
    const RfsRegionRun *runs;
    size_t run_count;

    /* Positions. */
    uint64_t origin;   /* of its first read */
    RfsRange reading;  /* from its first read that is under way to the end of its furthest */
    RfsRange taken;    /* the furthest run that reads have got, or are getting from the shards */
    uint64_t fetched;  /* where its last window ends */
    uint64_t limit;    /* where the view ends, or the part of another reader begins */
    uint64_t file_end; /* no prefetch passes this; UINT64_MAX once it has read several files */
    RfsStride stride;
    bool is_stride_unknown; /* it reads batches, and may yet turn out to skip some */
    bool has_forerunner;    /* another reader's part ends at its origin */

    /* What it has read so far. */
    uint64_t record_count;
    double frame_size; /* this and the next two are means */
    double seek_cost;  /* of each record; see RfsCost */
    double run_size;   /* of the adjacent frames in one read */

    bool is_advised; /* the kernel holds its windows, so they take none of our memory */
    bool cannot_advise;
    bool is_waiting; /* for others to leave room for its sweep */
    int64_t heard_at;
    int64_t swept_at;   /* when it last got a sweep or a group */
    int64_t filling_at; /* when its fill last made progress; 0 if it has none under way */
} RfsReader;

/* Whether its reads have got past its windows. */
static inline bool rfs_reader_is_starved(const RfsReader *reader)
{
    return reader->reading.end > reader->fetched;
}

/* The positions that no window need fetch again. Neighbouring reads may share the records at the
 * edges of a run, so those are not among them. */
static inline RfsRange rfs_reader_needless(const RfsReader *reader)
{
    return (RfsRange){reader->taken.start + 1, MAX(reader->taken.end, 1) - 1};
}

/* The region that its next window would be in. */
RfsRegion rfs_reader_region(const RfsReader *reader);

/* The memory that one record is expected to take, given the `frame_size` of its region. */
uint64_t rfs_reader_record_size(const RfsReader *reader, uint64_t frame_size);

/* The memory that its windows take, from the start of `reading` on. */
uint64_t rfs_reader_held(const RfsReader *reader);

/* The position up to which `bytes` of memory would last, from there on. */
uint64_t rfs_reader_reach(const RfsReader *reader, uint64_t bytes);

typedef enum {
    RFS_WINDOW_NONE,
    RFS_WINDOW_PREFETCH, /* a short one, renewed long before the reader gets to its end */
    RFS_WINDOW_SWEEP,    /* as much as fits, because each costs a pass over the region's shards */
    RFS_WINDOW_GROUP,    /* the rest of a group */
} RfsWindowKind;

typedef struct {
    RfsWindowKind kind;
    RfsView *view;
    RfsRange positions;
    RfsStride stride;
    RfsRange skipped;    /* positions that a read has taken already, by overtaking an earlier one */
    uint64_t bytes;      /* that it is expected to take */
    uint64_t most_bytes; /* at which it is cut short, if its records turn out larger */
    bool starts_group;   /* if readers share out a group, this holds for only one of them */
} RfsWindow;

/* The same for all readers. */
typedef struct {
    uint64_t budget;      /* the memory that they share */
    uint64_t prefetch;    /* how many bytes to keep ahead of one; 0 leaves only groups */
    uint64_t group_queue; /* how many groups to keep ahead of one */
} RfsPolicy;

/* Whether seeking to each record of a full window would cost over half a pass. Its records then lie
 * so close together that many can share a read. */
bool rfs_policy_pays_to_sweep(const RfsPolicy *policy, const RfsReader *reader);

/* The reader's next window, if one is due and it may hold `share` bytes in all. With `is_early`, a
 * sweep is given before it is due, as when another reader's is about to pass the same shards. */
RfsWindow rfs_policy_window(const RfsPolicy *policy, const RfsReader *reader, uint64_t share,
                            bool is_early, int64_t now);
