/* Encodings of one feature's tensors. */
#include "tree/encoding/encodings.h"

#include "present/npy.h"
#include "schema/forms.h"
#include "schema/typing.h"
#include "tree/items.h"

static const RfsSchema *schema_of(const RfsFile *file)
{
    return file->view->collection->schema;
}

static RfsColumn *forms_column(const RfsFile *file)
{
    return rfs_forms_column(schema_of(file), file->key);
}

static bool form_of(const RfsItem *item, RfsFormCell *cell, GError **error)
{
    return rfs_record_form(schema_of(item->file), item->file->key, &item->record, item->cursor,
                           cell, error);
}

static bool cell_of(const RfsItem *item, RfsFeatureCell *cell, GError **error)
{
    return rfs_column_feature(rfs_schema_column(schema_of(item->file), item->file->key),
                              &item->record, item->values_cursor, cell, error) &&
           (!cell->count || cell->list.size ||
            rfs_fail_malformed(error, &item->record.shard->index));
}

typedef bool (*Put)(const RfsFile *file, const RfsTensor *tensor, RfsSegments *out, GError **error);

static bool render_with(Put put, const RfsItem *item, RfsSegments *out, GError **error)
{
    const RfsFile *file = item->file;
    g_autoptr(GError) cause = NULL;
    RfsFeatureCell cell = {0};
    RfsTensor tensor;

    if (file->is_in_cells && !cell_of(item, &cell, error))
        return false;

    RfsFit fit =
        file->is_in_cells
            ? rfs_tensor_fit_numbers(&tensor, file->type, rfs_list_values(cell.kind, cell.list),
                                     cell.count, &cause)
            : rfs_tensor_fit(&tensor, file->type, item->example,
                             rfs_key_feature(file->key, item->example), &cause);
    return (fit == RFS_FIT_OK && put(file, &tensor, out, &cause)) ||
           rfs_item_fail(item, file->key, cause ? cause->message : "it has no value", error);
}

static bool measure_presented(const RfsItem *item, uint64_t *size, GError **error)
{
    const RfsPresenter *presenter = item->file->presenter;
    RfsFormCell cell;

    if (!form_of(item, &cell, error))
        return false;
    if (cell.fit != RFS_FIT_OK || !presenter->measure(presenter, &cell.form, size, NULL))
        *size = 1;
    return true;
}

static bool put_presented(const RfsFile *file, const RfsTensor *tensor, RfsSegments *out,
                          GError **error)
{
    const RfsPresenter *presenter = file->presenter;

    return presenter->measure(presenter, &tensor->form, &(uint64_t){0}, error) &&
           presenter->render(presenter, tensor, out, error);
}

static bool render_presented(const RfsItem *item, RfsSegments *out, GError **error)
{
    return render_with(put_presented, item, out, error);
}

const RfsEncoding rfs_encoding_presented = {
    .measure = measure_presented, .render = render_presented, .parses = true};

static RfsBlock *array_head(const RfsFile *file, uint64_t rows, const RfsForm *row, RfsBytes first,
                            GError **error)
{
    g_autoptr(GString) head = g_string_new(NULL);

    rfs_put_npy_header(head, &rows, row);
    rfs_put(head, first);
    return rfs_head_new(file, rfs_bytes_of_string(head), error);
}

static bool put_elements(const RfsFile *file, const RfsTensor *tensor, RfsSegments *out,
                         GError **error)
{
    return rfs_put_elements(out, tensor, rfs_dtype_shown(tensor->form.dtype), error);
}

static bool render_elements(const RfsItem *item, RfsSegments *out, GError **error)
{
    return render_with(put_elements, item, out, error);
}

static RfsBlock *stacked_head(const RfsFile *file, GError **error)
{
    return array_head(file, file->end - file->first, &file->form, (RfsBytes){0}, error);
}

static uint64_t stacked_size(const RfsFile *file)
{
    return rfs_form_size(&file->form);
}

static bool measure_nothing(const RfsItem *item, uint64_t *size, GError **error)
{
    *size = item->record.damage != NULL;
    return true;
}

const RfsEncoding rfs_encoding_stacked = {stacked_head, .uniform_size = stacked_size,
                                          .measure = measure_nothing, .render = render_elements,
                                          .parses = true};

/* A record that is damaged or does not fit keeps a place of one row. */
static bool count_rows(const RfsItem *item, uint64_t *rows, GError **error)
{
    RfsFormCell cell;

    if (!form_of(item, &cell, error))
        return false;
    *rows = cell.fit == RFS_FIT_OK ? rfs_form_rows(&cell.form) : cell.fit == RFS_FIT_WRONG;
    return true;
}

static uint64_t joined_size(const RfsFile *file)
{
    return rfs_typing_is_uniform(file->key->typing) ? rfs_form_size(&file->key->typing->form) : 0;
}

static bool measure_rows(const RfsItem *item, uint64_t *size, GError **error)
{
    *size = item->weight * rfs_form_size(&item->file->form);
    return true;
}

static RfsBlock *joined_head(const RfsFile *file, GError **error)
{
    RfsTotals totals;

    if (!rfs_items_add_up(file, &totals, error))
        return NULL;
    return array_head(file, totals.size ? totals.size / rfs_form_size(&file->form) : totals.weight,
                      &file->form, (RfsBytes){0}, error);
}

const RfsEncoding rfs_encoding_joined = {joined_head,
                                         .measure = measure_rows,
                                         .uniform_size = joined_size,
                                         .column = forms_column,
                                         .weigh = count_rows,
                                         .render = render_elements,
                                         .parses = true};

const RfsEncoding rfs_encoding_joined_bare = {.measure = measure_rows,
                                              .uniform_size = joined_size,
                                              .column = forms_column,
                                              .weigh = count_rows,
                                              .render = render_elements,
                                              .parses = true};

static RfsBlock *offsets_head(const RfsFile *file, GError **error)
{
    return array_head(file, file->end - file->first + 1, &(RfsForm){RFS_DTYPE_INT64},
                      rfs_bytes(&(int64_t){0}, sizeof(int64_t)), error);
}

static bool measure_offset(const RfsItem *item, uint64_t *size, GError **error)
{
    *size = sizeof(int64_t);
    return true;
}

static bool render_offset(const RfsItem *item, RfsSegments *out, GError **error)
{
    RfsFormCell cell;

    if (!form_of(item, &cell, error))
        return false;
    rfs_put64(out->text, item->weight_before + item->weight);
    return cell.fit != RFS_FIT_WRONG ||
           rfs_item_fail(item, item->file->key, "it does not fit its type", error);
}

const RfsEncoding rfs_encoding_offsets = {offsets_head, .measure = measure_offset,
                                          .column = forms_column, .weigh = count_rows,
                                          .render = render_offset};
