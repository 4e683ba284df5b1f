#include "view/buckets.h"

#include "saved/scratch.h"

/* Small, since a shuffle of a sorted view needs another page for each record. */
#define PAGE_WORDS 1024
#define PAGE_BYTES (PAGE_WORDS * sizeof(uint32_t))

/* The table is an array of words: the end of each bucket among the places, and then, from a new
 * page on, the positions. */
typedef struct {
    uint32_t bucket_count;
    uint64_t positions_at;

    RfsScratch *scratch; /* NULL if the table is in memory */
    uint64_t offset;     /* in the scratch file */
    RfsCache *cache;
    uint64_t owner;

    uint32_t words[]; /* the table, or else the checksum of each of its pages */
} Table;

static Table *table_in(const RfsBuckets *buckets)
{
    return (Table *)buckets->data;
}

void rfs_buckets_clear(RfsBuckets *buckets)
{
    g_clear_pointer(&table_in(buckets)->scratch, rfs_scratch_free);
}

void rfs_buckets_free(RfsBuckets *buckets)
{
    rfs_buckets_clear(buckets);
    rfs_block_unref(buckets);
}

uint32_t rfs_buckets_count(const RfsBuckets *buckets)
{
    return table_in(buckets)->bucket_count;
}

static RfsBuckets *allocate(const RfsView *view, uint32_t bucket_count, uint64_t position_count,
                            GError **error)
{
    g_autoptr(RfsScratch) scratch =
        rfs_scratch_new(view->collection->index_folder, "sorting this view");
    RfsCache *cache = rfs_view_cache(view);
    uint64_t positions_at = rfs_round_up(bucket_count, PAGE_WORDS);
    uint64_t page_count = rfs_divide_up(positions_at + position_count, PAGE_WORDS), offset;

    if (!rfs_scratch_place(scratch, page_count * PAGE_BYTES, &offset, error))
        return NULL;

    bool spills = offset != RFS_IN_MEMORY;
    RfsBuckets *buckets = rfs_block_new(
        cache, sizeof(Table) + page_count * (spills ? sizeof(uint32_t) : PAGE_BYTES), error);
    if (buckets)
        *table_in(buckets) =
            (Table){bucket_count, positions_at, spills ? g_steal_pointer(&scratch) : NULL,
                    offset,       cache,        rfs_cache_new_owner(cache)};
    return buckets;
}

/* Writes words one after another, from the start of a page. */
typedef struct {
    Table *table;
    uint64_t next;
    uint32_t page[PAGE_WORDS];
} Appender;

static bool write_page(Appender *appender, GError **error)
{
    Table *table = appender->table;
    uint64_t number = (appender->next - 1) / PAGE_WORDS;
    RfsScratchPage page;

    if (!table->scratch) {
        memcpy(table->words + number * PAGE_WORDS, appender->page, PAGE_BYTES);
        return true;
    }
    if (!rfs_scratch_write(table->scratch, table->offset + number * PAGE_BYTES,
                           rfs_bytes(appender->page, PAGE_BYTES), &page, error))
        return false;
    table->words[number] = page.crc;
    return true;
}

static bool append(Appender *appender, uint32_t word, GError **error)
{
    appender->page[appender->next++ % PAGE_WORDS] = word;
    return appender->next % PAGE_WORDS || write_page(appender, error);
}

static bool finish(Appender *appender, GError **error)
{
    return appender->next % PAGE_WORDS == 0 || write_page(appender, error);
}

typedef struct {
    Appender ends, positions;
} Filling;

static bool end_buckets_before(Filling *filling, uint64_t bucket, GError **error)
{
    const Table *table = filling->ends.table;
    uint32_t place = (uint32_t)(filling->positions.next - table->positions_at);

    while (filling->ends.next < MIN(bucket, table->bucket_count))
        if (!append(&filling->ends, place, error))
            return false;
    return true;
}

static bool add_position(void *filling, RfsPair pair, GError **error)
{
    return end_buckets_before(filling, rfs_pair_number(pair), error) &&
           append(&((Filling *)filling)->positions, pair.value, error);
}

RfsBuckets *rfs_buckets_new(const RfsView *view, RfsSorter *sorter, uint32_t count, GError **error)
{
    if (rfs_sorter_count(sorter) > UINT32_MAX)
        return rfs_fail_null(error, RFS_ERROR_MEMORY, "sorting is limited to 2^32 values");

    g_autoptr(RfsBuckets) buckets = allocate(view, count, rfs_sorter_count(sorter), error);
    if (!buckets)
        return NULL;

    Table *table = table_in(buckets);
    g_autofree Filling *filling = g_new(Filling, 1);
    *filling = (Filling){{table}, {table, table->positions_at}};
    if (!rfs_sorter_drain(sorter, add_position, filling, error) ||
        !end_buckets_before(filling, count, error) || !finish(&filling->ends, error) ||
        !finish(&filling->positions, error))
        return NULL;
    return g_steal_pointer(&buckets);
}

RfsBuckets *rfs_sort_into_buckets(RfsView *view, RfsScorer scorer, GError **error)
{
    g_autoptr(RfsSorter) sorter = rfs_sort_by_score(view, scorer, error);
    return sorter ? rfs_buckets_new(view, sorter, scorer.highest, error) : NULL;
}

typedef struct {
    const Table *table;
    uint64_t number;
} PageRequest;

static RfsBlock *load_page(void *data, GError **error)
{
    const PageRequest *request = data;
    const Table *table = request->table;
    RfsScratchPage page = {table->offset + request->number * PAGE_BYTES, PAGE_BYTES,
                           table->words[request->number]};

    return rfs_scratch_read(table->scratch, page, error);
}

static bool read_word(const Table *table, struct RfsHeldPage *page, uint64_t at, uint32_t *word,
                      GError **error)
{
    static const RfsBlockKind pages = {load_page};

    if (!table->scratch) {
        *word = table->words[at];
        return true;
    }
    if (!page->block || page->number != at / PAGE_WORDS) {
        g_clear_pointer(&page->block, rfs_block_unref);
        page->number = at / PAGE_WORDS;
        page->block = rfs_cache_get(table->cache, (RfsCacheKey){&pages, table->owner, page->number},
                                    &(PageRequest){table, page->number}, error);
        if (!page->block)
            return false;
    }
    *word = ((const uint32_t *)page->block->data)[at % PAGE_WORDS];
    return true;
}

void rfs_bucket_cursor_clear(RfsBucketCursor *cursor)
{
    g_clear_pointer(&cursor->ends.block, rfs_block_unref);
    g_clear_pointer(&cursor->positions.block, rfs_block_unref);
}

bool rfs_bucket_places(RfsBucketCursor *cursor, uint64_t bucket, RfsRange *places, GError **error)
{
    const Table *table = table_in(cursor->buckets);
    uint32_t start = 0, end;

    if ((bucket && !read_word(table, &cursor->ends, bucket - 1, &start, error)) ||
        !read_word(table, &cursor->ends, bucket, &end, error))
        return false;
    *places = (RfsRange){start, end};
    return true;
}

bool rfs_bucket_position(RfsBucketCursor *cursor, uint64_t place, uint32_t *position,
                         GError **error)
{
    const Table *table = table_in(cursor->buckets);
    return read_word(table, &cursor->positions, table->positions_at + place, position, error);
}

bool rfs_buckets_map(const RfsBuckets *buckets, uint64_t *places, size_t count, GError **error)
{
    g_auto(RfsBucketCursor) cursor = {buckets};
    uint32_t position;

    for (size_t i = 0; i < count; i++) {
        if (!rfs_bucket_position(&cursor, places[i], &position, error))
            return false;
        places[i] = position;
    }
    return true;
}
