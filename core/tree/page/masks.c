/* Masks of classes, whose grey levels would all look black. */
#include "tree/page/page.h"

#include "tensor/png_rows.h"

#include <math.h>

#define MAX_SWATCHES 16

/* 0 is the background, and 255 is often a border or the only class. Between them, hues go round by
 * the golden ratio. */
static double mask_level(unsigned value, unsigned channel)
{
    double turns = 0.6 + 0.618034 * value - channel / 3.0;

    if (value == 0 || value == UINT8_MAX)
        return value ? 0.95 : 0.09;
    return 0.6 + 0.35 * cos(2 * G_PI * turns);
}

/* The browser decodes the masks, and looks each grey level up in these tables. */
void rfs_html_mask_filter(RfsPage *page)
{
    rfs_html(page, "<svg width=\"0\" height=\"0\"><filter id=\"classes\" "
                   "color-interpolation-filters=\"sRGB\"><feComponentTransfer>");
    for (unsigned channel = 0; channel < 3; channel++) {
        rfs_html(page, "<feFunc%c type=\"discrete\" tableValues=\"", "RGB"[channel]);
        for (unsigned value = 0; value <= UINT8_MAX; value++)
            rfs_html(page, value ? " %.2f" : "%.2f", mask_level(value, channel));
        rfs_html(page, "\"/>");
    }
    rfs_html(page, "</feComponentTransfer></filter></svg>\n");
}

static bool find_values(RfsPage *page, RfsPager *pager, RfsBytes png, bool *is_present)
{
    RfsPngHeader header;
    RfsBytes row = {0};

    if (!rfs_png_read_header(pager, png, &header, NULL) ||
        !rfs_page_spend(page, (uint64_t)header.width * header.height))
        return false;

    RfsPngRows *rows = rfs_png_rows_new(pager, png, NULL);
    bool ok = rows;
    while (ok && (ok = rfs_png_rows_next(rows, &row, NULL)) && row.size)
        for (size_t i = 0; i < row.size; i++)
            is_present[row.data[i]] = true;
    g_clear_pointer(&rows, rfs_png_rows_free);
    return ok;
}

void rfs_html_mask_legend(RfsPage *page, RfsPager *pager, RfsBytes png)
{
    bool is_present[UINT8_MAX + 1] = {0};
    unsigned count = 0;

    if (!find_values(page, pager, png, is_present)) {
        rfs_html(page, " <small>false colour</small>");
        return;
    }
    for (unsigned value = 0; value <= UINT8_MAX; value++)
        if (is_present[value] && count++ < MAX_SWATCHES)
            rfs_html(
                page,
                " <span class=\"swatch\" style=\"--colour:rgb(%.0f%% %.0f%% %.0f%%)\">%u</span>",
                100 * mask_level(value, 0), 100 * mask_level(value, 1), 100 * mask_level(value, 2),
                value);
    if (count > MAX_SWATCHES)
        rfs_html(page, " <small>and %u more</small>", count - MAX_SWATCHES);
}
