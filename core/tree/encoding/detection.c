/* Boxes in the formats of COCO and of YOLO. */
#include "tree/encoding/encodings.h"

#include "schema/preview.h"
#include "syntax/decimal.h"
#include "syntax/json_string.h"
#include "tree/file_names.h"
#include "tree/saved_sizes.h"

#include <float.h>
#include <inttypes.h>

#define ROUNDING 1.01

/* What a record's boxes are drawn on. */
typedef struct {
    GString *file_name; /* empty if it has no image, and then it is left out */
    RfsImageSize size;
    RfsBoxReader boxes;
} Scene;

static void clear_scene(Scene *scene)
{
    g_string_free(scene->file_name, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, clear_scene)

/* The image itself knows best. */
static RfsImageSize size_of_image(const RfsSchema *schema, const RfsExample *example)
{
    RfsValues values = rfs_key_values(schema->image, example);
    RfsImageSize size = {0};
    RfsTensor tensor;
    RfsValue value;

    if (!schema->picture && rfs_values_next(&values, &value))
        size = rfs_image_size(values.pager, value.bytes);
    if (schema->picture && rfs_key_tensor(schema->image, example, &tensor)) {
        const int32_t *dims = tensor.form.dims + schema->picture->has_planes;
        size = (RfsImageSize){(uint32_t)dims[1], (uint32_t)dims[0]};
    }
    if (!size.width || !size.height)
        size = rfs_stated_image_size(example);
    return size;
}

typedef bool (*PutScene)(const RfsItem *item, Scene *scene, RfsSpool *spool, GError **error);

static bool render_with(PutScene put, const RfsItem *item, RfsSegments *out, GError **error)
{
    const RfsCollection *collection = item->file->view->collection;
    const RfsSchema *schema = collection->schema;
    g_auto(Scene) scene = {g_string_new(NULL)};
    g_autoptr(GError) cause = NULL;

    if (!rfs_put_record_file_name(scene.file_name, item, schema->image, schema->picture))
        return true;
    scene.size = size_of_image(schema, item->example);
    return (rfs_box_reader_init(&scene.boxes, collection->boxes, item->example, &cause) &&
            put(item, &scene, &out->spool, &cause)) ||
           rfs_item_fail(item, NULL, cause->message, error);
}

/* Sizes are saved once for all views. So a comma gives way to a space, and an id, which is below
 * `most` times the count, has as much room as it could need. */
static void begin_element(GString *out, bool is_first, uint64_t id, uint64_t most)
{
    g_string_append_printf(out, "%c{\"id\":%*" PRIu64, is_first ? ' ' : ',',
                           (int)rfs_digit_count(RFS_MAX_VIEW_RECORDS * most), id);
}

static bool put_coco_image(const RfsItem *item, Scene *scene, RfsSpool *spool, GError **error)
{
    begin_element(spool->text, item->is_first, item->position, 1);
    g_string_append_printf(spool->text, ",\"file_name\":\"%s\",\"width\":%u,\"height\":%u}\n",
                           scene->file_name->str, scene->size.width, scene->size.height);
    return (scene->size.width && scene->size.height) ||
           rfs_fail(error, RFS_ERROR_DAMAGE,
                    "neither its image nor image/width and image/height tell its size");
}

static void put_floats(GString *out, const double *values, int count, const char *separator)
{
    for (int i = 0; i < count; i++) {
        rfs_put_text(out, i ? separator : "");
        rfs_put_float(out, (float)values[i]);
    }
}

static bool is_crowd(const RfsItem *item, const Scene *scene, const RfsBox *box)
{
    return box->is_crowd && rfs_view_shows(item->file->view, scene->boxes.boxes->crowd);
}

/* COCO's scores sort objects by the area of their outlines, which a box only bounds. A stored area
 * that is no larger than the box's part of the image is a fraction too. */
static double area_of(const RfsItem *item, const Scene *scene, const RfsBox *box)
{
    const float *edges = box->edges;
    double width = scene->size.width, height = scene->size.height;
    double bound = (edges[RFS_XMAX] * width - edges[RFS_XMIN] * width) *
                   (edges[RFS_YMAX] * height - edges[RFS_YMIN] * height);

    if (!(box->area > 0 && box->area <= FLT_MAX) ||
        !rfs_view_shows(item->file->view, scene->boxes.boxes->area))
        return bound;
    return box->area * width * height <= ROUNDING * bound ? box->area * width * height : box->area;
}

/* COCO's evaluation takes the id 0 for no annotation. */
static bool put_coco_boxes(const RfsItem *item, Scene *scene, RfsSpool *spool, GError **error)
{
    uint64_t most = scene->boxes.boxes->most;
    double width = scene->size.width, height = scene->size.height;
    GString *out = spool->text;
    RfsBox box;

    for (uint32_t i = 0; i < scene->boxes.count; i++, rfs_spool_drain(spool)) {
        if (!rfs_box_reader_next(&scene->boxes, &box, error))
            return false;

        double x = box.edges[RFS_XMIN] * width, y = box.edges[RFS_YMIN] * height;
        double sides[] = {x, y, box.edges[RFS_XMAX] * width - x, box.edges[RFS_YMAX] * height - y};
        begin_element(out, item->is_first && !i, item->position * most + i + 1, most);
        g_string_append_printf(
            out, ",\"image_id\":%*" PRIu64 ",\"category_id\":%" PRId64 ",\"bbox\":[",
            (int)rfs_digit_count(RFS_MAX_VIEW_RECORDS), item->position, box.label);
        put_floats(out, sides, 4, ",");
        rfs_put_float(g_string_append(out, "],\"area\":"), (float)area_of(item, scene, &box));
        rfs_put_text(out, is_crowd(item, scene, &box) ? ",\"iscrowd\":1}\n" : ",\"iscrowd\":0}\n");
    }
    return true;
}

/* What the list of images says of a record is saved, so that only the annotations read the shards.
 * The cell is the width and the height, then the extension if there is an image. It is empty if the
 * record cannot be rendered. */
static void put_image_cell(GString *out, const RfsView *view, const RfsExample *example)
{
    const RfsSchema *schema = view->collection->schema;
    RfsItem item = {&(RfsFile){.view = (RfsView *)view}, .example = example};
    g_auto(Scene) scene = {g_string_new(NULL)};

    if (rfs_put_record_file_name(scene.file_name, &item, schema->image, schema->picture)) {
        scene.size = size_of_image(schema, example);
        if (!scene.size.width || !scene.size.height ||
            !rfs_box_reader_init(&scene.boxes, view->collection->boxes, example, NULL))
            return;
    }
    rfs_put_varint(out, scene.size.width);
    rfs_put_varint(out, scene.size.height);
    rfs_put_text(out, scene.file_name->str + strcspn(scene.file_name->str, "."));
}

static bool find_image_cell(const RfsItem *item, RfsParser *cell, GError **error)
{
    return rfs_column_cell(rfs_file_column(item->file), &item->record, item->cursor, &cell->rest,
                           error);
}

static bool put_saved_image(const RfsItem *item, RfsParser cell, RfsSegments *out, GError **error)
{
    g_auto(Scene) scene = {g_string_new(NULL)};

    scene.size.width = (uint32_t)rfs_take_varint(&cell);
    scene.size.height = (uint32_t)rfs_take_varint(&cell);
    rfs_put_decimal(scene.file_name, item->position, rfs_name_width(item->file->view->count));
    rfs_put(scene.file_name, cell.rest);
    return !cell.rest.size || put_coco_image(item, &scene, &out->spool, error);
}

static bool measure_coco_image(const RfsItem *item, uint64_t *size, GError **error)
{
    g_auto(RfsSegments) segments = rfs_segments(RFS_SPOOL_COUNTS);
    RfsParser cell = {0};

    if (!find_image_cell(item, &cell, error) || !put_saved_image(item, cell, &segments, error))
        return false;
    *size = cell.rest.size ? rfs_segments_size(&segments) : 1;
    return true;
}

static bool render_coco_image(const RfsItem *item, RfsSegments *out, GError **error)
{
    g_auto(RfsParsedRecord) parsed = {0};
    RfsItem failing = *item;
    RfsParser cell = {0};

    if (!find_image_cell(item, &cell, error))
        return false;
    if (cell.rest.size)
        return put_saved_image(item, cell, out, error);
    failing.example = &parsed.example; /* which tells the cause */
    return rfs_record_load(&item->record, &parsed, error) &&
           render_with(put_coco_image, &failing, out, error);
}

static bool render_coco_boxes(const RfsItem *item, RfsSegments *out, GError **error)
{
    return render_with(put_coco_boxes, item, out, error);
}

static RfsBlock *coco_head(const RfsFile *file, GError **error)
{
    const GPtrArray *categories = file->view->collection->boxes->categories;
    g_autoptr(GString) text = g_string_new("{\"info\":{},\"licenses\":[],\"categories\":[\n");

    for (unsigned i = 0; i < categories->len; i++) {
        const RfsCategory *category = categories->pdata[i];
        g_string_append_printf(text, "%c{\"id\":%" PRId64 ",\"name\":", i ? ',' : ' ',
                               category->label);
        rfs_put_json_text(text, category->name);
        rfs_put_text(text, "}\n");
    }
    rfs_put_text(text, "],\"images\":[\n");
    return rfs_head_new(file, rfs_bytes_of_string(text), error);
}

static RfsBlock *coco_middle(const RfsFile *file, GError **error)
{
    return rfs_head_new(file, rfs_bytes_of_text("],\"annotations\":[\n"), error);
}

static RfsBlock *coco_end(const RfsFile *file, GError **error)
{
    return rfs_head_new(file, rfs_bytes_of_text("]}\n"), error);
}

static const RfsEncoding coco_annotations = {
    .head = coco_middle,
    .followed_by = &(const RfsEncoding){coco_end},
    .saved_sizes = {"coco-annotations", .version = 2, .shows_meaning = true},
    .render = render_coco_boxes,
    .parses = true};

const RfsEncoding rfs_encoding_coco = {
    .head = coco_head,
    .followed_by = &coco_annotations,
    .measure = measure_coco_image,
    .saved_sizes = {"coco-images", .version = 2, .shows_meaning = true, .put_cell = put_image_cell},
    .render = render_coco_image};

/* Ultralytics drops an image whose boxes overhang it, so they are cut at its edges. The format
 * cannot mark a crowd, so such a box is left out, as Ultralytics does when it converts COCO. */
static bool put_yolo_boxes(const RfsItem *item, Scene *scene, RfsSpool *spool, GError **error)
{
    double edges[RFS_EDGE_COUNT];
    RfsBox box;

    for (uint32_t i = 0; i < scene->boxes.count; i++, rfs_spool_drain(spool)) {
        if (!rfs_box_reader_next(&scene->boxes, &box, error))
            return false;
        if (is_crowd(item, scene, &box))
            continue;
        for (int j = 0; j < RFS_EDGE_COUNT; j++)
            edges[j] = CLAMP(box.edges[j], 0, 1);

        double width = edges[RFS_XMAX] - edges[RFS_XMIN],
               height = edges[RFS_YMAX] - edges[RFS_YMIN];
        g_string_append_printf(spool->text, "%u ", box.rank);
        put_floats(
            spool->text,
            (double[]){edges[RFS_XMIN] + width / 2, edges[RFS_YMIN] + height / 2, width, height}, 4,
            " ");
        rfs_put_text(spool->text, "\n");
    }
    return true;
}

static bool render_yolo_labels(const RfsItem *item, RfsSegments *out, GError **error)
{
    return render_with(put_yolo_boxes, item, out, error);
}

const RfsEncoding rfs_encoding_yolo_labels = {
    .saved_sizes = {"yolo-labels", .version = 3, .shows_meaning = true},
    .render = render_yolo_labels,
    .parses = true};
