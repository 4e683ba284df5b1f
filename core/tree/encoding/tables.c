/* Parquet files and summaries, which are not rows of items. */
#include "tree/encoding/encodings.h"

#include "parquet/row_group.h"
#include "summary/summary.h"
#include "tree/tree.h"

#include <stdatomic.h>

/* Copies what `source` has from `offset` on, up to `size`, and returns how much that is. */
static size_t copy_from(RfsBytes source, uint64_t offset, uint8_t *target, size_t size)
{
    size = MIN(size, source.size - MIN(offset, source.size));
    if (size)
        memcpy(target, source.data + offset, size);
    return size;
}

/* It stops at the end of one of the footer's three parts. */
static size_t copy_footer(const RfsParquetPlan *plan, uint64_t offset, uint8_t *target, size_t size)
{
    size_t start = plan->class_names_at, end = start + plan->class_names.size;

    if (offset < start)
        return copy_from(rfs_bytes(plan->footer.data, start), offset, target, size);
    return offset < end ? copy_from(plan->class_names, offset - start, target, size)
                        : copy_from(plan->footer, offset - plan->class_names.size, target, size);
}

static RfsBlock *make_plan(void *data, GError **error)
{
    const RfsFile *file = data;
    return rfs_parquet_plan_new(file->view, (RfsRange){file->first, file->end},
                                rfs_file_column(file), error);
}

static RfsBlock *plan_of(const RfsFile *file, GError **error)
{
    static const RfsBlockKind plans = {make_plan, .is_costly = true};
    return rfs_cache_get(rfs_view_cache(file->view), rfs_file_key(file, &plans, 0), (void *)file,
                         error);
}

static bool measure_parquet(const RfsFile *file, uint64_t *size, GError **error)
{
    g_autoptr(RfsBlock) plan = plan_of(file, error);

    if (plan)
        *size = rfs_parquet_size((const RfsParquetPlan *)plan->data);
    return plan;
}

/* A row group that is in row order is read as a file with an item for each row. */
typedef struct {
    RfsFile file;
    const RfsRowGroup *group;
} Rows;

static const RfsRowGroup *group_of(const RfsFile *rows)
{
    return ((const Rows *)rows)->group;
}

/* A damaged record is alone in its group, and has no outline to measure. */
static uint64_t lone_row_size(const RfsFile *rows)
{
    RfsRange bytes = rfs_row_group_bytes(group_of(rows));
    return rows->end - rows->first == 1 ? bytes.end - bytes.start : 0;
}

static bool measure_row(const RfsItem *item, uint64_t *size, GError **error)
{
    const RfsRowGroup *group = group_of(item->file);
    RfsBytes cell;

    return rfs_column_cell(group->plan->outlines, &item->record, item->cursor, &cell, error) &&
           rfs_row_measure(group, item->position, cell, size, error);
}

static bool render_row(const RfsItem *item, RfsSegments *out, GError **error)
{
    return rfs_row_render(group_of(item->file), item->position, item->example, out, error);
}

static bool read_rows(const RfsFile *file, const RfsRowGroup *group, uint64_t offset,
                      uint8_t *buffer, size_t *size, GError **error)
{
    static const RfsEncoding encoding = {.measure = measure_row,
                                         .uniform_size = lone_row_size,
                                         .render = render_row,
                                         .parses = true,
                                         .is_table = true};
    const uint64_t *positions = group->plan->positions + group->index;
    Rows rows = {{file->tree, &encoding, file->view, positions[0], positions[1],
                  .owner = file->owner, .entry = file->entry},
                 group};

    return rfs_file_read(&rows.file, group->reading.client, offset, buffer, size, error);
}

static RfsBlock *make_group(void *group, GError **error)
{
    return rfs_row_group_make(group, error);
}

static bool read_group(const RfsFile *file, RfsRowGroup *group, uint64_t offset, uint8_t *buffer,
                       size_t *size, GError **error)
{
    static const RfsBlockKind groups = {make_group};

    if (rfs_row_group_is_in_row_order(group))
        return read_rows(file, group, offset, buffer, size, error);

    g_autoptr(RfsBlock) block = rfs_cache_get(
        rfs_view_cache(file->view), rfs_file_key(file, &groups, 2 * group->index + group->is_light),
        group, error);
    if (!block)
        return false;

    RfsRowGroupBlock *made = (RfsRowGroupBlock *)block->data;
    RfsBytes bytes = rfs_bytes(made->bytes, block->size - sizeof *made);
    *size = copy_from(bytes, offset, buffer, *size);
    if (atomic_fetch_add(&made->served, *size) + *size >= bytes.size)
        rfs_block_demote(block);
    return true;
}

/* Reads up to the end of the part of the file that `offset` is in. */
static bool read_part(const RfsFile *file, RfsRowGroup *group, uint64_t offset, uint8_t *buffer,
                      size_t *size, GError **error)
{
    const RfsParquetPlan *plan = group->plan;
    uint64_t zeros_end = plan->footer_start;

    if (offset < strlen(RFS_PARQUET_MAGIC) || offset >= plan->footer_start) {
        *size = offset >= plan->footer_start
                    ? copy_footer(plan, offset - plan->footer_start, buffer, *size)
                    : copy_from(rfs_bytes_of_text(RFS_PARQUET_MAGIC), offset, buffer, *size);
        return true;
    }
    for (int is_light = false; is_light <= true; is_light++) {
        group->is_light = is_light;
        group->index = rfs_count_up_to(plan->parts[is_light].ends, plan->group_count, offset);
        if (group->index == plan->group_count)
            continue;

        uint64_t start = rfs_row_group_bytes(group).start;
        if (start <= offset)
            return read_group(file, group, offset - start, buffer, size, error);
        zeros_end = MIN(zeros_end, start);
    }
    memset(buffer, 0, *size = MIN(*size, zeros_end - offset));
    return true;
}

static bool read_parquet(const RfsFile *file, uint64_t client, uint64_t offset, uint8_t *buffer,
                         size_t *size, GError **error)
{
    g_autoptr(RfsBlock) plan = plan_of(file, error);
    size_t done = 0;

    if (!plan)
        return false;

    RfsRowGroup group = {(const RfsParquetPlan *)plan->data,
                         .reading = rfs_file_reading(file, client)};
    for (size_t some = 1; some && done < *size; done += some) {
        some = *size - done;
        if (!read_part(file, &group, offset + done, buffer + done, &some, error))
            return false;
    }
    *size = done;
    return true;
}

const RfsEncoding rfs_encoding_parquet = {
    .saved_sizes = {"parquet", .version = 1, .put_recipe = rfs_put_outline_recipe,
                    .put_cell = rfs_put_outline},
    .is_table = true,
    .ops = &(const RfsFileOps){measure_parquet, read_parquet},
    .unit_size = RFS_ROW_GROUP_BYTES,
};

static RfsBlock *make_summary(void *view, GError **error)
{
    return rfs_summarize(view, error);
}

static const RfsBlockKind summaries = {make_summary, .is_costly = true};

static bool measure_summary(const RfsFile *file, uint64_t *size, GError **error)
{
    g_autoptr(RfsBlock) json = rfs_view_table(file->view, &summaries, error);

    if (json)
        *size = json->size;
    return json;
}

static bool read_summary(const RfsFile *file, uint64_t client, uint64_t offset, uint8_t *buffer,
                         size_t *size, GError **error)
{
    g_autoptr(RfsBlock) json = rfs_view_table(file->view, &summaries, error);

    if (json)
        *size = copy_from(rfs_block_bytes(json), offset, buffer, *size);
    return json;
}

const RfsEncoding rfs_encoding_summary = {.ops =
                                              &(const RfsFileOps){measure_summary, read_summary}};
