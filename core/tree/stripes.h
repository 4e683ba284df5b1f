/* Stripes of files, and the streams of reads that they are rendered for. This is private to
 * render_ahead.c. */
#pragma once

#include "tree/render_ahead.h"

#define RFS_MAX_STRIPES_AHEAD 64

typedef struct RfsOutputStream RfsOutputStream;

/* Renders the stripe that lies `distance` stripes after stripe `index` of `file`. */
typedef struct {
    RfsJob job;
    RfsOutputStream *stream; /* NULL while it has no job */
    RfsFile file;
    uint64_t index, distance;
    uint64_t sequence; /* see RfsOutputStream */
    uint64_t client;
    bool may_leave_file, is_for_user_memory;
    RfsCacheKey key; /* of the stripe, once it is rendered */
} RfsStripeTask;

/* Reads that follow each other. */
struct RfsOutputStream {
    const RfsContext *context;
    RfsFolder *folder;     /* a reference, or NULL */
    uint64_t owner, entry; /* of the file that it is in; the owner is 0 while it is unused */
    uint64_t end;          /* of its furthest read there */
    uint64_t bytes;        /* read in all */
    bool crosses_files;
    uint64_t ahead;        /* how many stripes after that of `end` have tasks */
    uint64_t first_stripe; /* that has had a task, in this file */

    _Atomic uint64_t sequence; /* counts the stripes that it has entered */
    _Atomic unsigned reads;    /* under way */
    _Atomic int64_t heard_at;
    RfsCancel cancel;

    RfsStripeTask tasks[RFS_MAX_STRIPES_AHEAD + 1];
    size_t first_task, next_task; /* the ends of that ring, before wrapping */
};

uint64_t rfs_stripe_size(const RfsContext *context);

/* rfs_file_output() for a range within the file. Stripes from `first_stripe` on are rendered if
 * they are missing. Earlier ones are used only if they are there, since part of them has been read.
 */
RFS_MUST_USE bool rfs_output_fill(RfsOutput *output, const RfsFile *file, uint64_t client,
                                  RfsRange range, uint64_t first_stripe, GError **error);

/* Adds one part to `output`, without stripes. */
RFS_MUST_USE bool rfs_output_add(RfsOutput *output, const RfsFile *file, uint64_t client,
                                 RfsRange range, GError **error);

/* The RfsTask of an RfsStripeTask. */
bool rfs_stripe_task_run(void *data, size_t index, GError **error);

/* Lets the cache evict the task's stripe, if nobody has read it. */
void rfs_stripe_task_release(const RfsStripeTask *task, RfsCache *cache);
