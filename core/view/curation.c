#include "view/curation.h"

#include "collection/label_survey.h"
#include "view/bitmap.h"
#include "view/buckets.h"
#include "view/parallel_pass.h"
#include "view/tabled.h"

#define DESCENDING "-desc"

/* NaN and the lack of a value stay last. */
static bool reversed_id_of(const void *data, uint64_t number, RfsScoreCursors *cursors,
                           uint32_t *id, GError **error)
{
    const RfsDictionary *dictionary = data;
    uint32_t reversed = dictionary->count - dictionary->has_nan;

    if (!rfs_dictionary_id((RfsDictionary *)dictionary, &cursors->dictionary, number, id, error))
        return false;
    *id = *id < reversed ? reversed - 1 - *id : *id;
    return true;
}

static RfsBlock *sort(const RfsTabled *tabled, bool is_descending, GError **error)
{
    const RfsDictionary *dictionary =
        rfs_dictionary_get(&tabled->view, tabled->key, RFS_READS_FIRST, error);

    if (!dictionary)
        return NULL;
    if (!dictionary->is_ordered)
        return rfs_fail_null(
            error, RFS_ERROR_LIMIT,
            "%s is past the limit for sorting: values of over %d bytes must differ from "
            "others in their first %d",
            tabled->key->name, RFS_MAX_TERM, RFS_CUT_TERM_HEAD);

    RfsScorer scorer = rfs_id_scorer(dictionary, true);
    if (is_descending)
        scorer.score = reversed_id_of;
    g_autoptr(RfsSorter) sorter = rfs_sort_by_score(tabled->view.parent, scorer, error);
    return sorter ? rfs_buckets_new(&tabled->view, sorter, 0, error) : NULL;
}

static RfsBlock *sort_up(const RfsTabled *tabled, GError **error)
{
    return sort(tabled, false, error);
}

static RfsBlock *sort_down(const RfsTabled *tabled, GError **error)
{
    return sort(tabled, true, error);
}

/* A key whose own name ends so goes first. */
RfsView *rfs_apply_sort(RfsView *view, const char *text, GError **error)
{
    bool is_descending = g_str_has_suffix(text, DESCENDING) && !rfs_view_find_key(view, text, NULL);
    g_autofree char *name =
        g_strndup(text, strlen(text) - (is_descending ? strlen(DESCENDING) : 0));
    RfsKey *key = rfs_find_comparable(view, name, error);
    RfsTableBuilder build = is_descending ? sort_down : sort_up;

    return key ? rfs_view_new_reordering(view, build, key, sizeof(RfsTabled)) : NULL;
}

/* A record with no 1 has no value, and gets the score after the last place. */
static bool hot_place_of(const void *data, uint64_t number, RfsScoreCursors *cursors,
                         uint32_t *score, GError **error)
{
    const RfsTabled *tabled = data;
    const RfsCollection *collection = tabled->view.collection;
    RfsRecord record;
    RfsValues values;

    if (!rfs_collection_locate(collection, number, &cursors->index, &record, error) ||
        !rfs_column_values(rfs_schema_column(collection->schema, tabled->key), &record,
                           cursors->columns, &values, error))
        return false;

    int64_t place = rfs_hot_place(values);
    *score = (uint32_t)(place < 0 ? tabled->key->stats.max_count : (uint64_t)place);
    return rfs_pager_check(values.pager, error);
}

/* The parent's positions in a bucket for each first value, or for each place of a one-hot list. */
static RfsBuckets *group_by_class(const RfsTabled *tabled, bool keeps_valueless, GError **error)
{
    const RfsCollection *collection = tabled->view.collection;
    RfsKey *key = tabled->key;
    RfsHotness hotness;

    if (!rfs_find_hotness(collection, key, &hotness, error))
        return NULL;
    if (hotness == RFS_HOTNESS_SEVERAL)
        return rfs_fail_null(error, RFS_ERROR_PATH,
                             "%s marks several classes in one record, so no one class is its own",
                             key->name);
    if (hotness == RFS_HOTNESS_ONE) {
        RfsScorer scorer = {hot_place_of, tabled, (uint32_t)key->stats.max_count + keeps_valueless,
                            rfs_schema_column(collection->schema, key)};
        return rfs_sort_into_buckets(tabled->view.parent, scorer, error);
    }

    const RfsDictionary *dictionary =
        rfs_dictionary_get(&tabled->view, tabled->key, RFS_READS_FIRST, error);

    if (!dictionary)
        return NULL;
    return rfs_sort_into_buckets(tabled->view.parent, rfs_id_scorer(dictionary, keeps_valueless),
                                 error);
}

/* Record `index` of a class of `size` has rank (2 index + 1) / (2 size). Two classes have under
 * 2^32 records together, so ranks that differ do so by over 2^-63, and 64 bits keep their order. */
static uint64_t rank_of(uint64_t index, uint64_t size)
{
    return rfs_scale(2 * index + 1, (uint64_t)1 << 63, size);
}

static bool add_ranks(const RfsTabled *tabled, RfsSorter *by_rank, GError **error)
{
    g_autoptr(RfsBuckets) classes = group_by_class(tabled, true, error);
    g_auto(RfsProgress) progress = {tabled->view.collection->context, "sorting",
                                    tabled->view.count};
    g_auto(RfsBucketCursor) cursor = {classes};
    g_auto(RfsSorterInput) input = {by_rank};
    RfsRange class;

    for (uint32_t id = 0, position; classes && id < rfs_buckets_count(classes); id++) {
        if (!rfs_bucket_places(&cursor, id, &class, error))
            return false;
        for (uint64_t place = class.start; place < class.end; place++) {
            uint64_t rank = rank_of(place - class.start, class.end - class.start);

            if (!rfs_pass_step(&progress, place, error) ||
                !rfs_bucket_position(&cursor, place, &position, error) ||
                !rfs_sorter_add_number(&input, rank, UINT64_MAX, position, error))
                return false;
        }
    }
    return classes;
}

static RfsBlock *stratify(const RfsTabled *tabled, GError **error)
{
    g_autoptr(RfsSorter) by_rank = rfs_view_sorter(&tabled->view);

    return add_ranks(tabled, by_rank, error) ? rfs_buckets_new(&tabled->view, by_rank, 0, error)
                                             : NULL;
}

RfsView *rfs_apply_stratify(RfsView *view, const char *text, GError **error)
{
    RfsKey *key = rfs_find_comparable(view, text, error);
    return key ? rfs_view_new_reordering(view, stratify, key, sizeof(RfsTabled)) : NULL;
}

typedef struct {
    RfsBlock *bitmap;
    uint64_t valueless; /* the id of the records with no value */
    uint64_t last_id;
} Firsts;

static bool take_if_first(void *data, RfsPair pair, GError **error)
{
    Firsts *firsts = data;
    uint64_t id = rfs_pair_number(pair);

    rfs_bitmap_set(firsts->bitmap, pair.value, id != firsts->last_id || id == firsts->valueless);
    firsts->last_id = id;
    return true;
}

static RfsBlock *new_bitmap(const RfsTabled *tabled, GError **error)
{
    return rfs_bitmap_new(rfs_view_cache(&tabled->view), tabled->view.parent->count, error);
}

static RfsBlock *take_unique(const RfsTabled *tabled, GError **error)
{
    g_autoptr(RfsBlock) bitmap = new_bitmap(tabled, error);
    const RfsDictionary *dictionary =
        bitmap ? rfs_dictionary_get(&tabled->view, tabled->key, RFS_READS_WHOLE_LIST, error) : NULL;

    if (!dictionary)
        return NULL;

    g_autoptr(RfsSorter) by_id =
        rfs_sort_by_score(tabled->view.parent, rfs_id_scorer(dictionary, true), error);
    Firsts firsts = {bitmap, dictionary->count, UINT64_MAX};
    if (!by_id || !rfs_sorter_drain(by_id, take_if_first, &firsts, error))
        return NULL;
    rfs_bitmap_seal(bitmap);
    return g_steal_pointer(&bitmap);
}

RfsView *rfs_apply_unique(RfsView *view, const char *text, GError **error)
{
    RfsKey *key = rfs_find_comparable(view, text, error);
    return key ? rfs_view_new_filter(view, take_unique, key, sizeof(RfsTabled)) : NULL;
}

/* The size of the smallest class that is not empty. */
static bool find_rarest(RfsBucketCursor *classes, uint64_t *rarest, GError **error)
{
    RfsRange class;

    *rarest = UINT64_MAX;
    for (uint32_t id = 0; id < rfs_buckets_count(classes->buckets); id++) {
        if (!rfs_bucket_places(classes, id, &class, error))
            return false;
        if (class.start < class.end)
            *rarest = MIN(*rarest, class.end - class.start);
    }
    return true;
}

static RfsBlock *balance(const RfsTabled *tabled, GError **error)
{
    g_autoptr(RfsBlock) bitmap = new_bitmap(tabled, error);
    g_autoptr(RfsBuckets) classes = bitmap ? group_by_class(tabled, false, error) : NULL;
    g_auto(RfsBucketCursor) cursor = {classes};
    uint64_t rarest;
    RfsRange class;

    if (!classes || !find_rarest(&cursor, &rarest, error))
        return NULL;
    for (uint32_t id = 0, position; id < rfs_buckets_count(classes); id++) {
        if (!rfs_bucket_places(&cursor, id, &class, error))
            return NULL;
        for (uint64_t i = 0; i < MIN(rarest, class.end - class.start); i++) {
            if (!rfs_bucket_position(&cursor, class.start + i, &position, error))
                return NULL;
            rfs_bitmap_set(bitmap, position, true);
        }
    }
    rfs_bitmap_seal(bitmap);
    return g_steal_pointer(&bitmap);
}

RfsView *rfs_apply_balance(RfsView *view, const char *text, GError **error)
{
    RfsKey *key = rfs_find_comparable(view, text, error);
    return key ? rfs_view_new_filter(view, balance, key, sizeof(RfsTabled)) : NULL;
}
