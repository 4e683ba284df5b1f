#include "summary/totals.h"

#include "column/record_pass.h"
#include "shard/deferral.h"
#include "view/walk.h"

/* A record's values are not listed if they are more than this, or once its range has listed this
 * many bytes. The record is then read again when its turn comes. */
#define MAX_LISTED_VALUES 65536
#define MAX_LISTED_BYTES (4 * RFS_MIB)

/* What a range says of a record, after its place. */
enum {
    LISTED,
    DAMAGED,
    NOT_LISTED
};

static const RfsSchema *schema_of(const RfsViewTotals *totals)
{
    return totals->contents->view->collection->schema;
}

void rfs_view_totals_clear(RfsViewTotals *totals)
{
    for (size_t i = 0; i < schema_of(totals)->key_count; i++)
        rfs_key_summary_clear(&totals->keys[i]);
    g_free(totals->keys);
}

static void stop_counting(RfsViewTotals *totals)
{
    for (size_t i = 0; i < schema_of(totals)->key_count; i++) {
        rfs_key_summary_clear(&totals->keys[i]);
        totals->keys[i].only_measures = true;
    }
    totals->refused_size = totals->counts_size;
    totals->counts_size = 0;
}

static bool check_counts_room(const RfsViewTotals *totals, GError **error)
{
    const RfsSchema *schema = schema_of(totals);
    uint64_t peak = 0;

    if (!totals->refused_size)
        return true;
    for (size_t i = 0; i < schema->key_count; i++)
        peak += rfs_key_summary_peak(&totals->keys[i], &schema->keys[i]);
    return rfs_cache_check_table(rfs_view_cache(totals->contents->view),
                                 MAX(peak, totals->refused_size), RFS_SUMMARIZING, error);
}

typedef struct {
    const RfsContents *contents;
    RfsWalk walk;
} Locator;

static bool locate(RfsRecordIterator *records, uint64_t place, RfsSlice *slice, GError **error)
{
    Locator *locator = records->data;

    return !rfs_copies_at(locator->contents, place) ||
           rfs_walk_frame(&locator->walk, place, slice, error);
}

/* Each feature follows its key's index plus one, and a zero ends them. */
static void list_values(GString *out, const RfsViewTotals *totals, const RfsExample *example)
{
    const RfsSchema *schema = schema_of(totals);
    const RfsKey *key = NULL;
    uint64_t count = 0;

    for (uint32_t i = 0; i < example->feature_count; i++)
        count += example->features[i].count;
    if (count > MAX_LISTED_VALUES || out->len > MAX_LISTED_BYTES) {
        rfs_put_varint(out, NOT_LISTED);
        return;
    }
    rfs_put_varint(out, LISTED);
    for (uint32_t i = 0; i < example->feature_count; i++) {
        key = rfs_schema_key_after(schema, key, &example->features[i]);
        if (!rfs_view_shows(totals->contents->view, key))
            continue;
        rfs_put_varint(out, (uint64_t)(key - schema->keys) + 1);
        rfs_put_feature_values(out, schema, key, example, &example->features[i]);
    }
    rfs_put_varint(out, 0);
}

static bool map_records(void *data, RfsRange places, GString *out, GError **error)
{
    const RfsViewTotals *totals = data;
    Locator locator = {totals->contents, rfs_walk(totals->contents->ascending, places.end)};
    g_auto(RfsRecordIterator) records = {places, locate, &locator};

    while (rfs_records_next(&records)) {
        rfs_put_varint(out, records.index - places.start);
        if (records.example)
            list_values(out, totals, records.example);
        else
            rfs_put_varint(out, DAMAGED);
    }
    rfs_walk_clear(&locator.walk);
    return rfs_records_check(&records, error);
}

static bool read_and_add(RfsViewTotals *totals, uint64_t place, uint64_t copies, GError **error)
{
    const RfsSchema *schema = schema_of(totals);
    g_auto(RfsWalk) walk = rfs_walk(totals->contents->ascending, place + 1);
    g_auto(RfsRecordIterator) records = rfs_records_of_walk(&walk, place);
    const RfsExample *example = rfs_records_next(&records) ? records.example : NULL;
    const RfsKey *key = NULL;

    for (uint32_t i = 0; example && i < example->feature_count; i++) {
        key = rfs_schema_key_after(schema, key, &example->features[i]);
        if (!rfs_view_shows(totals->contents->view, key))
            continue;

        RfsKeySummary *summary = &totals->keys[key - schema->keys];
        totals->counts_size -= summary->counts_size;
        rfs_key_summary_add(summary, schema, key, example, &example->features[i], copies);
        totals->counts_size += summary->counts_size;
    }
    return rfs_records_check(&records, error);
}

static bool reduce_records(void *data, RfsRange places, RfsBytes mapped, GError **error)
{
    RfsViewTotals *totals = data;
    RfsCache *cache = rfs_view_cache(totals->contents->view);

    for (RfsParser rest = {mapped}; rest.rest.size;) {
        uint64_t place = places.start + rfs_take_varint(&rest), state = rfs_take_varint(&rest);
        uint64_t copies = rfs_copies_at(totals->contents, place);

        if (!rfs_cache_check_table(cache, totals->counts_size, RFS_SUMMARIZING, NULL))
            stop_counting(totals);
        totals->damaged += state == DAMAGED ? copies : 0;
        if (state == NOT_LISTED && !read_and_add(totals, place, copies, error))
            return false;
        for (uint64_t key; state == LISTED && (key = rfs_take_varint(&rest));) {
            RfsKeySummary *summary = &totals->keys[key - 1];
            totals->counts_size -= summary->counts_size;
            rfs_key_summary_take(summary, &rest, copies);
            totals->counts_size += summary->counts_size;
        }
    }
    return true;
}

bool rfs_add_up(RfsViewTotals *totals, const RfsContents *contents, GError **error)
{
    RfsView *view = contents->view;
    const RfsCollection *collection = view->collection;
    uint64_t middle = view->count / 2;

    totals->contents = contents;
    totals->keys = g_new0(RfsKeySummary, collection->schema->key_count);
    if (!view->count)
        return true;
    if (!rfs_view_map(view, NULL, &middle, 1, error))
        return false;

    RfsShard *typical = rfs_collection_shard_of(collection, middle);
    if (!rfs_shard_open(typical, error))
        return false;

    RfsMapReduce pass = rfs_ranges_like(typical, contents->ascending->count);
    pass.map = map_records;
    pass.reduce = reduce_records;
    pass.data = totals;
    return rfs_map_reduce(collection->context, &pass, error) && check_counts_room(totals, error);
}
