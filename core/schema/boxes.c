#include "schema/boxes.h"

#include "column/page_merge.h"
#include "present/orientation.h"

#include <inttypes.h>

#define WHOLE_BOX_KEY "objects/bbox"

/* The names in paths of what outlines an object more closely than its box does. */
#define OUTLINE_NAME "^(image\\.object|objects)\\..*(mask|segment|polygon|keypoint)"

/* Boxes overhang their images a little. One that does so by more than this is in pixels. */
#define MAX_OVERHANG 1.0F

/* In one record, where only the records could tell how many it takes. */
#define MOST_DECLARED_BOXES 100000

static const char *const edge_keys[RFS_EDGE_COUNT] = {
    "image/object/bbox/ymin", "image/object/bbox/xmin", "image/object/bbox/ymax",
    "image/object/bbox/xmax"};

static const char *const crowd_keys[] = {"image/object/is_crowd", "objects/is_crowd", NULL};
static const char *const area_keys[] = {"image/object/area", "objects/area", NULL};

static bool holds_only(const RfsKey *key, RfsKind kind)
{
    return key && (!key->stats.filled || rfs_key_kind(key) == kind);
}

static bool has_any_box_key(const RfsSchema *schema)
{
    for (int i = 0; i < RFS_EDGE_COUNT; i++)
        if (rfs_schema_find_plain(schema, edge_keys[i]))
            return true;
    return rfs_schema_find_plain(schema, WHOLE_BOX_KEY);
}

/* Returns what stands in the way, or NULL. */
static char *find_keys(const RfsSchema *schema, RfsBoxes *boxes)
{
    const RfsKey *whole = rfs_schema_find_plain(schema, WHOLE_BOX_KEY);

    for (int i = 0; i < RFS_EDGE_COUNT; i++) {
        boxes->edges[i] = whole ? whole : rfs_schema_find_plain(schema, edge_keys[i]);
        if (!holds_only(boxes->edges[i], RFS_KIND_FLOAT))
            return g_strdup_printf("the boxes have no floats in %s",
                                   whole ? WHOLE_BOX_KEY : edge_keys[i]);
    }
    if (whole && whole->purpose.is_foreign_box)
        return g_strdup("features.json gives the boxes a format other than REL_YXYX");
    boxes->label = rfs_schema_find_first(schema, rfs_box_label_keys, NULL);
    if (!holds_only(boxes->label, RFS_KIND_INT64))
        return g_strdup_printf("the boxes have no integers in %s",
                               whole ? "objects/label" : *rfs_box_label_keys);
    boxes->crowd = rfs_schema_find_first(schema, crowd_keys, NULL);
    boxes->area = rfs_schema_find_first(schema, area_keys, NULL);
    boxes->image_file = schema->picture ? NULL : schema->image;
    boxes->most = MAX(boxes->label->stats.max_count, 1);
    if (boxes->most == RFS_ANY_COUNT)
        boxes->most = MOST_DECLARED_BOXES;
    return schema->image ? NULL
                         : g_strconcat("the boxes have no image: ", schema->why_no_image, NULL);
}

/* Says what someone who trains on coco/ or yolo/ might expect of them, and will not get. */
static void remark_on_gaps(const RfsSchema *schema, RfsNotes *notes)
{
    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        if (key->stats.filled && g_regex_match_simple(OUTLINE_NAME, key->name, G_REGEX_RAW, 0))
            rfs_remark(notes,
                       "coco/ and yolo/ have boxes but no masks or keypoints; see features/%s/",
                       key->name);
}

static RfsBlock *load_page(void *table, RfsShard *shard, GError **error)
{
    return rfs_saved_only_page(&shard->index, RFS_SECTION_CATEGORIES, error);
}

static bool add_page(void *table, RfsBytes page)
{
    return rfs_categories_merge(table, page);
}

static void put_page(GString *out, const void *table)
{
    rfs_put_categories(out, table);
}

bool rfs_boxes_load(const RfsContext *context, const GPtrArray *shards, const RfsSchema *schema,
                    RfsNotes *notes, RfsBoxes **boxes, char **obstacle, GError **error)
{
    g_autoptr(RfsCategories) table = rfs_categories_new();
    RfsBoxes found = {0};

    if (!schema || !has_any_box_key(schema)) {
        *obstacle = g_strdup("the records have neither image/object/bbox/xmin nor " WHOLE_BOX_KEY);
        return true;
    }
    if (!(*obstacle = find_keys(schema, &found))) {
        RfsPageMerge merge = {"categories", {0}, load_page, add_page, put_page, table};

        if (!rfs_merge_pages(context, shards, &merge, error))
            return false;
        if (!(found.categories = rfs_categories_sorted(table)))
            *obstacle = g_strdup("the boxes are past the limit of 100,000 labels");
    }
    if (*obstacle) {
        rfs_remark(notes, "there is no coco/ or yolo/: %s", *obstacle);
        return true;
    }
    remark_on_gaps(schema, notes);
    found.table = g_steal_pointer(&table);
    *(*boxes = g_new(RfsBoxes, 1)) = found;
    return true;
}

static RfsCategory *category_at(const RfsBoxes *boxes, unsigned rank)
{
    return boxes->categories->pdata[rank];
}

static RfsRange range_of_labels(const RfsBoxes *boxes)
{
    unsigned count = boxes->categories->len;
    RfsRange labels = {0};

    for (unsigned i = count; i-- && category_at(boxes, i)->label >= 0;)
        labels = (RfsRange){(uint64_t)category_at(boxes, i)->label,
                            (uint64_t)category_at(boxes, count - 1)->label + 1};
    return labels;
}

/* Scripts write labels from 0 beside a label map from 1. So where the records' own texts are among
 * the names, they say which label each name has. */
static bool align_with_texts(const RfsBoxes *boxes, RfsClassNames *names, const char *path,
                             GError **error)
{
    g_autoptr(GArray) named = rfs_named_labels(names);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const RfsCategory *first = NULL;
    int64_t shift = 0;

    for (int64_t *label = (int64_t *)named->data, *end = label + named->len; label < end; label++) {
        char *name = (char *)rfs_class_name(names, (uint64_t)*label);
        g_hash_table_insert(by_name, name, g_hash_table_contains(by_name, name) ? NULL : label);
    }
    for (unsigned i = 0; i < boxes->categories->len; i++) {
        const RfsCategory *category = category_at(boxes, i);
        const int64_t *label = category->name ? g_hash_table_lookup(by_name, category->name) : NULL;

        if (!label || category->label < 0)
            continue;
        if (first && category->label - *label != shift)
            return rfs_fail(error, RFS_ERROR_SOURCE,
                            "%s does not fit the records, in which '%s' is label %" PRId64
                            " and '%s' is label %" PRId64 "; to do without it, give --exclude %s",
                            path, first->name, first->label, category->name, category->label,
                            strrchr(path, '/') + 1);
        first = category;
        shift = category->label - *label;
    }
    names->first = (uint64_t)shift;
    return true;
}

/* A class has the same id in every part of a data set only if those that a part lacks count too. */
static bool add_declared(RfsBoxes *boxes, const RfsClassNames *names, GError **error)
{
    g_autoptr(GArray) named = rfs_named_labels(names);

    for (int64_t label = 0; label < MIN(boxes->label->purpose.class_count, RFS_MAX_CLASSES);
         label++)
        rfs_categories_insert(boxes->table, label);
    for (unsigned i = 0; i < named->len; i++)
        rfs_categories_insert(boxes->table, g_array_index(named, int64_t, i));

    GPtrArray *all = rfs_categories_sorted(boxes->table);
    if (!all)
        return rfs_fail(error, RFS_ERROR_LIMIT, "the boxes are past the limit of 100,000 labels");
    g_ptr_array_unref(boxes->categories);
    boxes->categories = all;
    return true;
}

bool rfs_boxes_name(RfsBoxes *boxes, RfsNamesFiles files, RfsNotes *notes, GError **error)
{
    g_auto(RfsClassNames) names = {0};
    uint64_t unnamed = 0, lowest_unnamed = 0;

    if (!rfs_class_names_load(&names, files, range_of_labels(boxes), notes, error))
        return false;
    if (names.by_label && !files.is_given &&
        !align_with_texts(boxes, &names, files.paths->pdata[0], error))
        return false;
    if (!add_declared(boxes, &names, error))
        return false;
    for (unsigned i = 0; i < boxes->categories->len; i++) {
        RfsCategory *category = category_at(boxes, i);
        const char *name = rfs_class_name(&names, (uint64_t)category->label);

        if (name) {
            g_free(category->name);
            category->name = g_strdup(name);
        } else if (!unnamed++) {
            lowest_unnamed = (uint64_t)category->label;
        }
        if (!category->name)
            category->name = g_strdup_printf("%" PRId64, category->label);
    }
    rfs_warn_of_unnamed(&names, files, unnamed, lowest_unnamed, notes);
    return true;
}

void rfs_boxes_free(RfsBoxes *boxes)
{
    g_ptr_array_unref(boxes->categories);
    rfs_categories_free(boxes->table);
    g_free(boxes);
}

static bool are_whole(const RfsBoxes *boxes)
{
    return boxes->edges[0] == boxes->edges[1];
}

static uint32_t count_of(const RfsFeature *feature)
{
    return feature ? feature->count : 0;
}

static uint32_t stated_side(const RfsExample *example, const char *key)
{
    RfsValue value;

    return rfs_example_first(example, rfs_bytes_of_text(key), RFS_KIND_INT64, &value) &&
                   value.natural <= INT32_MAX
               ? (uint32_t)value.natural
               : 0;
}

RfsImageSize rfs_stated_image_size(const RfsExample *example)
{
    return (RfsImageSize){stated_side(example, "image/width"),
                          stated_side(example, "image/height")};
}

/* Boxes are on the stored pixels, unless the record states the size that its picture has once it is
 * turned upright. Only a quarter turn changes the size, so no other can be told. */
static unsigned orientation_of_boxes(const RfsBoxes *boxes, const RfsExample *example)
{
    RfsValues values = rfs_key_values(boxes->image_file, example);
    RfsImageSize stated = rfs_stated_image_size(example);
    RfsValue image;

    if (stated.width == stated.height || values.kind != RFS_KIND_BYTES ||
        !rfs_values_next(&values, &image))
        return 1;

    RfsImageSize stored = rfs_image_size(values.pager, image.bytes);
    if (stored.width != stated.height || stored.height != stated.width)
        return 1;
    return rfs_image_orientation(values.pager, image.bytes).code;
}

/* EXIF's orientations from 5 to 8 swap the axes, and mirror neither, y, both, or x. */
static void turn_back(RfsBox *box, unsigned orientation)
{
    if (orientation < 5)
        return;

    RfsBox upright = *box;
    const float *from = upright.edges;
    bool mirrors_x = orientation >= 7, mirrors_y = orientation == 6 || orientation == 7;
    box->edges[RFS_XMIN] = mirrors_x ? 1 - from[RFS_YMAX] : from[RFS_YMIN];
    box->edges[RFS_XMAX] = mirrors_x ? 1 - from[RFS_YMIN] : from[RFS_YMAX];
    box->edges[RFS_YMIN] = mirrors_y ? 1 - from[RFS_XMAX] : from[RFS_XMIN];
    box->edges[RFS_YMAX] = mirrors_y ? 1 - from[RFS_XMIN] : from[RFS_XMAX];
}

static bool lies_outside(float start, float end)
{
    return (start < 0 && end <= 0) || (start >= 1 && end > 1);
}

static double next_area(RfsValues *areas)
{
    RfsValue value;

    if (!rfs_values_next(areas, &value))
        return 0;
    return areas->kind == RFS_KIND_FLOAT ? value.real : (double)value.integer;
}

bool rfs_box_reader_init(RfsBoxReader *reader, const RfsBoxes *boxes, const RfsExample *example,
                         GError **error)
{
    const RfsFeature *labels = rfs_key_feature(boxes->label, example);
    const RfsFeature *crowds = rfs_key_feature(boxes->crowd, example);
    const RfsFeature *areas = rfs_key_feature(boxes->area, example);

    *reader =
        (RfsBoxReader){boxes, count_of(labels), .labels = rfs_feature_values(example, labels)};
    if (reader->count > boxes->most)
        return rfs_fail(error, RFS_ERROR_DAMAGE, "it is past the limit of 100,000 boxes");
    if (count_of(crowds) == reader->count && holds_only(boxes->crowd, RFS_KIND_INT64))
        reader->crowds = rfs_feature_values(example, crowds);
    if (count_of(areas) == reader->count &&
        (holds_only(boxes->area, RFS_KIND_FLOAT) || holds_only(boxes->area, RFS_KIND_INT64)))
        reader->areas = rfs_feature_values(example, areas);
    reader->orientation = reader->count ? orientation_of_boxes(boxes, example) : 1;
    for (int i = 0; i < RFS_EDGE_COUNT; i++) {
        const RfsFeature *edges = rfs_key_feature(boxes->edges[i], example);

        reader->edges[i] = rfs_feature_values(example, edges);
        if (count_of(edges) != (uint64_t)reader->count * (are_whole(boxes) ? RFS_EDGE_COUNT : 1))
            return rfs_fail(error, RFS_ERROR_DAMAGE, "it has %u in %s, but %u in %s", reader->count,
                            boxes->label->name, count_of(edges), boxes->edges[i]->name);
    }
    return true;
}

static int compare_label(const void *label, const void *category)
{
    return rfs_compare(*(const int64_t *)label, (*(RfsCategory *const *)category)->label);
}

bool rfs_box_reader_next(RfsBoxReader *reader, RfsBox *box, GError **error)
{
    const GPtrArray *categories = reader->boxes->categories;
    RfsValue value = {0};

    for (int i = 0; i < RFS_EDGE_COUNT; i++) {
        rfs_values_next(&reader->edges[are_whole(reader->boxes) ? 0 : i], &value);
        box->edges[i] = value.real;
        if (!(value.real >= -MAX_OVERHANG && value.real <= 1 + MAX_OVERHANG))
            return rfs_fail(error, RFS_ERROR_DAMAGE, "%g in %s is no fraction of the image",
                            (double)value.real, reader->boxes->edges[i]->name);
    }
    if (box->edges[RFS_XMAX] < box->edges[RFS_XMIN] || box->edges[RFS_YMAX] < box->edges[RFS_YMIN])
        return rfs_fail(error, RFS_ERROR_DAMAGE, "a box ends before it begins");
    if (lies_outside(box->edges[RFS_XMIN], box->edges[RFS_XMAX]) ||
        lies_outside(box->edges[RFS_YMIN], box->edges[RFS_YMAX]))
        return rfs_fail(error, RFS_ERROR_DAMAGE, "a box lies wholly outside the image");
    turn_back(box, reader->orientation);
    box->area = next_area(&reader->areas);
    box->is_crowd = rfs_values_next(&reader->crowds, &value) && value.integer;
    rfs_values_next(&reader->labels, &value);
    box->label = value.integer;

    void **found = categories->len ? bsearch(&box->label, categories->pdata, categories->len,
                                             sizeof(void *), compare_label)
                                   : NULL;
    box->rank = found ? (unsigned)(found - categories->pdata) : 0;
    return found || rfs_fail(error, RFS_ERROR_DAMAGE, "the index lacks the label of a box");
}

bool rfs_check_boxes(const RfsBoxes *boxes, const RfsExample *example, GError **error)
{
    RfsBoxReader reader;
    RfsBox box;

    if (!rfs_box_reader_init(&reader, boxes, example, error))
        return false;
    for (uint32_t i = 0, count = reader.count; i < count; i++)
        if (!rfs_box_reader_next(&reader, &box, error))
            return false;
    return true;
}
