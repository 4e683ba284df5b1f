/* Folders whose entries are numbered from 0 without gaps. */
#include "tree/layout/layouts.h"

#include "tree/file_names.h"
#include "view/arithmetic.h"
#include "view/grouping.h"

#include <inttypes.h>

static bool list_numbers(uint64_t count, const char *extension, bool are_folders,
                         const RfsListing *listing)
{
    g_autoptr(GString) name = g_string_new(NULL);

    for (uint64_t number = listing->from; number < count; number++) {
        rfs_put_decimal(g_string_truncate(name, 0), number, rfs_name_width(count));
        rfs_put_text(name, extension);
        if (!listing->emit(listing->data, number, name->str, are_folders))
            break;
    }
    return true;
}

static bool find_number(uint64_t count, const char *extension, const char *name, RfsFound *found,
                        GError **error)
{
    if (rfs_eat_digits(&name, &found->number) && found->number < count && !strcmp(name, extension))
        return true;
    if (!count)
        return rfs_fail(error, RFS_ERROR_PATH, "this folder is empty");
    return rfs_fail(error, RFS_ERROR_PATH, "expected a name from 0%s to %" PRIu64 "%s", extension,
                    count - 1, extension);
}

typedef struct {
    RfsFolder folder;
    RfsBatching batching;
} Batches;

static const RfsBatching *batching_of(const RfsFolder *folder)
{
    return &((const Batches *)folder)->batching;
}

static uint64_t batch_size(const RfsFolder *folder)
{
    return batching_of(folder)->size;
}

static bool count_batches(const RfsFolder *folder, uint64_t *count, GError **error)
{
    if (!rfs_view_count(folder->view, count, error))
        return false;
    *count = batching_of(folder)->drops_short ? *count / batch_size(folder)
                                              : rfs_divide_up(*count, batch_size(folder));
    return true;
}

static bool list_batches(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    uint64_t count;
    return count_batches(folder, &count, error) &&
           list_numbers(count, batching_of(folder)->extension, false, listing);
}

static bool find_batch(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    uint64_t count;
    return count_batches(folder, &count, error) &&
           find_number(count, batching_of(folder)->extension, name, found, error);
}

static bool open_batch(RfsFolder *folder, uint64_t number, RfsFile *file, GError **error)
{
    file->encoding = batching_of(folder)->encoding;
    file->first = number * batch_size(folder);
    file->end = file->first + MIN(batch_size(folder), folder->view->count - file->first);
    return true;
}

static uint64_t batch_cost(const RfsFolder *folder)
{
    uint64_t cost;
    return g_uint64_checked_mul(&cost, batch_size(folder),
                                rfs_collection_frame_size(folder->view->collection))
               ? cost
               : UINT64_MAX;
}

static uint64_t batch_count(const RfsFolder *folder)
{
    uint64_t count;
    return count_batches(folder, &count, NULL) ? count : 0;
}

RfsFolder *rfs_batches_folder_new(RfsTree *tree, RfsView *view, RfsBatching batching)
{
    static const RfsLayout layout = {list_batches, find_batch, open_batch, batch_cost, batch_count};
    g_autoptr(RfsView) batched = rfs_view_new_batched(view, batching.size);
    Batches *batches = rfs_folder_new(tree, batched, &layout, sizeof *batches);

    batches->batching = batching;
    return &batches->folder;
}

static bool list_groups(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    uint64_t count;
    return rfs_group_count(folder->view, &count, error) && list_numbers(count, "", true, listing);
}

static bool find_group(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    uint64_t count;
    RfsRange range;

    if (!rfs_group_count(folder->view, &count, error) ||
        !find_number(count, "", name, found, error) ||
        !rfs_group_describe(folder->view, found->number, &range, NULL, error))
        return false;

    g_autoptr(RfsView) group =
        rfs_view_new_slice(folder->view, range.start, 1, range.end - range.start);
    group->reads_on = true;
    found->folder = rfs_view_folder_new(folder->tree, group);
    return true;
}

RfsFolder *rfs_groups_folder_new(RfsTree *tree, RfsView *view)
{
    static const RfsLayout layout = {list_groups, find_group};
    return rfs_folder_new(tree, view, &layout, sizeof(RfsFolder));
}
