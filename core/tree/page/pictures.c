/* Pictures and clips, encoded or raw. */
#include "tree/page/page.h"

#include "present/image_size.h"
#include "schema/image_role.h"
#include "schema/preview.h"
#include "tree/layout/layouts.h"
#include "tree/page/thumbnail.h"

/* A page of raw RGB pictures of this size just fits the budget. */
#define PICTURE_SIDE 288
#define FRAME_SIDE 96
#define STRIP_FRAMES 6

/* A smaller picture is enlarged with sharp pixels. */
#define LEAST_SMOOTH_SIDE 128

typedef struct {
    RfsMediaFile file;
    RfsPager *pager;
    RfsBytes content;  /* may be empty */
    RfsImageSize size; /* may be zeros */
    bool is_mask;
} Picture;

/* Classes 1, 2 and 3 would all be black. Other kinds of PNG have colours of their own. */
static bool is_grey_png(const Picture *picture)
{
    RfsPngPixel pixel = rfs_png_pixel(picture->pager, picture->content);
    return pixel.depth == 8 && pixel.is_grey;
}

static Picture encoded_picture(const RfsItem *item, const RfsKey *key, uint32_t index,
                               RfsBytes value)
{
    RfsPager *pager = item->example->pager;
    Picture picture = {{key, item->position, index, rfs_media_of(pager, value)}, pager, value};

    picture.size = rfs_image_size(pager, value);
    picture.is_mask = is_grey_png(&picture) && rfs_key_is_named_as_mask(key);
    return picture;
}

static Picture raw_picture(const RfsItem *item, const RfsKey *key, const RfsRaster *raster,
                           const RfsThumbnail *thumbnail)
{
    RfsMedia media = rfs_key_picture(key) ? RFS_MEDIA_PNG : RFS_MEDIA_NPY;

    return (Picture){
        .file = {key, item->position, 0, media, .is_presented = true},
        .content = thumbnail->png ? rfs_bytes_of_string(thumbnail->png) : (RfsBytes){0},
        .size = {raster->width, raster->height},
        .is_mask = raster->keeps_values && raster->channels == 1 && rfs_key_is_named_as_mask(key),
    };
}

/* Leaves the link open, for boxes. It takes up `share` of the width that it is given. */
static void begin_picture(RfsPage *page, const Picture *picture, double share)
{
    RfsImageSize size = picture->size;
    bool is_sharp = size.width && MAX(size.width, size.height) < LEAST_SMOOTH_SIDE;

    page->has_masks |= picture->is_mask;
    rfs_html(page, "<a href=\"");
    rfs_html_file_address(page, &picture->file);
    if (size.width && size.height)
        rfs_html(page, "\" style=\"aspect-ratio:%u/%u;width:%.2f%%", size.width, size.height,
                 100 * share);
    rfs_html(page, "\"><img alt=\"%s\" loading=\"lazy\" class=\"%s\"", picture->file.key->name,
             picture->is_mask ? "mask"
             : is_sharp       ? "sharp"
                              : "");
    rfs_html_source(page, &picture->file, picture->pager, picture->content);
    rfs_html(page, ">");
}

static double shape_of(RfsImageSize size)
{
    return size.width && size.height ? (double)size.width / size.height : 4.0 / 3;
}

/* All main pictures have a stage of one shape, so that the cards line up. The first decides it. */
static double begin_stage(RfsPage *page, RfsImageSize size)
{
    double shape = shape_of(size);

    if (!page->stage_shape)
        page->stage_shape = CLAMP(shape, 1, 3);
    rfs_html(page, "<div class=\"stage\" style=\"aspect-ratio:%.4f\">", page->stage_shape);
    return MIN(shape / page->stage_shape, 1);
}

/* `scaled` is NULL unless the picture's values were scaled. */
static void put_figure(RfsPage *page, const RfsItem *item, const Picture *picture,
                       const RfsThumbnail *scaled, bool is_main)
{
    const RfsKey *key = picture->file.key;
    bool is_image = key == page->schema->image;
    g_autoptr(GString) legend = g_string_new(NULL);

    rfs_html(page, is_main ? "<figure class=\"main\">" : "<figure>");
    double share = is_main ? begin_stage(page, picture->size) : 1;
    begin_picture(page, picture, share);
    if (is_image && item->example && rfs_view_shows_boxes(page->view))
        rfs_html_boxes(page, item->example, share, shape_of(picture->size), legend);
    rfs_html(page, is_main ? "</a></div>" : "</a>");
    if (!is_image || scaled || picture->is_mask) {
        rfs_html(page, "<figcaption>%s", key->name);
        if (scaled)
            rfs_html(page, " <small>%.3g to %.3g</small>", scaled->least, scaled->most);
        if (picture->is_mask)
            rfs_html_mask_legend(page, picture->pager, picture->content);
        rfs_html(page, "</figcaption>");
    }
    if (legend->len)
        rfs_html(page, "<p class=\"tags legend\">%s</p>", legend->str);
    rfs_html(page, "</figure>");
}

static bool put_raw_picture(RfsPage *page, const RfsItem *item, const RfsKey *key,
                            const RfsTensor *tensor, const RfsRaster *raster, bool is_main)
{
    g_auto(RfsElements) elements = {tensor};
    g_auto(RfsThumbnail) thumbnail = {0};

    if (rfs_page_spend(page, rfs_form_count(&tensor->form)) &&
        !rfs_make_thumbnail(&thumbnail, &elements, raster, PICTURE_SIDE))
        return false;

    bool is_embedded = thumbnail.png && rfs_page_can_embed(page, thumbnail.png->len);
    if (!is_embedded && !(rfs_key_picture(key) && raster->keeps_values))
        return false; /* no file shows it in the same way */

    Picture picture = raw_picture(item, key, raster, &thumbnail);
    put_figure(page, item, &picture, raster->keeps_values ? NULL : &thumbnail, is_main);
    return true;
}

bool rfs_html_picture(RfsPage *page, const RfsItem *item, const RfsKey *key, bool is_main)
{
    RfsValues values = rfs_key_values(key, item->example);
    RfsTensor tensor;
    RfsRaster raster;
    RfsValue value;

    if (rfs_key_tensor(key, item->example, &tensor))
        return rfs_raster_of(page->schema, key, &tensor.form, &raster) &&
               put_raw_picture(page, item, key, &tensor, &raster, is_main);
    if (!rfs_values_next(&values, &value))
        return false;

    Picture picture = encoded_picture(item, key, 0, value.bytes);
    put_figure(page, item, &picture, NULL, is_main);
    return true;
}

void rfs_html_unread_image(RfsPage *page, const RfsItem *item)
{
    const RfsSchema *schema = page->schema;
    Picture picture = {{schema->image, item->position, 0, RFS_MEDIA_PNG, schema->picture != NULL}};

    if (rfs_view_shows(page->view, schema->image) && !schema->image->stats.may_lack &&
        schema->image->stats.filled + page->view->collection->damaged_count >=
            page->view->collection->count &&
        (schema->picture || (rfs_key_has_one_media(schema, schema->image, &picture.file.media) &&
                             rfs_browsers_show(picture.file.media))))
        put_figure(page, item, &picture, NULL, true);
}

/* The first, the last, and others evenly between them. */
static uint32_t frame_in_slot(uint32_t slot, uint32_t count)
{
    return count <= STRIP_FRAMES ? slot : (uint32_t)rfs_scale(count - 1, slot, STRIP_FRAMES - 1);
}

static void put_frame(RfsPage *page, const Picture *picture, uint32_t number)
{
    begin_picture(page, picture, 1);
    rfs_html(page, "<em>%u</em></a>", number);
}

static void put_encoded_frames(RfsPage *page, const RfsItem *item, const RfsKey *key,
                               uint32_t count)
{
    RfsValues values = rfs_key_values(key, item->example);
    RfsValue value;

    for (uint32_t i = 0, slot = 0; rfs_values_next(&values, &value); i++) {
        if (i != frame_in_slot(slot, count))
            continue;
        Picture picture = encoded_picture(item, key, i, value.bytes);
        if (rfs_browsers_show(picture.file.media))
            put_frame(page, &picture, i);
        slot++;
    }
}

static void put_raw_frames(RfsPage *page, const RfsItem *item, const RfsKey *key,
                           const RfsTensor *tensor, const RfsRaster *raster)
{
    g_auto(RfsElements) elements = {tensor};

    for (uint32_t slot = 0, next = 0; slot < MIN(raster->frames, STRIP_FRAMES); slot++) {
        uint32_t number = frame_in_slot(slot, raster->frames);
        g_auto(RfsThumbnail) thumbnail = {0};

        if (!rfs_elements_read(&elements, RFS_DTYPE_NONE, NULL,
                               (number - next) * rfs_raster_frame_size(raster), NULL) ||
            !rfs_make_thumbnail(&thumbnail, &elements, raster, FRAME_SIDE) ||
            !rfs_page_can_embed(page, thumbnail.png->len))
            return;
        next = number + 1;

        Picture picture = raw_picture(item, key, raster, &thumbnail);
        put_frame(page, &picture, number);
    }
}

bool rfs_html_clip(RfsPage *page, const RfsItem *item, const RfsKey *key, bool is_main)
{
    RfsRaster raster = {rfs_key_feature(key, item->example)->count};
    RfsTensor tensor;
    bool is_raw = rfs_key_tensor(key, item->example, &tensor);

    if (is_raw && !(rfs_raster_of(page->schema, key, &tensor.form, &raster) &&
                    rfs_page_spend(page, rfs_form_count(&tensor.form))))
        return false;
    rfs_html(page, "<figure class=\"clip\"><div>");
    if (is_raw)
        put_raw_frames(page, item, key, &tensor, &raster);
    else
        put_encoded_frames(page, item, key, raster.frames);
    rfs_html(page, "</div><figcaption>%s <small>", key->name);
    rfs_html_quantity(page, raster.frames, "frame");
    rfs_html(page, "</small></figcaption></figure>");
    return true;
}
