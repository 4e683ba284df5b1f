/* Boxes over a picture, and their names, of which none covers another.
 *
 * Names are laid out for the smallest card. They keep their size and their corners move apart with
 * a larger picture, so they are clear of each other there too. */
#include "tree/page/page.h"

#define MAX_BOXES 200

/* In rem, as in the style. */
#define LEAST_CARD_WIDTH 16.8
#define NAME_HEIGHT 1.0
#define NAME_PADDING 0.6
#define LETTER_WIDTH 0.41

/* As fractions of the picture. */
typedef struct {
    double left, top, right, bottom;
} Place;

typedef struct {
    double width, height; /* of the picture at its smallest */
    Place taken[MAX_BOXES];
    unsigned count;
} Layout;

static Place place_of(const RfsBox *box)
{
    return (Place){CLAMP(box->edges[RFS_XMIN], 0, 1), CLAMP(box->edges[RFS_YMIN], 0, 1),
                   CLAMP(box->edges[RFS_XMAX], 0, 1), CLAMP(box->edges[RFS_YMAX], 0, 1)};
}

static bool is_free(const Layout *layout, Place place)
{
    for (const Place *other = layout->taken; other < layout->taken + layout->count; other++)
        if (place.left < other->right && other->left < place.right && place.top < other->bottom &&
            other->top < place.bottom)
            return false;
    return place.left >= 0 && place.top >= 0 && place.bottom <= 1;
}

/* A character outside ASCII has two bytes or more, which is room for a wide one. */
static bool place_name(Layout *layout, Place box, const char *name)
{
    double width = (NAME_PADDING + LETTER_WIDTH * (double)strlen(name)) / layout->width;
    double height = NAME_HEIGHT / layout->height, left = MIN(box.left, 1 - width);

    for (int row = -1; box.top + row * height <= box.bottom; row++) {
        Place place = {left, box.top + row * height, left + width, box.top + (row + 1) * height};

        if (is_free(layout, place)) {
            layout->taken[layout->count++] = place;
            return true;
        }
    }
    return false;
}

static void put_box(RfsPage *page, const RfsBox *box)
{
    Place place = place_of(box);

    rfs_html(page,
             "<span class=\"box%s\" style=\"--hue:%u;inset:%.2f%% %.2f%% %.2f%% %.2f%%\"></span>",
             box->is_crowd ? " crowd" : "", rfs_hue_of(box->rank), 100 * place.top,
             100 * (1 - place.right), 100 * (1 - place.bottom), 100 * place.left);
}

static void put_name(RfsPage *page, Layout *layout, const RfsBox *box, GHashTable *left_out,
                     GString *legend)
{
    const RfsCategory *category = page->view->collection->boxes->categories->pdata[box->rank];
    RfsPage *target = &(RfsPage){.out = legend};

    if (place_name(layout, place_of(box), category->name)) {
        const Place *place = &layout->taken[layout->count - 1];

        target = page;
        rfs_html(page, "<b class=\"name\" style=\"--hue:%u;left:%.2f%%;top:%.2f%%\">",
                 rfs_hue_of(box->rank), 100 * place->left, 100 * place->top);
    } else if (g_hash_table_add(left_out, (void *)category)) {
        rfs_html(target, "<b class=\"tag\" style=\"--hue:%u\">", rfs_hue_of(box->rank));
    } else {
        return;
    }
    rfs_html_text(target, rfs_bytes_of_text(category->name));
    rfs_html(target, "</b>");
}

void rfs_html_boxes(RfsPage *page, const RfsExample *example, double share, double shape,
                    GString *legend)
{
    const RfsBoxes *boxes = page->view->collection->boxes;
    g_autoptr(GHashTable) left_out = g_hash_table_new(NULL, NULL);
    g_autofree Layout *layout = g_new(Layout, 1);
    RfsBoxReader reader;
    RfsBox box;

    if (!rfs_check_boxes(boxes, example, NULL) ||
        !rfs_box_reader_init(&reader, boxes, example, NULL))
        return;

    uint32_t count = reader.count;
    *layout = (Layout){LEAST_CARD_WIDTH * share, LEAST_CARD_WIDTH * share / shape};
    for (uint32_t i = 0; i < MIN(count, MAX_BOXES) && rfs_box_reader_next(&reader, &box, NULL);
         i++) {
        put_box(page, &box);
        put_name(page, layout, &box, left_out, legend);
    }
    if (count > MAX_BOXES)
        g_string_append_printf(legend, "<small>%d of %u boxes</small>", MAX_BOXES, count);
}
