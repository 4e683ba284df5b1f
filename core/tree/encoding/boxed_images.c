/* The pictures of coco/ and yolo/. Every reader has to see the pixels that the boxes are on. */
#include "tree/encoding/encodings.h"

#include "present/orientation.h"

static void splice_between(RfsSegments *out, const RfsExample *example, const uint8_t *start,
                           const uint8_t *end)
{
    if (start < end)
        rfs_segments_splice_payload(out, example->payload, rfs_bytes(start, (size_t)(end - start)));
}

static void put_unturned(RfsSegments *out, const RfsExample *example, RfsBytes image)
{
    RfsOrientation orientation = rfs_image_orientation(example->pager, image);
    const uint8_t *done = image.data;

    for (unsigned i = 0; i < orientation.mark_count; i++) {
        RfsOrientationMark mark = orientation.marks[i];

        splice_between(out, example, done, mark.place.data);
        rfs_put(out->text, mark.replacement);
        done = mark.place.data + mark.place.size;
    }
    splice_between(out, example, done, image.data + image.size);
}

static RfsBytes image_of(const RfsItem *item)
{
    RfsValues values = rfs_key_values(item->file->view->collection->schema->image, item->example);
    RfsValue value;

    return values.kind == RFS_KIND_BYTES && rfs_values_next(&values, &value) ? value.bytes
                                                                             : (RfsBytes){0};
}

static bool render_coco_image(const RfsItem *item, RfsSegments *out, GError **error)
{
    RfsBytes image = image_of(item);

    if (image.size)
        put_unturned(out, item->example, image);
    return true;
}

/* A picture that has no file of labels counts as showing nothing, so it has to fail with them. */
static bool check_boxes(const RfsItem *item, GError **error)
{
    g_autoptr(GError) cause = NULL;

    return rfs_check_boxes(item->file->view->collection->boxes, item->example, &cause) ||
           rfs_item_fail(item, NULL, cause->message, error);
}

/* Ultralytics rewrites a JPEG that has bytes after its end, and drops it where it cannot. */
static bool render_yolo_image(const RfsItem *item, RfsSegments *out, GError **error)
{
    RfsBytes image = image_of(item);

    if (!check_boxes(item, error))
        return false;
    if (image.size)
        put_unturned(out, item->example, rfs_image_without_trailer(item->example->pager, image));
    return true;
}

static bool measure_yolo_pixels(const RfsItem *item, uint64_t *size, GError **error)
{
    return rfs_encoding_presented.measure(item, size, error);
}

static bool render_yolo_pixels(const RfsItem *item, RfsSegments *out, GError **error)
{
    return check_boxes(item, error) && rfs_encoding_presented.render(item, out, error);
}

const RfsEncoding rfs_encoding_coco_image = {
    .saved_sizes = {"coco-image", .version = 1}, .render = render_coco_image, .parses = true};

const RfsEncoding rfs_encoding_yolo_image = {
    .saved_sizes = {"yolo-image", .version = 1, .shows_meaning = true},
    .render = render_yolo_image,
    .parses = true};

const RfsEncoding rfs_encoding_yolo_pixels = {
    .measure = measure_yolo_pixels, .render = render_yolo_pixels, .parses = true};
