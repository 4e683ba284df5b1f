#include "column/feature_indexer.h"

#include "column/categories.h"
#include "column/cells.h"
#include "column/key_stats.h"
#include "column/label_set.h"

typedef struct {
    GString *key; /* NULL if there is no such column */
    RfsCellWriter *cells;
} Column;

typedef struct {
    RfsWriter *writer;
    const RfsDecoder *decoder;
    RfsExample example;
    uint64_t looks[RFS_LOOKS_WRONG + 1];
    bool has_unknown_fields, has_tensor_records;
    RfsStats *stats;
    size_t known_keys;
    bool label_is_spare;
    Column image, label;
    RfsLabelSet *labels;
    bool has_boxes;
    RfsCategories *categories;
} Indexer;

static void *begin(RfsWriter *writer, const RfsDecoder *decoder)
{
    Indexer *indexer = g_new(Indexer, 1);

    *indexer = (Indexer){writer, decoder, .stats = rfs_stats_new(), .labels = rfs_label_set_new(),
                         .categories = rfs_categories_new()};
    return indexer;
}

static void clear_column(Column *column)
{
    if (!column->key)
        return;
    g_string_free(column->key, true);
    rfs_cell_writer_free(column->cells);
}

static void free_indexer(void *state)
{
    Indexer *indexer = state;

    rfs_example_clear(&indexer->example);
    rfs_stats_free(indexer->stats);
    clear_column(&indexer->image);
    clear_column(&indexer->label);
    rfs_label_set_free(indexer->labels);
    rfs_categories_free(indexer->categories);
    g_free(indexer);
}

static const RfsFeature *find_usual(const RfsExample *example, const char *const *keys)
{
    const RfsFeature *feature = rfs_find_first_feature(example, keys);
    return feature && feature->count <= 1 ? feature : NULL;
}

static const RfsFeature *find_image(const RfsExample *example)
{
    const RfsFeature *found = find_usual(example, rfs_usual_image_keys);

    for (uint32_t i = 0; !found && i < example->feature_count; i++) {
        const RfsFeature *feature = &example->features[i];
        RfsValues values = rfs_feature_values(example, feature);
        RfsValue value;

        if (!feature->is_sequence && feature->kind == RFS_KIND_BYTES && feature->count == 1 &&
            rfs_values_next(&values, &value) &&
            rfs_media_is_image(rfs_binary_media_of(values.pager, value.bytes)))
            found = feature;
    }
    return found;
}

static Column column_for(Indexer *indexer, const RfsFeature *feature, unsigned section)
{
    if (!feature)
        return (Column){0};
    return (Column){g_string_new_len((const char *)feature->key.data, (gssize)feature->key.size),
                    rfs_cell_writer_new(indexer->writer, section)};
}

static const RfsFeature *add_cell(Column *column, uint64_t record, const RfsExample *example)
{
    if (!column->key)
        return NULL;

    const RfsFeature *feature = rfs_example_find(example, rfs_bytes_of_string(column->key), false);
    rfs_put_feature_cell(rfs_cell_writer_row(column->cells, record), example, feature);
    return feature;
}

/* A guess from the first record. If it is wrong, the right columns are built on first use. */
static void choose_columns(Indexer *indexer, const RfsExample *example)
{
    const RfsFeature *label = find_usual(example, rfs_usual_label_keys);

    indexer->label_is_spare = !label;
    indexer->image = column_for(indexer, find_image(example), RFS_SECTION_IMAGE_CELLS);
    indexer->label = label ? column_for(indexer, label, RFS_SECTION_CELLS)
                           : column_for(indexer, find_usual(example, rfs_spare_label_keys),
                                        RFS_SECTION_SPARE_CELLS);
}

static void add(void *state, uint64_t record, const RfsFrame *frame)
{
    Indexer *indexer = state;
    RfsExample *example = &indexer->example;

    rfs_example_begin(example, frame->pager ? rfs_pager_payload(frame->pager) : frame->payload,
                      frame->pager);
    if (example->payload.data)
        indexer->decoder->survey(indexer->decoder, example);
    indexer->looks[example->looks]++;
    indexer->has_unknown_fields |= example->has_unknown_fields;
    indexer->has_tensor_records |= example->is_tensor;
    if (!example->feature_count)
        return;

    if (!indexer->known_keys)
        choose_columns(indexer, example);
    rfs_stats_add(indexer->stats, example);
    if (indexer->known_keys != rfs_stats_key_count(indexer->stats)) {
        indexer->known_keys = rfs_stats_key_count(indexer->stats);
        indexer->has_boxes |= rfs_find_first_feature(example, rfs_box_label_keys) != NULL;
    }
    add_cell(&indexer->image, record, example);
    rfs_label_set_add(indexer->labels, example, add_cell(&indexer->label, record, example));
    if (indexer->has_boxes)
        rfs_categories_add(indexer->categories, example);
}

static uint64_t finish_column(Column *column, uint64_t count)
{
    if (!column->key)
        return 0;
    rfs_cell_writer_finish(column->cells, count);
    return rfs_key_id(rfs_bytes_of_string(column->key), false);
}

/* Examples are told by majority, since a few records of any other protobuf may happen to look
 * right. Other messages are there because the user says so. */
static bool holds_what_it_reads(const Indexer *indexer)
{
    uint64_t right = indexer->looks[RFS_LOOKS_RIGHT];
    return right && (indexer->decoder->message || right >= indexer->looks[RFS_LOOKS_WRONG]);
}

static void add_page(const Indexer *indexer, unsigned section, GString *page)
{
    rfs_writer_add(indexer->writer, section, 0, rfs_bytes_of_string(page));
    g_string_truncate(page, 0);
}

/* The sections of version 1 have to stay as they were, so a spare label has its own. */
static void finish(void *state, RfsShardInfo *info)
{
    Indexer *indexer = state;
    g_autoptr(GString) page = g_string_new(NULL);
    g_autoptr(RfsLabelSet) none = rfs_label_set_new();
    bool is_spare = indexer->label_is_spare;

    info->stray_count = indexer->looks[RFS_LOOKS_WRONG];
    if (!holds_what_it_reads(indexer))
        return;

    uint64_t label_key = finish_column(&indexer->label, info->count);
    info->flags |= RFS_SHARD_EXAMPLES |
                   (indexer->has_unknown_fields ? RFS_SHARD_UNKNOWN_FIELDS : 0) |
                   (indexer->has_tensor_records ? RFS_SHARD_TENSOR_RECORDS : 0);
    info->image_key = finish_column(&indexer->image, info->count);
    info->label_key = is_spare ? 0 : label_key;

    rfs_put_stats(page, indexer->stats);
    add_page(indexer, RFS_SECTION_STATS, page);
    rfs_put_label_set(page, is_spare ? none : indexer->labels);
    add_page(indexer, RFS_SECTION_LABELS, page);

    rfs_put64(page, is_spare ? label_key : 0);
    rfs_put_value_stats(page, indexer->stats);
    add_page(indexer, RFS_SECTION_VALUE_STATS, page);
    rfs_put_categories(page, indexer->categories);
    add_page(indexer, RFS_SECTION_CATEGORIES, page);
    rfs_put_label_set(page, is_spare ? indexer->labels : none);
    add_page(indexer, RFS_SECTION_SPARE_LABELS, page);
}

const RfsScanListener rfs_feature_indexer = {begin, add, finish, free_indexer};
