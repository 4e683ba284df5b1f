#include "tree/items.h"

#include "base/numbers.h"
#include "tree/saved_sizes.h"
#include "view/view_shards.h"

/* A long file gets a map, with a checkpoint every so many items. It is made by one walk and kept in
 * the cache, so a read anywhere in the file walks no further than from the checkpoint before. */
#define MIN_STRIDE 32
#define MAP_SHARE_OF_MEMORY 32
#define COSTLY_FROM 16384
#define CHECKPOINTS_IN_A_TASK 512

static uint64_t stride_of(const RfsFile *file)
{
    uint64_t most = file->view->collection->context->options.memory / MAP_SHARE_OF_MEMORY / 16;
    return MAX(MIN_STRIDE, rfs_divide_up(file->end - file->first, most + 1));
}

void rfs_items_init(RfsItems *items, const RfsFile *file)
{
    items->item =
        (RfsItem){.file = file, .cursor = &items->cursor, .values_cursor = &items->values_cursor};
    items->offset = items->size = 0;
    items->walk = rfs_walk(file->view, file->end);
    items->walk.cells = &items->cursor;
    items->uniform_size = file->encoding->uniform_size ? file->encoding->uniform_size(file) : 0;
    items->cursor = items->values_cursor = (RfsColumnCursor){0};
    items->scratch = rfs_segments(RFS_SPOOL_COUNTS);
    items->next = file->first;
    if (!file->view->is_ascending && file->first < file->end)
        items->walk.column = rfs_file_column(file);
}

void rfs_items_clear(RfsItems *items)
{
    rfs_walk_clear(&items->walk);
    rfs_column_cursor_clear(&items->cursor);
    rfs_column_cursor_clear(&items->values_cursor);
    rfs_segments_clear(&items->scratch);
}

bool rfs_items_next(RfsItems *items, GError **error)
{
    RfsItem *item = &items->item;
    const RfsEncoding *encoding = item->file->encoding;

    items->offset += items->size;
    item->is_first = !items->offset;
    item->weight_before += item->weight;
    item->position = items->next++;
    if (!rfs_walk_record(&items->walk, item->position, &item->record, error))
        return false;
    if ((items->size = items->uniform_size))
        return true;
    if (encoding->weigh && !encoding->weigh(item, &item->weight, error))
        return false;
    if (encoding->measure)
        return encoding->measure(item, &items->size, error);
    if (encoding->saved_sizes.name)
        return rfs_sizes_measure(item, &items->size, error);
    if (!encoding->render(item, rfs_segments_reset(&items->scratch), error))
        return false;
    items->size = rfs_segments_size(&items->scratch);
    return true;
}

typedef struct {
    const RfsFile *file;
    uint64_t stride, count; /* of the checkpoints */
    uint64_t per_task;
    uint64_t *offsets, *weights;
} Mapping;

/* Sets each checkpoint to the size and the weight of the items since the one before. */
static bool measure_some(void *data, size_t index, GError **error)
{
    const Mapping *map = data;
    uint64_t first = index * map->per_task, end = MIN(first + map->per_task, map->count - 1);
    g_auto(RfsItems) items;

    rfs_items_init(&items, map->file);
    items.next += first * map->stride;
    items.walk.end = MIN(items.walk.end, map->file->first + end * map->stride);
    for (uint64_t i = first + 1; i <= end; i++) {
        map->offsets[i] = map->weights[i] = 0;
        for (uint64_t j = 0; j < map->stride && rfs_items_remain(&items); j++) {
            if (!rfs_items_next(&items, error))
                return false;
            map->offsets[i] += items.size;
            map->weights[i] += items.item.weight;
        }
    }
    return true;
}

/* The map is each checkpoint's offset, and then each one's weight_before. The last is the end. An
 * item that tells a running total must be measured after all the earlier ones. */
static RfsBlock *build_map(void *data, GError **error)
{
    const RfsFile *file = data;
    const RfsContext *context = file->view->collection->context;
    uint64_t stride = stride_of(file), count = rfs_divide_up(file->end - file->first, stride) + 1;
    g_autoptr(RfsBlock) block = rfs_block_new(context->cache, 16 * count, error);
    RfsColumn *column = rfs_file_column(file);

    if (!block || (column && !rfs_walk_prepare(file->view, file->first, file->end, column, error)))
        return NULL;

    uint64_t *words = (uint64_t *)block->data;
    Mapping map = {file,  stride,
                   count, file->encoding->weigh ? count : CHECKPOINTS_IN_A_TASK,
                   words, words + count};
    if (!rfs_parallel_for(context->threads, rfs_divide_up(count - 1, map.per_task), context->cores,
                          measure_some, &map, error))
        return NULL;
    map.offsets[0] = map.weights[0] = 0;
    for (uint64_t i = 1; i < count; i++) {
        map.offsets[i] += map.offsets[i - 1];
        map.weights[i] += map.weights[i - 1];
    }
    return g_steal_pointer(&block);
}

/* Goes on from the start of `part`, which is the items' file or a run of it. */
static bool seek_in_part(RfsItems *items, const RfsFile *part, uint64_t offset, GError **error)
{
    static const RfsBlockKind short_maps = {build_map}, long_maps = {build_map, .is_costly = true};
    uint64_t item_count = part->end - part->first;

    if (item_count <= MIN_STRIDE)
        return true;

    g_autoptr(RfsBlock) map = rfs_cache_get(
        rfs_view_cache(part->view),
        rfs_file_key(part, item_count < COSTLY_FROM ? &short_maps : &long_maps, part->first),
        (void *)part, error);
    if (!map)
        return false;
    const uint64_t *offsets = (uint64_t *)map->data;
    size_t count = map->size / 16, checkpoint = rfs_count_up_to(offsets, count, offset) - 1;
    items->next += MIN(checkpoint * stride_of(part), item_count);
    items->offset += offsets[checkpoint];
    items->item.weight_before = offsets[count + checkpoint];
    return true;
}

static RfsFile part_of(RfsFile file, uint64_t first, uint64_t end)
{
    file.first = first;
    file.end = end;
    return file;
}

static bool measure_part(const RfsFile *part, uint64_t *size, GError **error)
{
    g_auto(RfsItems) items;

    rfs_items_init(&items, part);
    if (!seek_in_part(&items, part, INT64_MAX, error))
        return false;
    while (rfs_items_remain(&items))
        if (!rfs_items_next(&items, error))
            return false;
    *size = rfs_items_end(&items);
    return true;
}

/* Each run's offset, and then each one's first position. The last is the end. */
static RfsBlock *build_outline(void *data, GError **error)
{
    const RfsFile *file = data;
    g_autoptr(GArray) array = rfs_view_shard_runs(file->view, error);
    g_autoptr(RfsBlock) outline =
        array ? rfs_block_new_table(rfs_view_cache(file->view), 16 * (uint64_t)array->len,
                                    "this file", error)
              : NULL;

    if (!outline)
        return NULL;

    const RfsShardRun *runs = (RfsShardRun *)array->data;
    uint64_t *offsets = (uint64_t *)outline->data, *positions = offsets + array->len;
    for (unsigned i = 1; i < array->len; i++) {
        RfsFile part = part_of(*file, runs[i - 1].start, runs[i].start);
        uint64_t size = runs[i - 1].size;

        if (!size && !measure_part(&part, &size, error))
            return NULL;
        offsets[i] = offsets[i - 1] + size;
        positions[i] = runs[i].start;
    }
    return g_steal_pointer(&outline);
}

/* Whole plain shards take as much room in the file as they do in storage. So the shards of a lazy
 * collection need to be indexed only as the reader comes to them. */
static bool seek_by_outline(RfsItems *items, uint64_t offset, GError **error)
{
    static const RfsBlockKind outlines = {build_outline, .is_costly = true};
    const RfsFile *file = items->item.file;
    g_autoptr(RfsBlock) outline = rfs_cache_get(
        rfs_view_cache(file->view), rfs_file_key(file, &outlines, 0), (void *)file, error);

    if (!outline)
        return false;

    size_t count = outline->size / 16;
    const uint64_t *offsets = (uint64_t *)outline->data, *positions = offsets + count;
    size_t run = rfs_count_up_to(offsets, count, offset) - 1;
    RfsFile part = part_of(*file, positions[run], positions[MIN(run + 1, count - 1)]);
    items->next = part.first;
    items->offset = offsets[run];
    return seek_in_part(items, &part, offset - offsets[run], error);
}

bool rfs_items_seek(RfsItems *items, uint64_t offset, GError **error)
{
    const RfsFile *file = items->item.file;

    if (items->uniform_size) {
        uint64_t skipped = MIN(offset / items->uniform_size, file->end - file->first);
        items->next += skipped;
        items->offset = skipped * items->uniform_size;
        return true;
    }
    if (file->encoding->is_as_stored && file->view->collection->is_lazy &&
        file->end - file->first == file->view->count)
        return seek_by_outline(items, offset, error);
    return seek_in_part(items, file, offset, error);
}

bool rfs_items_add_up(const RfsFile *file, RfsTotals *totals, GError **error)
{
    g_auto(RfsItems) items;

    rfs_items_init(&items, file);
    if (!rfs_items_seek(&items, INT64_MAX, error))
        return false;
    while (rfs_items_remain(&items))
        if (!rfs_items_next(&items, error))
            return false;
    *totals = (RfsTotals){rfs_items_end(&items), items.item.weight_before + items.item.weight};
    return true;
}
