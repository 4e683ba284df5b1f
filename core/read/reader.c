#include "read/reader.h"

#include "read/groups.h"
#include "read/prefetch.h"

struct RfsReader {
    RfsTracker *tracker;
    RfsWorkers *workers;
    RfsGroupLoader *groups;
};

RfsReader *rfs_reader_new(RfsContext *context)
{
    RfsReader *reader = g_new(RfsReader, 1);

    reader->tracker = rfs_tracker_new();
    reader->workers = rfs_workers_new(context);
    reader->groups = rfs_group_loader_new(context, reader->workers);
    return reader;
}

void rfs_reader_free(RfsReader *reader)
{
    rfs_workers_free(reader->workers);
    rfs_group_loader_free(reader->groups);
    rfs_tracker_free(reader->tracker);
    g_free(reader);
}

bool rfs_reader_read(RfsReader *reader, RfsView *view, uint64_t client, uint64_t file_end,
                     RfsSlice *slices, size_t count, GError **error)
{
    if (!count)
        return true;

    RfsAccess access = {view->owner, client, slices->position, slices[count - 1].position + 1,
                        file_end};
    uint64_t limit = rfs_prefetch_limit(view);
    RfsAhead ahead = client ? rfs_tracker_note(reader->tracker, &access, limit) : (RfsAhead){0};
    bool is_loaded = false;

    if (view->grouping) {
        bool is_pass = ahead.is_orderly || access.first == 0 || access.end - access.first > 1;
        /* The slices can reach into the next group. */
        if (!rfs_group_loader_reach(reader->groups, view, access.first, is_pass, &is_loaded,
                                    error) ||
            (access.end - access.first > 1 &&
             !rfs_group_loader_reach(reader->groups, view, access.end - 1, true, &is_loaded,
                                     error)))
            return false;
    }
    if (limit && !is_loaded) {
        rfs_prefetch_start(reader->workers, view, &ahead);
        count = rfs_prefetch_serve(view, slices, count, ahead.was_foreseen);
    }
    return rfs_read_slices(slices, count, error);
}
