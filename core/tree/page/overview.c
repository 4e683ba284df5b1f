/* The panels above the records: the features, and the classes or the labels of boxes. */
#include "tree/page/page.h"

#include "derived/events.h"
#include "schema/preview.h"
#include "tree/layout/layouts.h"
#include "view/walk.h"

#define MAX_KEYS 200
#define MAX_BARS 30
#define UNFOLDED_ROWS 10
#define UNFOLDED_TAGS 24

/* Labels are counted from the index alone. A view is counted whole if it is small, and otherwise
 * by a sample. */
#define MAX_COUNTED 100000
#define SAMPLE_SIZE 2000

/* A panel's list. What is past its first items is folded away. */
typedef struct {
    const char *opening, *closing;
    uint64_t count, most, unfolded;
    uint64_t shown;
} List;

/* Leaves the heading and its small print open. */
static void begin_panel(RfsPage *page, const char *title, const List *list)
{
    rfs_html(page, "<section class=\"panel\"><h2>%s <small>", title);
    rfs_html_count(page, list->count);
}

/* Returns false, having ended the panel, if the list takes no more. */
static bool begin_item(RfsPage *page, List *list)
{
    if (!list->shown)
        rfs_html(page, "</small></h2><div>%s\n", list->opening);
    if (list->shown < MIN(list->count, list->most)) {
        if (list->shown++ == list->unfolded) {
            rfs_html(page, "%s<details><summary>", list->closing);
            rfs_html_count(page, list->count - list->unfolded);
            rfs_html(page, " more</summary>%s\n", list->opening);
        }
        return true;
    }
    rfs_html(page, "%s", list->closing);
    if (list->shown < list->count) {
        rfs_html(page, "<p class=\"more\">and ");
        rfs_html_count(page, list->count - list->shown);
        rfs_html(page, " more</p>");
    }
    rfs_html(page, "%s</div></section>\n", list->shown > list->unfolded ? "</details>" : "");
    return false;
}

static void put_features(RfsPage *page)
{
    const RfsSchema *schema = page->schema;
    List list = {"<dl class=\"features\">", "</dl>", 0, MAX_KEYS, UNFOLDED_ROWS};

    for (size_t i = 0; i < schema->key_count; i++)
        list.count += rfs_view_shows(page->view, &schema->keys[i]);
    begin_panel(page, "Features", &list);
    for (const RfsKey *key = schema->keys; begin_item(page, &list); key++) {
        g_autoptr(GString) text = g_string_new(NULL);

        while (!rfs_view_shows(page->view, key))
            key++;
        rfs_put_key_description(text, schema, key, page->view->collection->count, false);
        rfs_html(page, "<dt>%s<dd>", key->name);
        rfs_html_text(page, rfs_bytes_of_string(text));
    }
}

typedef struct {
    uint64_t count;
    size_t id;
} Bar;

typedef struct {
    Bar *bars;       /* one for each class */
    uint64_t seen;   /* records */
    bool is_unknown; /* a label is too long to be in the index */
} Chart;

/* One position from each of `size` equal runs. Its place in the run varies, so that labels which
 * repeat with a period cannot deceive it. */
static uint64_t sampled_position(uint64_t count, uint64_t size, uint64_t index)
{
    uint64_t start = rfs_scale(count, index, size), end = rfs_scale(count, index + 1, size);
    return start + rfs_load64(rfs_digest(rfs_bytes(&index, sizeof index)).bytes) % (end - start);
}

/* The page of a declared collection needs no shards but those of the view's first records. This
 * counts the positions before the first that is in another. */
static bool count_front(RfsView *view, uint64_t *count, GError **error)
{
    g_autoptr(GHashTable) shards = g_hash_table_new(NULL, NULL);
    g_auto(RfsWalk) walk = rfs_walk(view, MIN(view->count, MAX_COUNTED));
    uint64_t number;

    for (*count = 0; *count < walk.end; ++*count) {
        if (!rfs_walk_number(&walk, *count, &number, error))
            return false;

        RfsShard *shard = rfs_collection_shard_of(view->collection, number);
        if (*count < RFS_PAGE_RECORDS)
            g_hash_table_add(shards, shard);
        else if (!g_hash_table_contains(shards, shard))
            break;
    }
    return true;
}

static bool count_labels(const RfsPage *page, Chart *chart, GError **error)
{
    const RfsCollection *collection = page->view->collection;
    RfsColumn *column = rfs_schema_column(page->schema, page->schema->label);
    uint64_t count = page->view->count;
    bool is_local =
        rfs_view_is_whole(page->view) || collection->count <= MAX_COUNTED || collection->bounds;

    if (collection->bounds && !count_front(page->view, &count, error))
        return false;

    g_auto(RfsWalk) walk = rfs_walk(page->view, count);
    g_auto(RfsColumnCursor) cursor = {0};

    chart->seen = count <= (is_local ? MAX_COUNTED : SAMPLE_SIZE) ? count : SAMPLE_SIZE;
    for (uint64_t i = 0; i < chart->seen; i++) {
        uint64_t position = chart->seen < count ? sampled_position(count, chart->seen, i) : i;
        RfsRecord record;
        RfsFeatureCell cell;

        walk.end = chart->seen < count ? position + 1 : count;
        if (!rfs_walk_record(&walk, position, &record, error) ||
            !rfs_column_feature(column, &record, &cursor, &cell, error))
            return false;
        chart->is_unknown |= cell.count && !cell.list.size;

        const RfsClass *class =
            rfs_classes_of(collection->classes, rfs_list_values(cell.kind, cell.list));
        if (class)
            chart->bars[class - collection->classes->all].count++;
    }
    return true;
}

static int compare_bars(const void *first, const void *second)
{
    const Bar *a = first, *b = second;
    return a->count != b->count ? rfs_compare(b->count, a->count) : rfs_compare(a->id, b->id);
}

static void put_bar(RfsPage *page, const Chart *chart, Bar bar, uint64_t most)
{
    const RfsClasses *classes = page->view->collection->classes;
    const RfsClass *class = &classes->all[bar.id];

    rfs_html(page, "<a");
    rfs_html_class_link(page, page->schema->label, classes->kind, class->label, bar.id);
    rfs_html(page, "><span>");
    rfs_html_class_name(page, class);
    rfs_html(page, "</span>");
    if (!chart->is_unknown) {
        rfs_html(page, "<i style=\"width:%.1f%%\"></i><b>",
                 100.0 * (double)bar.count / (double)most);
        if (chart->seen == page->view->count)
            rfs_html_count(page, bar.count);
        else
            rfs_html(page, "%.1f%%", 100.0 * (double)bar.count / (double)chart->seen);
        rfs_html(page, "</b>");
    }
    rfs_html(page, "</a>\n");
}

/* Many classes are sorted by size, and a few keep their order. */
static bool put_classes(RfsPage *page, GError **error)
{
    size_t count = page->view->collection->classes->count;
    List list = {"<div class=\"bars\">", "</div>", count, MAX_BARS, UNFOLDED_ROWS};
    g_autofree Bar *bars = g_new0(Bar, count);
    Chart chart = {bars};
    uint64_t most = 1;

    if (!count_labels(page, &chart, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        bars[i].id = i;
        most = MAX(most, bars[i].count);
    }
    if (count > MAX_BARS && !chart.is_unknown)
        qsort(bars, count, sizeof *bars, compare_bars);
    begin_panel(page, "Classes", &list);
    if (chart.seen < page->view->count && !chart.is_unknown) {
        rfs_html(page, " &middot; shares estimated from ");
        rfs_html_quantity(page, chart.seen, "record");
    }
    for (const Bar *bar = bars; begin_item(page, &list); bar++)
        put_bar(page, &chart, *bar, most);
    return true;
}

static void put_box_labels(RfsPage *page, const RfsBoxes *boxes)
{
    List list = {"<p class=\"tags\">", "</p>", boxes->categories->len, MAX_KEYS, UNFOLDED_TAGS};

    begin_panel(page, "Labels of boxes", &list);
    for (unsigned i = 0; begin_item(page, &list); i++) {
        const RfsCategory *category = boxes->categories->pdata[i];
        rfs_html(page, "<a class=\"tag\"");
        rfs_html_class_link(page, boxes->label, RFS_KIND_INT64,
                            rfs_bytes(&category->label, sizeof category->label), i);
        rfs_html(page, ">");
        rfs_html_text(page, rfs_bytes_of_text(category->name));
        rfs_html(page, "</a>\n");
    }
}

bool rfs_html_overview(RfsPage *page, GError **error)
{
    const RfsCollection *collection = page->view->collection;

    if (rfs_seems_to_hold_events(collection))
        rfs_html(page, "<p class=\"panel\">These records are TensorBoard's events. "
                       "<a href=\"steps/index.html\">steps/</a> has the logged values.</p>\n");
    else if (collection->is_undecoded)
        rfs_html(page, "<p class=\"panel\">These records are not Examples. If they are other "
                       "protobufs, give <code>--proto FILE --message NAME</code>, or "
                       "<code>--message raw</code>.</p>\n");
    if (!page->schema)
        return true;
    rfs_html(page, "<div class=\"overview\">\n");
    put_features(page);
    if (collection->classes && rfs_view_shows(page->view, page->schema->label) &&
        !put_classes(page, error))
        return false;
    if (rfs_view_shows_boxes(page->view))
        put_box_labels(page, collection->boxes);
    rfs_html(page, "</div>\n");
    return true;
}
