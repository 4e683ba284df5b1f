#include "tree/page/page.h"

#include "base/text.h"
#include "schema/preview.h"
#include "schema/step_keys.h"
#include "tree/encoding/encodings.h"
#include "tree/rendering.h"
#include "view/walk.h"

#include <inttypes.h>

#define READ_BUDGET (64 * RFS_MIB)
#define EMBED_BUDGET (16 * RFS_MIB)
#define ELEMENT_BUDGET ((uint64_t)1 << 26)

#define PAYLOAD_TEXT 700
#define PAYLOAD_HEX 64

/* The policy holds even if some text were to get past the escaping. */
static const char opening[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; img-src data: file: 'self'; media-src data: file: 'self'\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n";

typedef struct {
    RfsItem items[RFS_PAGE_RECORDS];
    bool is_read[RFS_PAGE_RECORDS];
    size_t count;
} Plan;

/* A view of one record shows it at any size, so that each record can be seen somewhere. */
static bool make_plan(const RfsPage *page, Plan *plan, GError **error)
{
    g_auto(RfsWalk) walk = rfs_walk(page->view, page->positions.end);
    uint64_t budget = page->view->count == 1 ? UINT64_MAX : READ_BUDGET;

    plan->count = page->positions.end - page->positions.start;
    for (size_t i = 0; i < plan->count; i++) {
        RfsItem *item = &plan->items[i];

        *item = (RfsItem){page->file, page->positions.start + i};
        if (!rfs_walk_record(&walk, item->position, &item->record, error))
            return false;
        plan->is_read[i] = !item->record.damage && item->record.size <= budget;
        budget -= plan->is_read[i] ? item->record.size : 0;
    }
    return true;
}

static bool locate(RfsRecordIterator *records, uint64_t index, RfsSlice *slice, GError **error)
{
    const Plan *plan = records->data;
    const RfsItem *item = &plan->items[index];

    *slice =
        plan->is_read[index] ? rfs_whole_frame(&item->record, item->position, NULL) : (RfsSlice){0};
    return true;
}

/* After keep or drop, a record that could hold anything is not shown. */
static bool preview_payload(RfsPage *page, const RfsItem *item, const RfsRecordIterator *records,
                            GError **error)
{
    g_string_truncate(page->payload, 0);
    if (!item->example || page->view->kept ||
        (page->schema && !rfs_is_opaque(&item->record, item->example)))
        return true;
    return rfs_put_payload_preview(page->payload, records, PAYLOAD_TEXT, PAYLOAD_HEX,
                                   &page->payload_is_text, error);
}

static bool put_records(RfsPage *page, GError **error)
{
    g_autofree Plan *plan = g_new(Plan, 1);
    bool has_cards = false;

    if (!make_plan(page, plan, error))
        return false;

    g_auto(RfsRecordIterator) records = {{0, plan->count}, locate, plan};
    for (size_t i = 0; i < plan->count; i++) {
        RfsItem *item = &plan->items[i];

        if (plan->is_read[i] && !rfs_records_next(&records))
            break;
        item->example = plan->is_read[i] ? records.example : NULL;
        if (!preview_payload(page, item, &records, error))
            return false;
        if (!i && (has_cards = rfs_page_wants_cards(page, item)))
            rfs_html(page, "<div class=\"cards\">\n");
        else if (!i)
            rfs_html_table_head(page);
        (has_cards ? rfs_html_card : rfs_html_table_row)(page, item);
        rfs_spool_drain(page->spool);
    }
    rfs_html(page, !plan->count ? "<p class=\"panel empty\">This view has no records.</p>\n"
                   : has_cards  ? "</div>\n"
                                : "</table></div>\n");
    return rfs_records_check(&records, error);
}

static bool put_paged_records(RfsPage *page, GError **error)
{
    rfs_html_pager(page);
    if (!put_records(page, error))
        return false;
    if (page->file->end > RFS_PAGE_RECORDS)
        rfs_html_pager(page);
    return true;
}

static bool render(void *data, RfsSegments *out, GError **error)
{
    const RfsFile *file = data;
    const RfsCollection *collection = file->view->collection;
    uint64_t first = file->value * RFS_PAGE_RECORDS;
    g_autoptr(GString) payload = g_string_new(NULL);
    RfsPage page = {
        .file = file,
        .view = file->view,
        .schema = collection->schema,
        .positions = {first, MIN(first + RFS_PAGE_RECORDS, file->end)},
        .spool = &out->spool,
        .out = out->text,
        .embed_budget = EMBED_BUDGET,
        .element_budget = ELEMENT_BUDGET,
        .has_episodes = !rfs_collection_is_cut(collection) && !collection->boxes &&
                        rfs_has_step_keys(collection->schema, file->view->kept),
        .payload = payload,
    };

    rfs_html(&page, "%s<style>%s</style>\n", opening, rfs_page_style);
    rfs_html_heading(&page);
    rfs_html(&page, "<main>\n");
    if (!rfs_html_curves(&page, error) || !rfs_html_overview(&page, error) ||
        (!rfs_page_has_only_curves(&page) && !put_paged_records(&page, error)))
        return false;
    rfs_html(&page, "</main>\n");
    if (page.has_masks)
        rfs_html_mask_filter(&page);
    return rfs_html_file_links(&page, error);
}

bool rfs_find_page(RfsView *view, const char *text, uint64_t *number, GError **error)
{
    uint64_t count;

    if (!rfs_view_count(view, &count, error))
        return false;
    return (rfs_eat_number(&text, number) && strcmp(text, ".html") == 0 &&
            --*number < rfs_page_count(count)) ||
           rfs_fail(error, RFS_ERROR_PATH, "expected page-N.html with N from 1 to %" PRIu64,
                    rfs_page_count(count));
}

static bool measure_page(const RfsFile *file, uint64_t *size, GError **error)
{
    RfsRendering rendering;
    g_autoptr(RfsBlock) block =
        rfs_keep_rendering(file, 0, render, (void *)file, &rendering, error);

    if (block)
        *size = rendering.spilled + rendering.text.size;
    return block;
}

static bool read_page(const RfsFile *file, uint64_t client, uint64_t offset, uint8_t *buffer,
                      size_t *size, GError **error)
{
    RfsRendering rendering;
    g_autoptr(RfsBlock) block =
        rfs_keep_rendering(file, 0, render, (void *)file, &rendering, error);

    if (!block)
        return false;

    uint64_t end = rendering.spilled + rendering.text.size;
    *size = MIN(*size, end - MIN(offset, end));
    return rfs_rendering_copy_text(&rendering, offset, *size, buffer, error);
}

const RfsEncoding rfs_encoding_page = {.ops = &(const RfsFileOps){measure_page, read_page}};
