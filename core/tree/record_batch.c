#include "tree/record_batch.h"

#include "base/sort.h"
#include "base/text.h"
#include "schema/typing.h"
#include "shard/deferral.h"
#include "syntax/json_layout.h"
#include "tensor/elements.h"
#include "tree/encoding/encodings.h"
#include "tree/tree.h"
#include "view/walk.h"

#include <inttypes.h>

#define MAX_SIZE (1280 * RFS_KIB) /* but for the last record */
#define TASK_SIZE (64 * RFS_KIB)
#define ALIGNMENT 16

/* One record's value of one key. */
typedef struct {
    const RfsKey *key;
    const RfsFeature *feature;
    const RfsType *type; /* NULL for strings */
    RfsForm form;        /* as it is shown */
    uint32_t row;
    size_t offset; /* of its elements in the buffer */
} Cell;

typedef struct {
    RfsBatchRequest *request;
    RfsView *view;
    uint64_t end;     /* where the reader is known to go on to, or 0 if it jumps about */
    RfsSlice *slices; /* in the order of the rows */
    RfsExample *examples;
    uint8_t *frames, *arrays; /* the buffer, as it was given for each */
    size_t size;              /* of the buffer, so far */
    GArray *cells;
    GString *table;
    size_t task_count; /* of the step that is under way */
} Batch;

static void clear_batch(Batch *batch)
{
    for (size_t i = 0; batch->examples && i < batch->request->count; i++)
        rfs_example_clear(&batch->examples[i]);
    g_free(batch->examples);
    g_free(batch->slices);
    g_array_unref(batch->cells);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, clear_batch)

static size_t count_consecutive(const uint64_t *positions, size_t count)
{
    size_t run = 1;

    while (run < count && positions[run] == positions[0] + run)
        run++;
    return run;
}

/* What the arrays of any record take, as far as that is known. Packed ones can dwarf the record. */
static uint64_t known_array_size(const RfsView *view)
{
    const RfsSchema *schema = view->collection->schema;
    uint64_t size = 0;

    for (size_t i = 0; schema && i < schema->key_count; i++) {
        const RfsKey *key = &schema->keys[i];

        if (key->typing && rfs_typing_is_uniform(key->typing) && rfs_view_shows(view, key))
            size += rfs_form_size(&key->typing->form);
    }
    return size;
}

/* Scattered records of a lazy collection each need another shard, so those open side by side. */
static bool open_shards_soon(const Batch *batch, GError **error)
{
    const RfsCollection *collection = batch->view->collection;
    size_t count = batch->request->count;
    uint64_t numbers[RFS_MAX_BATCH_ROWS];

    memcpy(numbers, batch->request->positions, count * sizeof *numbers);
    if (!rfs_view_map(batch->view, NULL, numbers, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        rfs_shard_open_soon(rfs_collection_shard_of(collection, numbers[i]));
    return true;
}

static bool locate(Batch *batch, GError **error)
{
    const uint64_t *positions = batch->request->positions;
    uint64_t arrays = known_array_size(batch->view);
    g_auto(RfsWalk) walk = rfs_walk(batch->view, 0);
    size_t row = 0;

    for (size_t run_end = 0, cost = 0; row < batch->request->count && cost < MAX_SIZE; row++) {
        RfsSlice *slice = &batch->slices[row];

        if (row == run_end) {
            run_end += count_consecutive(positions + row, batch->request->count - row);
            walk.end = positions[run_end - 1] + 1;
        }
        if (!rfs_walk_frame(&walk, positions[row], slice, error) ||
            !rfs_record_check(&slice->record, error))
            return false;
        batch->size += slice->size;
        cost += MAX(slice->size, arrays);
    }
    batch->request->count = row;
    return true;
}

/* How many tasks are worth waking a thread for, if the work is on so many bytes. */
static size_t task_count(size_t size, size_t most)
{
    return CLAMP(size / TASK_SIZE, 1, most);
}

static RfsRange share_of(const Batch *batch, size_t count, size_t task)
{
    return (RfsRange){count * task / batch->task_count, count * (task + 1) / batch->task_count};
}

/* Reading reorders the slices, so it gets a copy. */
static RfsSlice *copy_slices(const Batch *batch, RfsRange rows)
{
    size_t size = (rows.end - rows.start) * sizeof(RfsSlice);
    return memcpy(g_malloc(size), batch->slices + rows.start, size);
}

static bool load_some(void *data, size_t task, GError **error)
{
    const Batch *batch = data;
    const RfsSchema *schema = batch->view->collection->schema;
    RfsRange rows = share_of(batch, batch->request->count, task);

    if (!batch->end) {
        g_autofree RfsSlice *slices = copy_slices(batch, rows);

        if (!rfs_read_slices(slices, rows.end - rows.start, error))
            return false;
    }
    for (size_t row = rows.start; schema && schema->key_count && row < rows.end; row++)
        rfs_record_parse(&batch->slices[row].record, batch->slices[row].target,
                         &batch->examples[row]);
    return true;
}

/* Nothing can be read ahead of scattered records, so their reads overlap instead. */
static bool load(Batch *batch, GError **error)
{
    const RfsBatchRequest *request = batch->request;
    const RfsShard *shard = rfs_shard_root(batch->slices->record.shard);
    RfsContext *context = shard->source->context;
    bool is_remote = rfs_source_outermost(shard->source)->object;

    if (!(batch->frames = request->reserve(request->data, batch->size, error)))
        return false;
    for (size_t row = 0, used = 0; row < request->count; used += batch->slices[row++].size)
        batch->slices[row].target = batch->frames + used;
    batch->examples = g_new0(RfsExample, request->count);
    if (!batch->end) {
        batch->task_count = is_remote || rfs_shard_is_compressed(shard)
                                ? request->count
                                : task_count(batch->size, request->count);
        return rfs_parallel_for(context->threads, batch->task_count,
                                is_remote ? rfs_context_scanners(context) : context->cores,
                                load_some, batch, error);
    }

    RfsReadContext reading = {request->folder->tree->scheduler, batch->view, request->client,
                              batch->end};
    g_autofree RfsSlice *slices = copy_slices(batch, (RfsRange){0, request->count});
    batch->task_count = 1;
    return rfs_scheduler_read(&reading, slices, request->count, error) &&
           load_some(batch, 0, error);
}

static RfsItem item_at(const Batch *batch, size_t row)
{
    return (RfsItem){.record = batch->slices[row].record, .example = &batch->examples[row]};
}

static bool fail_in_cell(const Batch *batch, const Cell *cell, const GError *cause, GError **error)
{
    RfsItem item = item_at(batch, cell->row);
    return rfs_item_fail(&item, cell->key, cause->message, error);
}

/* JSON shows it as one number, and no type gives it a shape. */
static bool is_scalar(const RfsKey *key, const RfsType *type)
{
    return !key->is_list && !key->stats.is_sequence && type->packing == RFS_PACKING_NUMBERS &&
           (!type->dim_count || (type->dim_count == 1 && rfs_type_has_free_dim(type)));
}

static bool is_list_of_strings(const Cell *cell)
{
    return cell->key->is_list || cell->feature->is_sequence;
}

static bool add_cell(Batch *batch, Cell cell, GError **error)
{
    const RfsFeature *feature = cell.feature;
    g_autoptr(GError) cause = NULL;
    RfsTensor tensor;

    if (!cell.key->typing && feature->kind <= RFS_KIND_BYTES) {
        if (feature->count || is_list_of_strings(&cell))
            g_array_append_val(batch->cells, cell);
        return true;
    }
    cell.type = cell.key->typing ? &cell.key->typing->type : rfs_flat_type(feature->kind);

    bool has_no_shape = is_scalar(cell.key, cell.type);
    RfsFit fit = rfs_tensor_fit(&tensor, cell.type, &batch->examples[cell.row], feature, &cause);
    if (fit == RFS_FIT_WRONG)
        return fail_in_cell(batch, &cell, cause, error);
    if (fit == RFS_FIT_ABSENT || (has_no_shape && !feature->count))
        return true;
    cell.form = has_no_shape ? (RfsForm){tensor.form.dtype} : tensor.form;
    cell.form.dtype = rfs_dtype_shown(cell.form.dtype);
    g_array_append_val(batch->cells, cell);
    return true;
}

static void begin_part(Batch *batch, const RfsKey *key, size_t row, const char *how)
{
    GString *out = batch->table;

    rfs_json_start_item(out, RFS_JSON_INLINE);
    rfs_put_text(out, "[");
    if (key) {
        g_autoptr(GString) name = g_string_new(NULL);

        rfs_put_column_name(name, batch->view->collection->schema, key);
        rfs_put_json_string(out, rfs_bytes_of_string(name));
    } else {
        rfs_put_text(out, "null");
    }
    rfs_put_decimal(g_string_append_c(out, ','), row, 0);
    rfs_put_json_text(g_string_append_c(out, ','), how);
    rfs_put_text(out, ",[");
}

static void put_number(GString *out, uint64_t number)
{
    rfs_json_start_item(out, RFS_JSON_INLINE);
    rfs_put_decimal(out, number, 0);
}

static void put_edges(Batch *batch, RfsBytes string)
{
    uint64_t start = string.size ? (uint64_t)(string.data - batch->frames) : 0;

    put_number(batch->table, start);
    put_number(batch->table, start + string.size);
}

static void put_payload(Batch *batch, size_t row)
{
    const RfsSlice *slice = &batch->slices[row];

    begin_part(batch, NULL, row, "bytes");
    put_edges(batch, rfs_bytes(slice->target + slice->record.payload_offset, slice->record.size));
    rfs_put_text(batch->table, "]]");
}

static bool add_row(Batch *batch, uint32_t row, GError **error)
{
    const RfsSchema *schema = batch->view->collection->schema;
    RfsExample *example = &batch->examples[row];
    const RfsKey *key = NULL;

    RfsItem item = item_at(batch, row);
    if (batch->view->kept && !rfs_check_narrowable(&item, error))
        return false;
    if (!batch->view->kept && !example->feature_count)
        put_payload(batch, row);
    for (uint32_t i = 0; i < example->feature_count; i++) {
        key = rfs_schema_key_after(schema, key, &example->features[i]);
        if (rfs_view_shows(batch->view, key) &&
            !add_cell(batch, (Cell){key, &example->features[i], .row = row}, error))
            return false;
    }
    return true;
}

/* Whether `next` belongs to the part that `last` is in. */
static bool continues(const Cell *last, const Cell *next)
{
    return next->key == last->key && next->row == last->row + 1 && next->type == last->type &&
           (last->type ? rfs_form_equal(&next->form, &last->form) : !is_list_of_strings(last));
}

static void put_strings(Batch *batch, Cell *const *cells, size_t count)
{
    begin_part(batch, cells[0]->key, cells[0]->row,
               is_list_of_strings(cells[0]) ? "list" : "bytes");
    for (Cell *const *cell = cells; cell < cells + count; cell++) {
        RfsValues values = rfs_feature_values(&batch->examples[(*cell)->row], (*cell)->feature);

        for (RfsValue value; rfs_values_next(&values, &value);)
            put_edges(batch, value.bytes);
    }
    rfs_put_text(batch->table, "]]");
}

/* Also gives them their places. */
static void put_arrays(Batch *batch, Cell *const *cells, size_t count)
{
    const RfsTyping *typing = cells[0]->key->typing;
    const RfsForm *form = &cells[0]->form;
    const RfsDtypeInfo *dtype = &rfs_dtypes[form->dtype];

    batch->size = rfs_round_up(batch->size, ALIGNMENT);
    begin_part(batch, cells[0]->key, cells[0]->row,
               typing && rfs_typing_is_uniform(typing) ? "stacked" : "arrays");
    put_number(batch->table, count);
    for (unsigned i = 0; i < form->rank; i++)
        put_number(batch->table, (uint64_t)form->dims[i]);
    g_string_append_printf(batch->table, "],\"%c%d\",%zu]", dtype->letter, dtype->size,
                           batch->size);
    for (size_t i = 0; i < count; i++, batch->size += rfs_form_size(form))
        cells[i]->offset = batch->size;
}

/* By key, and then by row. */
static Cell **sort_cells(const Batch *batch)
{
    Cell *cells = (Cell *)batch->cells->data;
    size_t count = batch->cells->len;
    g_autofree uint64_t *order = g_new(uint64_t, 2 * count);
    Cell **sorted = g_new(Cell *, count);

    for (size_t i = 0; i < count; i++)
        order[i] = (uint64_t)(cells[i].key - batch->view->collection->schema->keys) << 32 | i;
    rfs_radix_sort(order, order + count, count, 32);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &cells[(uint32_t)order[i]];
    return sorted;
}

static void put_cells(Batch *batch)
{
    size_t count = batch->cells->len;
    g_autofree Cell **cells = count ? sort_cells(batch) : NULL;

    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && continues(cells[end - 1], cells[end]))
            end++;
        (cells[first]->type ? put_arrays : put_strings)(batch, cells + first, end - first);
    }
}

static bool copy_array(const Batch *batch, const Cell *cell, GError **error)
{
    g_autoptr(GError) cause = NULL;
    RfsTensor tensor;
    g_auto(RfsElements) elements = {&tensor};

    rfs_tensor_fit(&tensor, cell->type, &batch->examples[cell->row], cell->feature, NULL);
    return rfs_elements_read(&elements, cell->form.dtype, batch->arrays + cell->offset,
                             rfs_form_count(&cell->form), &cause) ||
           fail_in_cell(batch, cell, cause, error);
}

static bool copy_some_arrays(void *data, size_t task, GError **error)
{
    const Batch *batch = data;
    RfsRange share = share_of(batch, batch->cells->len, task);

    for (const Cell *cell = (Cell *)batch->cells->data + share.start;
         cell < (Cell *)batch->cells->data + share.end; cell++)
        if (cell->type && !copy_array(batch, cell, error))
            return false;
    return true;
}

static bool copy_arrays(Batch *batch, size_t size, GError **error)
{
    const RfsContext *context = batch->view->collection->context;

    if (!batch->cells->len)
        return true;
    batch->arrays = batch->request->reserve(batch->request->data, batch->size, error);
    batch->task_count = task_count(size, batch->cells->len);
    return batch->arrays && rfs_parallel_for(context->threads, batch->task_count, context->cores,
                                             copy_some_arrays, batch, error);
}

bool rfs_read_record_batch(RfsBatchRequest *request, GString *table, GError **error)
{
    g_assert(request->count);

    const uint64_t *positions = request->positions;
    RfsView *view = request->folder->view;
    bool is_in_order = count_consecutive(positions, request->count) == request->count;
    uint64_t end = is_in_order ? positions[request->count - 1] + 1 : 0;
    g_auto(Batch) batch = {request,
                           view,
                           end,
                           g_new(RfsSlice, request->count),
                           .cells = g_array_new(false, false, sizeof(Cell)),
                           .table = table};

    for (size_t i = 0; i < request->count; i++)
        if (positions[i] >= view->count)
            return rfs_fail(error, RFS_ERROR_USAGE, "the view has no position %" PRIu64,
                            positions[i]);
    if ((!is_in_order && view->collection->deferral && !open_shards_soon(&batch, error)) ||
        !locate(&batch, error) || !load(&batch, error))
        return false;
    rfs_put_text(table, "[");
    for (uint32_t row = 0; row < request->count; row++)
        if (!add_row(&batch, row, error))
            return false;

    size_t frames_size = batch.size;
    put_cells(&batch);
    rfs_put_text(table, "]");
    request->size = batch.size;
    return copy_arrays(&batch, batch.size - frames_size, error);
}
