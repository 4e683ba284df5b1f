/* The boxes of object detection, in the keys of TensorFlow's Object Detection API or of TFDS. */
#pragma once

#include "column/categories.h"
#include "lists/class_names.h"
#include "present/image_size.h"
#include "schema/schema.h"

enum {
    RFS_YMIN,
    RFS_XMIN,
    RFS_YMAX,
    RFS_XMAX,
    RFS_EDGE_COUNT
};

typedef struct {
    const RfsKey *edges[RFS_EDGE_COUNT]; /* all the same key, if that holds whole boxes */
    const RfsKey *label;
    const RfsKey *crowd, *area; /* each may be NULL */
    const RfsKey *image_file;   /* NULL if the image is raw pixels */
    uint64_t most;              /* no record has more */

    RfsCategories *table;
    GPtrArray *categories; /* of RfsCategory, by label; each has a name */
} RfsBoxes;

/* Sets `*boxes`, or else `*obstacle` to the reason why there are none to show. `schema` may be
 * NULL.
 */
RFS_MUST_USE bool rfs_boxes_load(const RfsContext *context, const GPtrArray *shards,
                                 const RfsSchema *schema, RfsNotes *notes, RfsBoxes **boxes,
                                 char **obstacle, GError **error);

/* Gives each category a name, and adds those that are declared but do not occur. */
RFS_MUST_USE bool rfs_boxes_name(RfsBoxes *boxes, RfsNamesFiles files, RfsNotes *notes,
                                 GError **error);
void rfs_boxes_free(RfsBoxes *boxes);

typedef struct {
    float edges[RFS_EDGE_COUNT]; /* as fractions of the stored pixels */
    int64_t label;
    unsigned rank; /* of its category */
    bool is_crowd;
    double area; /* of the object, as the record gives it; or 0 */
} RfsBox;

/* Goes through one record's. Errors leave it to the caller to say which record. */
typedef struct {
    const RfsBoxes *boxes;
    uint32_t count;
    RfsValues edges[RFS_EDGE_COUNT], labels, crowds, areas;
    unsigned orientation; /* of the picture that they were drawn on, as in EXIF */
} RfsBoxReader;

RFS_MUST_USE bool rfs_box_reader_init(RfsBoxReader *reader, const RfsBoxes *boxes,
                                      const RfsExample *example, GError **error);
RFS_MUST_USE bool rfs_box_reader_next(RfsBoxReader *reader, RfsBox *box, GError **error);

/* Fails if any of a record's boxes is bad. */
RFS_MUST_USE bool rfs_check_boxes(const RfsBoxes *boxes, const RfsExample *example, GError **error);

/* What image/width and image/height say, or zeros. */
RfsImageSize rfs_stated_image_size(const RfsExample *example);
