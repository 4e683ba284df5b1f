#include "view/tabled.h"

#include "view/bitmap.h"
#include "view/buckets.h"

static RfsBlock *build_table(void *tabled, GError **error)
{
    return ((const RfsTabled *)tabled)->build(tabled, error);
}

static const RfsBlockKind bitmaps = {build_table, .is_costly = true};
static const RfsBlockKind orders = {build_table, .is_costly = true, .clear = rfs_buckets_clear};

static RfsTabled *fill_in(RfsTabled *tabled, RfsTableBuilder build, RfsKey *key)
{
    tabled->build = build;
    tabled->key = key;
    return tabled;
}

static bool count_filter(RfsView *view, uint64_t *count, GError **error)
{
    g_autoptr(RfsBlock) bitmap = rfs_view_table(view, &bitmaps, error);

    if (bitmap)
        *count = rfs_bitmap_count(bitmap);
    return bitmap;
}

static bool map_filter(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    g_autoptr(RfsBlock) bitmap = rfs_view_table(view, &bitmaps, error);

    if (!bitmap)
        return false;
    if (rfs_bitmap_count(bitmap) != view->count)
        return rfs_fail(error, RFS_ERROR_IO, "a shard has changed since this filter was applied");
    rfs_bitmap_select(bitmap, positions, count);
    return true;
}

void *rfs_view_new_filter(RfsView *parent, RfsTableBuilder build, RfsKey *key, size_t size)
{
    static const RfsViewType type = {map_filter, count_filter, .keeps_order = true};
    return fill_in(rfs_view_derive(parent, &type, size, RFS_UNCOUNTED), build, key);
}

RfsBlock *rfs_tabled_buckets(RfsView *view, GError **error)
{
    return rfs_view_table(view, &orders, error);
}

bool rfs_tabled_map_buckets(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    g_autoptr(RfsBlock) table = rfs_tabled_buckets(view, error);

    return table && rfs_buckets_map(table, positions, count, error);
}

void *rfs_view_new_reordering(RfsView *parent, RfsTableBuilder build, RfsKey *key, size_t size)
{
    static const RfsViewType type = {rfs_tabled_map_buckets, .copies = rfs_view_one_copy};
    return fill_in(rfs_view_derive(parent, &type, size, parent->count), build, key);
}
