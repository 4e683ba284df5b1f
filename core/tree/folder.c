#include "tree/folder.h"

#include <limits.h>

#define COST ((int64_t)sizeof(RfsFolder) + 16)

RfsFolder *rfs_folder_new(RfsTree *tree, RfsView *view, const RfsFolder *model)
{
    RfsFolder *folder = g_new(RfsFolder, 1);

    *folder = (RfsFolder){
        .layout = model->layout,
        .tree = tree,
        .view = rfs_view_ref(view),
        .owner = rfs_cache_new_owner(rfs_view_cache(view)),
        .references = 1,
        .drops_short = model->drops_short,
        .encoding = model->encoding,
        .key = model->key,
        .batch_size = MAX(model->batch_size, 1),
        .class_id = model->class_id,
    };
    rfs_cache_charge(rfs_view_cache(view), COST);
    return folder;
}

RfsFolder *rfs_folder_ref(RfsFolder *folder)
{
    folder->references++;
    return folder;
}

void rfs_folder_unref(RfsFolder *folder)
{
    if (--folder->references > 0)
        return;
    rfs_cache_charge(rfs_view_cache(folder->view), -COST);
    rfs_view_unref(folder->view);
    g_free(folder);
}

bool rfs_folder_list(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    return folder->layout->list(folder, listing, error);
}

bool rfs_folder_find(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    *found = (RfsFound){.number = RFS_NO_ENTRY};
    if (strlen(name) > NAME_MAX)
        return rfs_fail(error, RFS_ERROR_PATH, "a name is limited to %d bytes", NAME_MAX);
    return folder->layout->find(folder, name, found, error);
}

uint64_t rfs_folder_file_cost(const RfsFolder *folder)
{
    uint64_t cost;

    if (!folder->layout->is_series ||
        !g_uint64_checked_mul(&cost, folder->batch_size,
                              rfs_collection_frame_size(folder->view->collection)))
        return 0;
    return cost;
}

bool rfs_folder_open(RfsFolder *folder, uint64_t number, RfsFile *file, GError **error)
{
    *file = (RfsFile){
        .tree = folder->tree,
        .encoding = folder->encoding,
        .view = folder->view,
        .key = folder->key,
        .owner = folder->owner,
        .entry = number,
    };
    return folder->layout->open(folder, number, file, error);
}
