#include "view/gather.h"

#include "base/cancel.h"
#include "base/sort.h"
#include "shard/deferral.h"

/* Of the kept stretches of all views together. */
#define SHARE_OF_MEMORY 4

/* A longer stretch would save little more. */
#define ROWS_FOR_EACH_PAGE 32

/* A stretch starts this part of its length early, for the threads that are a little behind. */
#define LEAD 32

/* A stretch is gathered once locating its records one by one has cost this part of a pass. */
#define SHARE_OF_A_PASS 8

/* A *want* is a record's number, and below that its index in the stretch. */
#define INDEX_BITS 28
#define INDEX_MASK (((uint64_t)1 << INDEX_BITS) - 1)
G_STATIC_ASSERT(RFS_MAX_VIEW_RECORDS <= (uint64_t)1 << (64 - INDEX_BITS));

#define TASK_SIZE 65536
#define NO_CELL UINT8_MAX
#define NO_ROW UINT64_MAX /* as its offset, where the shard is not open */

typedef struct {
    uint64_t number : 44, shard : 20;
    uint64_t offset;
    uint32_t size; /* up to the next record; UINT32_MAX if that is more */
    uint32_t checksum;
} Row;
G_STATIC_ASSERT(RFS_MAX_SHARDS <= 1 << 20);

typedef struct {
    uint8_t size;
    uint8_t bytes[15];
} Cell;

typedef struct {
    const RfsCollection *collection;
    const RfsColumn *column;
    uint64_t first, count;
    Row rows[]; /* and then a Cell for each, if there is a column */
} Stretch;

static Cell *cells_of(const Stretch *stretch)
{
    return (Cell *)(stretch->rows + stretch->count);
}

static size_t entry_size(const RfsColumn *column)
{
    return sizeof(Row) + (column ? sizeof(Cell) : 0);
}

typedef struct {
    RfsView *view;
    RfsColumn *column;
    uint64_t first, count;
    uint64_t *wants;
    Stretch *stretch;
} Gathering;

static bool map_some(void *data, size_t task, GError **error)
{
    const Gathering *gathering = data;
    uint64_t first = task * TASK_SIZE, count = MIN(gathering->count - first, TASK_SIZE);
    uint64_t *wants = gathering->wants + first;

    for (uint64_t i = 0; i < count; i++)
        wants[i] = gathering->first + first + i;
    if (!rfs_keep_going(error) || !rfs_view_map(gathering->view, NULL, wants, count, error))
        return false;
    for (uint64_t i = 0; i < count; i++)
        wants[i] = wants[i] << INDEX_BITS | (first + i);
    return true;
}

/* It builds no column, since a long stretch reaches far past what its reader may want. */
static bool gather_cell(RfsColumn *column, const RfsRecord *record, RfsColumnCursor *cursor,
                        Cell *cell, GError **error)
{
    RfsBytes bytes;

    cell->size = NO_CELL;
    if (!rfs_column_is_ready(column, record->shard))
        return true;
    if (!rfs_column_cell(column, record, cursor, &bytes, error))
        return false;
    if (bytes.size <= sizeof cell->bytes)
        cell->size = (uint8_t)bytes.size;
    if (bytes.size && bytes.size <= sizeof cell->bytes)
        memcpy(cell->bytes, bytes.data, bytes.size);
    return true;
}

static bool locate_some(void *data, size_t task, GError **error)
{
    const Gathering *gathering = data;
    Stretch *stretch = gathering->stretch;
    bool is_deferred = rfs_collection_root(stretch->collection)->deferral;
    g_auto(RfsCursor) cursor = {.is_of_scan = true};
    g_auto(RfsColumnCursor) cells = {.is_of_scan = true};

    if (!rfs_keep_going(error))
        return false;
    for (uint64_t i = task * TASK_SIZE; i < MIN(gathering->count, (task + 1) * TASK_SIZE); i++) {
        uint64_t index = gathering->wants[i] & INDEX_MASK;
        uint64_t number = gathering->wants[i] >> INDEX_BITS;
        RfsRecord record;

        stretch->rows[index].offset = NO_ROW;
        if (is_deferred && !rfs_shard_is_open(rfs_collection_shard_of(stretch->collection, number)))
            continue;
        if (!rfs_collection_locate(stretch->collection, number, &cursor, &record, error))
            return false;

        RfsRecordRow row = rfs_record_row(cursor.rows, cursor.count, record.number - cursor.first);
        stretch->rows[index] = (Row){record.number, record.shard->number, row.start,
                                     (uint32_t)MIN(row.end - row.start, UINT32_MAX), row.checksum};
        if (gathering->column &&
            !gather_cell(gathering->column, &record, &cells, &cells_of(stretch)[index], error))
            return false;
    }
    return true;
}

static RfsBlock *gather(void *data, GError **error)
{
    Gathering *gathering = data;
    const RfsCollection *collection = gathering->view->collection;
    RfsContext *context = collection->context;
    uint64_t count = gathering->count, tasks = rfs_divide_up(count, TASK_SIZE);
    g_autoptr(RfsBlock) wants = rfs_block_new(context->cache, count * sizeof(uint64_t), error);
    if (!wants)
        return NULL;

    g_autoptr(RfsBlock) block = rfs_block_new(
        context->cache, sizeof(Stretch) + count * entry_size(gathering->column), error);
    if (!block)
        return NULL;

    gathering->wants = (uint64_t *)wants->data;
    gathering->stretch = (Stretch *)block->data;
    rfs_count(context, RFS_COUNTER_POSITIONS_WALKED, (int64_t)count);
    if (!rfs_parallel_for(context->threads, tasks, context->cores, map_some, gathering, error))
        return NULL;
    rfs_radix_sort(gathering->wants, (uint64_t *)block->data, count, INDEX_BITS);
    *gathering->stretch = (Stretch){collection, gathering->column, gathering->first, count};
    if (!rfs_parallel_for(context->threads, tasks, context->cores, locate_some, gathering, error))
        return NULL;
    return g_steal_pointer(&block);
}

/* What is known of one view and column. A reader in order needs two stretches at a time: one where
 * it reads, and one where its window ends. */
typedef struct {
    RfsContext *context; /* which outlives the collection */
    GMutex lock;         /* guards the rest */
    RfsRange kept[2];    /* the later gathered first */
    struct {
        uint64_t area, count;
    } misses[2];
} History;

static RfsBlock *new_history(void *data, GError **error)
{
    RfsContext *context = data;
    RfsBlock *block = rfs_block_new_table(context->cache, sizeof(History), "this view", error);

    if (block) {
        ((History *)block->data)->context = context;
        g_mutex_init(&((History *)block->data)->lock);
    }
    return block;
}

static void clear_history(RfsBlock *block)
{
    History *history = (History *)block->data;

    for (size_t i = 0; i < G_N_ELEMENTS(history->kept); i++)
        history->context->stretches -= history->kept[i].end > 0;
    g_mutex_clear(&history->lock);
}

/* Counts records that are located one by one. A reader that jumps about keeps starting again. */
static bool has_missed(History *history, uint64_t area, uint64_t count, uint64_t enough)
{
    size_t slot = area % G_N_ELEMENTS(history->misses);

    count += history->misses[slot].area == area ? history->misses[slot].count : 0;
    history->misses[slot].area = area;
    history->misses[slot].count = count < enough ? count : 0;
    return count >= enough;
}

/* The positions of the stretch to use, or none. Sets `*dropped` if that takes another's place. */
static RfsRange choose(History *history, const Gathering *asked, RfsRange *dropped)
{
    const RfsCollection *collection = asked->view->collection;
    RfsContext *context = history->context;
    RFS_LOCK(&history->lock);

    for (size_t i = 0; i < G_N_ELEMENTS(history->kept); i++)
        if (asked->first >= history->kept[i].start && asked->first < history->kept[i].end)
            return history->kept[i];

    uint64_t pages = collection->count / RFS_RECORDS_PER_PAGE + collection->shards->len;
    uint64_t longest = MIN(pages * ROWS_FOR_EACH_PAGE, INDEX_MASK);
    uint64_t room = context->options.memory / SHARE_OF_MEMORY / MAX(context->stretches, 2);
    uint64_t length = CLAMP(room / entry_size(asked->column), 1, longest);
    if (!has_missed(history, asked->first / longest, asked->count,
                    MIN(pages, length) / SHARE_OF_A_PASS))
        return (RfsRange){0};

    uint64_t start = asked->first - MIN(asked->first, length / LEAD);
    *dropped = history->kept[1];
    context->stretches += !dropped->end;
    history->kept[1] = history->kept[0];
    history->kept[0] = (RfsRange){start, MIN(start + length, asked->view->count)};
    return history->kept[0];
}

static RfsCacheKey key_of(const RfsBlock *history, RfsRange positions)
{
    static const RfsBlockKind stretches = {gather, .is_costly = true};
    RfsCacheKey key = history->key;

    key.kind = &stretches;
    key.number = positions.start << INDEX_BITS | (positions.end - positions.start);
    return key;
}

RfsBlock *rfs_gathered_stretch(RfsView *view, RfsColumn *column, uint64_t position, uint64_t count)
{
    static const RfsBlockKind histories = {new_history, .is_costly = true, .clear = clear_history};
    RfsCache *cache = rfs_view_cache(view);
    g_autoptr(RfsBlock) history =
        rfs_cache_get(cache, (RfsCacheKey){&histories, view->owner, .detail = (uintptr_t)column},
                      view->collection->context, NULL);
    if (!history)
        return NULL;

    RfsRange dropped = {0};
    RfsRange chosen =
        choose((History *)history->data, &(Gathering){view, column, position, count}, &dropped);
    RfsBlock *old = dropped.end ? rfs_cache_find(cache, key_of(history, dropped)) : NULL;
    if (old) {
        rfs_block_demote(old);
        rfs_block_unref(old);
    }
    if (!chosen.end)
        return NULL;
    return rfs_cache_get(cache, key_of(history, chosen),
                         &(Gathering){view, column, chosen.start, chosen.end - chosen.start}, NULL);
}

bool rfs_stretch_locate(const RfsBlock *block, uint64_t position, RfsRecord *record,
                        RfsColumnCursor *cells)
{
    const Stretch *stretch = block ? (const Stretch *)block->data : NULL;

    if (!stretch || position - stretch->first >= stretch->count)
        return false;

    uint64_t index = position - stretch->first;
    Row row = stretch->rows[index];
    if (row.offset == NO_ROW)
        return false;
    rfs_shard_describe(rfs_collection_shard(stretch->collection, row.shard), row.number,
                       (RfsRecordRow){row.offset, row.offset + row.size, row.checksum}, record);

    const Cell *cell = stretch->column ? &cells_of(stretch)[index] : NULL;
    if (cell && cell->size != NO_CELL)
        cells->given = (RfsGivenCell){stretch->column, record->shard, record->number,
                                      rfs_bytes(cell->bytes, cell->size)};
    return true;
}
