#include "column/column.h"

#include "column/record_pass.h"
#include "shard/deferral.h"

/* A glance at a few records should not cost a pass over a large shard. Their cells are made on the
 * spot, until that has cost a good share of what the pass would. A glance at a step of
 * any shard should not read whole episodes. */
#define SMALL_SHARD (64 * RFS_MIB)
#define GLANCE_COST (256 * RFS_KIB)
#define GLANCE_SHARE 32

struct RfsColumn {
    RfsParts *parts;
    RfsCellMaker make;
    const void *data;

    /* For a feature's. */
    const RfsKeyStats *key;
    uint64_t key_id;
    bool is_label;

    RfsColumn *input;  /* whose cells are all that it takes to make its own; may be NULL */
    RfsBundle *bundle; /* may be NULL */
    uint32_t index_in_bundle;

    _Atomic uint64_t glanced[]; /* for each shard */
};

static const RfsFeature *feature_in(const RfsColumn *column, const RfsExample *example)
{
    return rfs_example_find(example, column->key->key, column->key->is_sequence);
}

static void make_feature_cell(const void *column, const RfsRecord *record,
                              const RfsExample *example, GString *cell)
{
    rfs_put_feature_cell(cell, example, feature_in(column, example));
}

typedef struct {
    const RfsColumn *column;
    RfsCellWriter *cells;
    RfsLabelSet *labels;
} Building;

/* For a label's column, the record's label comes first. */
static void make_row(void *data, const RfsRecord *record, const RfsExample *example, GString *out)
{
    const RfsColumn *column = ((const Building *)data)->column;

    if (column->is_label)
        rfs_put_label(out, example, feature_in(column, example));
    column->make(column->data, record, example, out);
}

static void take_row(void *data, uint64_t number, RfsParser *made)
{
    const Building *building = data;

    if (building->column->is_label)
        rfs_label_set_take(building->labels, made);
    rfs_put(rfs_cell_writer_row(building->cells, number), made->rest);
}

static bool build_part(void *column, RfsShard *shard, RfsWriter *writer, RfsProgress *progress,
                       GError **error)
{
    g_autoptr(RfsCellWriter) cells = rfs_cell_writer_new(writer, RFS_SECTION_CELLS);
    g_autoptr(RfsLabelSet) labels = rfs_label_set_new();
    g_autoptr(GString) page = g_string_new(NULL);

    if (!rfs_pass_over_records(
            shard, (RfsRecordPass){make_row, take_row, &(Building){column, cells, labels}},
            progress, error))
        return false;
    rfs_cell_writer_finish(cells, shard->count);
    rfs_put_label_set(page, labels);
    rfs_writer_add(writer, RFS_SECTION_LABELS, 0, rfs_bytes_of_string(page));
    return true;
}

RfsColumn *rfs_column_new(size_t shard_count, RfsBytes recipe, RfsCellMaker make, const void *data)
{
    RfsColumn *column = g_malloc0(sizeof *column + shard_count * sizeof *column->glanced);

    *column = (RfsColumn){rfs_parts_new(shard_count, recipe, build_part, column), make, data};
    return column;
}

RfsColumn *rfs_column_new_feature(size_t shard_count, const RfsKeyStats *key, bool is_label)
{
    g_autoptr(GString) recipe = g_string_new(is_label ? "label" : "feature");

    rfs_put_varint(recipe, key->is_sequence);
    rfs_put(recipe, key->key);

    RfsColumn *column =
        rfs_column_new(shard_count, rfs_bytes_of_string(recipe), make_feature_cell, NULL);
    column->data = column;
    column->key = key;
    column->key_id = rfs_key_id(key->key, key->is_sequence);
    column->is_label = is_label;
    return column;
}

void rfs_column_rest_on(RfsColumn *column, RfsColumn *input)
{
    column->input = input;
}

void rfs_column_join(RfsColumn *column, RfsBundle *bundle, uint32_t index)
{
    column->bundle = bundle;
    column->index_in_bundle = index;
}

void rfs_column_free(RfsColumn *column)
{
    rfs_parts_free(column->parts);
    g_free(column);
}

/* The file that holds a shard's cells of this column alone, if there is one yet. */
static RfsSaved *saved_cells(const RfsColumn *column, const RfsShard *shard, unsigned *section)
{
    *section = RFS_SECTION_CELLS;
    if (column->key_id && column->key_id == shard->info->label_key)
        return (RfsSaved *)&shard->index;
    if (column->key_id && column->key_id == shard->spare_label_key) {
        *section = RFS_SECTION_SPARE_CELLS;
        return (RfsSaved *)&shard->index;
    }
    if (column->key_id && column->key_id == shard->info->image_key && !column->is_label) {
        *section = RFS_SECTION_IMAGE_CELLS;
        return (RfsSaved *)&shard->index;
    }
    return rfs_part(column->parts, shard);
}

static RfsSaved *bundled_cells(const RfsColumn *column, const RfsShard *shard)
{
    return column->bundle ? rfs_part(rfs_bundle_parts(column->bundle), shard) : NULL;
}

bool rfs_column_is_ready(const RfsColumn *column, const RfsShard *shard)
{
    unsigned section;

    if (column->input)
        return rfs_column_is_ready(column->input, shard);
    return !shard->has_examples ||
           (rfs_shard_is_open(shard) &&
            (saved_cells(column, shard, &section) || bundled_cells(column, shard)));
}

/* Takes what was saved, of either sort, before it builds anything. */
static bool open_cells(RfsColumn *column, RfsShard *shard, bool may_build, RfsProgress *progress,
                       GError **error)
{
    RfsParts *bundled = column->bundle ? rfs_bundle_parts(column->bundle) : NULL;

    if (!shard->has_examples)
        return true;
    if (!rfs_shard_open(shard, error))
        return false;
    if (!rfs_column_is_ready(column, shard) &&
        !rfs_parts_open(column->parts, shard, false, progress, error))
        return false;
    if (!rfs_column_is_ready(column, shard) && bundled &&
        !rfs_parts_open(bundled, shard, false, progress, error))
        return false;
    if (rfs_column_is_ready(column, shard) || !may_build)
        return true;

    RfsParts *built =
        bundled ? rfs_bundle_claim_build(column->bundle, shard, column->parts) : column->parts;
    return rfs_parts_open(built, shard, true, progress, error);
}

typedef struct {
    RfsColumn *column;
    GPtrArray *shards;
    RfsProgress progress;
} Preparation;

static bool prepare_shard(void *data, size_t index, GError **error)
{
    Preparation *preparation = data;

    return open_cells(preparation->column, preparation->shards->pdata[index], true,
                      &preparation->progress, error);
}

bool rfs_column_prepare_all(RfsColumn *column, const GPtrArray *shards, GError **error)
{
    g_autoptr(GPtrArray) unready = g_ptr_array_new();
    Preparation preparation = {
        column->input ? column->input : column, unready, {.activity = "reading features"}};

    for (unsigned i = 0; i < shards->len; i++) {
        RfsShard *shard = shards->pdata[i];
        if (rfs_column_is_ready(column, shard))
            continue;
        g_ptr_array_add(unready, shard);
        preparation.progress.context = shard->source->context;
        preparation.progress.total += shard->size;
    }
    if (!unready->len)
        return true;

    bool ok = rfs_scan_in_parallel(preparation.progress.context, unready->len, prepare_shard,
                                   &preparation, error);
    rfs_progress_end(&preparation.progress);
    return ok;
}

RfsBlock *rfs_column_labels(RfsColumn *column, RfsShard *shard, RfsProgress *progress,
                            GError **error)
{
    unsigned section;

    if (!open_cells(column, shard, true, progress, error))
        return NULL;

    RfsSaved *saved = saved_cells(column, shard, &section);
    return rfs_saved_only_page(
        saved, section == RFS_SECTION_SPARE_CELLS ? RFS_SECTION_SPARE_LABELS : RFS_SECTION_LABELS,
        error);
}

void rfs_column_cursor_clear(RfsColumnCursor *cursor)
{
    g_clear_pointer(&cursor->page, rfs_block_unref);
    if (cursor->made)
        g_string_free(cursor->made, true);
    if (cursor->payload)
        g_string_free(cursor->payload, true);
    rfs_parsed_record_clear(&cursor->parsed);
}

static bool make_cell(const RfsColumn *column, const RfsRecord *record, RfsColumnCursor *cursor,
                      RfsBytes *cell, GError **error)
{
    if (column->input ? !rfs_column_example(column->input, record, cursor, error)
                      : !rfs_record_load(record, &cursor->parsed, error))
        return false;
    cursor->made = cursor->made ? g_string_truncate(cursor->made, 0) : g_string_new(NULL);
    column->make(column->data, record, &cursor->parsed.example, cursor->made);
    *cell = rfs_bytes_of_string(cursor->made);
    return rfs_pager_check(cursor->parsed.example.pager, error);
}

static void count_glance(RfsColumn *column, const RfsRecord *record)
{
    column->glanced[record->shard->number] += MAX(record->frame_size, GLANCE_COST);
}

static bool is_worth_building(const RfsColumn *column, const RfsShard *shard)
{
    if (shard->size <= SMALL_SHARD && !shard->parent)
        return true;
    return column->glanced[shard->number] > shard->size / GLANCE_SHARE;
}

/* Leaves the cursor without a page if the record's cell is in no saved file. */
static bool move_cursor(RfsColumn *column, const RfsRecord *record, RfsColumnCursor *cursor,
                        GError **error)
{
    RfsShard *shard = record->shard;
    unsigned section;

    if (cursor->page && cursor->is_of_scan)
        rfs_block_demote(cursor->page);
    g_clear_pointer(&cursor->page, rfs_block_unref);
    if (!rfs_column_is_ready(column, shard)) {
        count_glance(column, record);
        if (!open_cells(column, shard, is_worth_building(column, shard), NULL, error))
            return false;
    }

    RfsSaved *own = saved_cells(column, shard, &section), *bundled = bundled_cells(column, shard);
    if (!own && !bundled)
        return true;
    cursor->shard = shard;
    cursor->is_bundled = !own;
    if (cursor->is_bundled)
        cursor->page = rfs_bundle_page(bundled, column->index_in_bundle, record->number,
                                       &cursor->place, error);
    else
        cursor->page = rfs_saved_page_at(own, section, record->number, &cursor->place, error);
    return cursor->page;
}

bool rfs_column_cell(RfsColumn *column, const RfsRecord *record, RfsColumnCursor *cursor,
                     RfsBytes *cell, GError **error)
{
    const RfsPagePlace *place = &cursor->place;
    const RfsGivenCell *given = &cursor->given;

    *cell = (RfsBytes){0};
    if (record->damage)
        return true;
    if (given->column == column && given->shard == record->shard &&
        given->number == record->number) {
        *cell = given->bytes;
        return true;
    }
    if (column->input)
        return make_cell(column, record, cursor, cell, error);

    bool is_on_page = cursor->page && cursor->shard == record->shard &&
                      record->number >= place->first && record->number < place->next;
    if (!is_on_page && !move_cursor(column, record, cursor, error))
        return false;
    if (!cursor->page)
        return make_cell(column, record, cursor, cell, error);

    RfsBytes page = rfs_block_bytes(cursor->page);
    uint64_t row = record->number - place->first;
    return (cursor->is_bundled ? rfs_bundle_cell(page, column->index_in_bundle, row, cell)
                               : rfs_page_cell(page, row, cell)) ||
           rfs_fail_malformed(error, &record->shard->index);
}

bool rfs_column_feature(RfsColumn *column, const RfsRecord *record, RfsColumnCursor *cursor,
                        RfsFeatureCell *cell, GError **error)
{
    RfsBytes bytes;

    if (!rfs_column_cell(column, record, cursor, &bytes, error))
        return false;
    return rfs_feature_cell_parse(cell, bytes, record->size) ||
           rfs_fail_malformed(error, &record->shard->index);
}

bool rfs_column_values(RfsColumn *column, const RfsRecord *record, RfsColumnCursor *cursor,
                       RfsValues *values, GError **error)
{
    RfsFeatureCell cell;

    if (!rfs_column_feature(column, record, cursor, &cell, error))
        return false;
    *values = rfs_list_values(cell.kind, cell.list);
    if (!cell.count || cell.list.size)
        return true;
    if (!rfs_record_load(record, &cursor->parsed, error))
        return false;

    const RfsFeature *feature = feature_in(column, &cursor->parsed.example);
    if (feature)
        *values = rfs_feature_values(&cursor->parsed.example, feature);
    return feature || rfs_fail_malformed(error, &record->shard->index);
}

/* Makes all that `out` has the body of a sized field. */
static void wrap(GString *out, unsigned field)
{
    g_autoptr(GString) head = g_string_new(NULL);

    rfs_put_varint(head, field << 3 | 2);
    rfs_put_varint(head, out->len);
    g_string_prepend_len(out, head->str, (gssize)head->len);
}

bool rfs_column_example(RfsColumn *column, const RfsRecord *record, RfsColumnCursor *cursor,
                        GError **error)
{
    RfsFeatureCell cell;

    if (!rfs_column_feature(column, record, cursor, &cell, error))
        return false;
    if (!cell.list.size)
        return rfs_record_load(record, &cursor->parsed, error);

    GString *payload = cursor->payload =
        cursor->payload ? g_string_truncate(cursor->payload, 0) : g_string_new(NULL);
    rfs_put(payload, cell.list);
    wrap(payload, cell.kind); /* a Feature */
    wrap(payload, 2);         /* the value of an entry */
    rfs_put_varint(payload, 1 << 3 | 2);
    rfs_put_sized(payload, column->key->key);
    wrap(payload, 1); /* Features */
    wrap(payload, 1); /* an Example */
    rfs_parsed_record_release(&cursor->parsed);
    rfs_decode(&rfs_example_decoder, &cursor->parsed.example, rfs_bytes_of_string(payload), NULL);
    return true;
}
