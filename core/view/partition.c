#include "view/partition.h"

#include "view/buckets.h"
#include "view/tabled.h"

typedef struct {
    RfsTabled tabled;
    RfsScorer scorer; /* which gives a record's bucket, or its highest for one that is left out */
} Partition;

static RfsBlock *build_table(const RfsTabled *tabled, GError **error)
{
    return rfs_sort_into_buckets(tabled->view.parent, ((const Partition *)tabled)->scorer, error);
}

static bool find_bucket(RfsView *view, size_t bucket, RfsRange *range, GError **error)
{
    g_autoptr(RfsBlock) table = rfs_tabled_buckets(view, error);
    g_auto(RfsBucketCursor) cursor = {table};

    return table && rfs_bucket_places(&cursor, bucket, range, error);
}

static bool count_partition(RfsView *view, uint64_t *count, GError **error)
{
    RfsRange last;

    if (!find_bucket(view, ((Partition *)view)->scorer.highest - 1, &last, error))
        return false;
    *count = last.end;
    return true;
}

bool rfs_partition_bucket(RfsView *view, size_t bucket, RfsRange *range, GError **error)
{
    uint64_t count;
    return rfs_view_count(view, &count, error) && find_bucket(view, bucket, range, error);
}

bool rfs_partition_find(RfsView *view, RfsRange range, uint64_t parent_position, uint64_t *position,
                        GError **error)
{
    g_autoptr(RfsBlock) table = rfs_tabled_buckets(view, error);
    g_auto(RfsBucketCursor) cursor = {table};
    uint32_t found;

    for (uint64_t low = range.start, high = range.end; table && low < high;) {
        *position = low + (high - low) / 2;
        if (!rfs_bucket_position(&cursor, *position, &found, error))
            return false;
        if (found == parent_position)
            return true;
        if (found < parent_position)
            low = *position + 1;
        else
            high = *position;
    }
    *position = range.end;
    return table;
}

static bool shard_of(const void *collection, uint64_t number, RfsScoreCursors *cursors,
                     uint32_t *bucket, GError **error)
{
    *bucket = rfs_collection_shard_of(collection, number)->number;
    return true;
}

RfsView *rfs_view_new_by_shard(RfsView *parent)
{
    Partition *partition = rfs_view_new_reordering(parent, build_table, NULL, sizeof *partition);

    partition->scorer = (RfsScorer){shard_of, parent->collection, parent->collection->shards->len,
                                    .reads_nothing = true};
    return &partition->tabled.view;
}

static bool split_of(const void *collection, uint64_t number, RfsScoreCursors *cursors,
                     uint32_t *bucket, GError **error)
{
    *bucket = rfs_collection_split_number(collection,
                                          rfs_collection_shard_of(collection, number)->number);
    return true;
}

RfsView *rfs_view_new_by_split(RfsView *parent)
{
    Partition *partition = rfs_view_new_reordering(parent, build_table, NULL, sizeof *partition);

    partition->scorer = (RfsScorer){split_of, parent->collection,
                                    parent->collection->splits->len + 1, .reads_nothing = true};
    return &partition->tabled.view;
}

static bool some_lack_an_image(const RfsCollection *collection)
{
    return collection->damaged_count ||
           !rfs_key_is_in_all(&collection->schema->image->stats, collection->count);
}

static bool class_of(const void *data, uint64_t number, RfsScoreCursors *cursors, uint32_t *bucket,
                     GError **error)
{
    const RfsCollection *collection = data;
    const RfsSchema *schema = collection->schema;
    const RfsClasses *classes = collection->classes;
    RfsFeatureCell image = {.count = 1};
    RfsRecord record;
    RfsValues label;

    if (!rfs_collection_locate(collection, number, &cursors->index, &record, error) ||
        (some_lack_an_image(collection) &&
         !rfs_column_feature(rfs_schema_column(schema, schema->image), &record,
                             &cursors->columns[0], &image, error)) ||
        !rfs_column_values(rfs_schema_column(schema, schema->label), &record, &cursors->columns[1],
                           &label, error))
        return false;

    const RfsClass *class = image.count ? rfs_classes_of(classes, label) : NULL;
    *bucket = (uint32_t)(class ? (size_t)(class - classes->all) : classes->count);
    return rfs_pager_check(label.pager, error);
}

RfsView *rfs_view_new_by_class(RfsView *parent)
{
    static const RfsViewType type = {rfs_tabled_map_buckets, count_partition};
    Partition *partition = rfs_view_derive(parent, &type, sizeof *partition, RFS_UNCOUNTED);
    const RfsCollection *collection = parent->collection;
    const RfsSchema *schema = collection->schema;
    RfsColumn *column =
        rfs_schema_column(schema, some_lack_an_image(collection) ? schema->image : schema->label);

    partition->tabled.build = build_table;
    partition->scorer =
        (RfsScorer){class_of, collection, (uint32_t)collection->classes->count, column};
    return &partition->tabled.view;
}
