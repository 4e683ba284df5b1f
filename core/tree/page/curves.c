/* The curves of a TensorBoard log: one for each tag, with a line for each run. They are drawn from
 * the columns of steps/, and no line looks at more than so many of its values. */
#include "tree/page/page.h"

#include "derived/events.h"
#include "schema/preview.h"
#include "syntax/safe_name.h"
#include "view/lookup.h"
#include "view/operators.h"
#include "view/walk.h"

#include <inttypes.h>
#include <math.h>

#define MAX_TAGS 200
#define MAX_CURVES 48
#define MAX_LINES 12
#define MAX_POINTS 120

/* A larger log would hold up `ls -l` of its root while its steps are indexed. */
#define MAX_UNASKED_LOG (256 * RFS_MIB)

#define WIDTH 300
#define HEIGHT 120

typedef struct {
    double step, value;
} Point;

typedef struct {
    const char *folder; /* in by-run/ */
    GString *run;
    uint64_t id;
    Point points[MAX_POINTS];
    unsigned count;
} Line;

typedef struct {
    GString *tag;
    Line lines[MAX_LINES];
    unsigned line_count;
    uint64_t run_count;
    bool is_sampled;
    Point least, most;
} Curve;

static void free_curve(Curve *curve)
{
    for (unsigned i = 0; i < curve->line_count; i++)
        g_string_free(curve->lines[i].run, true);
    g_string_free(curve->tag, true);
    g_free(curve);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Curve, free_curve)

/* The first names in a folder of values, and how many it has. */
typedef struct {
    GPtrArray *names;
    unsigned most;
    uint64_t count;
} Listing;

static void clear_listing(Listing *listing)
{
    g_clear_pointer(&listing->names, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, clear_listing)

static bool add_name(void *data, uint64_t id, const char *name)
{
    Listing *listing = data;

    if (listing->count++ < listing->most)
        g_ptr_array_add(listing->names, g_strdup(name));
    return true;
}

static RfsView *list_by(RfsView *view, const char *by, Listing *listing, GError **error)
{
    g_autoptr(RfsView) lookup = rfs_view_apply(view, by, error);

    listing->names = g_ptr_array_new_with_free_func(g_free);
    return lookup && rfs_lookup_list(lookup, 0, add_name, listing, error) ? g_steal_pointer(&lookup)
                                                                          : NULL;
}

/* `*value` lasts as long as the cursor stays put. */
static bool read_value(const RfsView *view, const char *key, const RfsRecord *record,
                       RfsColumnCursor *cursor, RfsValue *value, GError **error)
{
    const RfsSchema *schema = view->collection->schema;
    RfsValues values;

    if (!rfs_column_values(rfs_schema_column(schema, rfs_schema_find_plain(schema, key)), record,
                           cursor, &values, error))
        return false;
    rfs_values_next(&values, value);
    return true;
}

static bool read_text(RfsView *view, const char *key, GString *text, GError **error)
{
    g_auto(RfsWalk) walk = rfs_walk(view, 1);
    g_auto(RfsColumnCursor) cursor = {0};
    RfsValue value = {0};
    RfsRecord record;

    if (!rfs_walk_record(&walk, 0, &record, error) ||
        !read_value(view, key, &record, &cursor, &value, error))
        return false;
    rfs_put_start_of_text(text, cursor.parsed.example.pager, value.bytes, RFS_SAFE_NAME_MAX);
    return true;
}

static int compare_steps(const void *a, const void *b)
{
    double first = ((const Point *)a)->step, second = ((const Point *)b)->step;
    return (first > second) - (first < second);
}

/* The first and the last value are among the points. */
static bool read_line(Curve *curve, Line *line, RfsView *view, GError **error)
{
    uint64_t count = MIN(view->count, MAX_POINTS);
    g_auto(RfsColumnCursor) steps = {0}, values = {0};

    curve->is_sampled |= count < view->count;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t position = rfs_scale(view->count - 1, i, MAX(count - 1, 1));
        g_auto(RfsWalk) walk = rfs_walk(view, position + 1);
        RfsValue step = {0}, value = {.precise = NAN};
        RfsRecord record;

        if (!rfs_walk_record(&walk, position, &record, error) ||
            !read_value(view, "step", &record, &steps, &step, error) ||
            !read_value(view, "value", &record, &values, &value, error))
            return false;
        if (!isfinite(value.precise))
            continue;

        Point point = line->points[line->count++] = (Point){(double)step.integer, value.precise};
        curve->least =
            (Point){MIN(curve->least.step, point.step), MIN(curve->least.value, point.value)};
        curve->most =
            (Point){MAX(curve->most.step, point.step), MAX(curve->most.value, point.value)};
    }
    qsort(line->points, line->count, sizeof *line->points, compare_steps);
    return read_text(view, "run", line->run, error);
}

/* The lines borrow their folders from `runs`. */
static bool read_lines(Curve *curve, RfsView *of_tag, Listing *runs, GError **error)
{
    g_autoptr(RfsView) by_run = list_by(of_tag, "by-run", runs, error);

    curve->run_count = runs->count;
    for (unsigned i = 0; by_run && i < runs->names->len; i++) {
        Line *line = &curve->lines[curve->line_count++];
        *line = (Line){runs->names->pdata[i], g_string_new(NULL)};

        g_autoptr(RfsView) of_run = rfs_lookup_find(by_run, line->folder, &line->id, error);
        if (!of_run || !read_line(curve, line, of_run, error))
            return false;
    }
    return by_run;
}

/* Halves keep the widest range finite. What does not vary is in the middle. */
static double share_of(double value, double least, double most)
{
    return least < most ? (value / 2 - least / 2) / (most / 2 - least / 2) : 0.5;
}

/* A lone point is doubled, which round ends make a dot. */
static void put_line(RfsPage *page, const Curve *curve, const Line *line)
{
    rfs_html(page, "<polyline style=\"--hue:%u\" class=\"%s\" points=\"", rfs_hue_of(line->id),
             line->count == 1 ? "dot" : "");
    for (unsigned i = 0; i < MAX(line->count, 2); i++) {
        Point point = line->points[i % line->count];
        rfs_html(page, "%.1f,%.1f ",
                 WIDTH * share_of(point.step, curve->least.step, curve->most.step),
                 HEIGHT * (1 - share_of(point.value, curve->least.value, curve->most.value)));
    }
    rfs_html(page, "\"/>");
}

static void put_run(RfsPage *page, const Line *line, const char *tag_path)
{
    g_autofree char *folder = g_uri_escape_string(line->folder, NULL, false);

    rfs_html(page, "<a class=\"tag\" href=\"%sby-run/%s/index.html\" style=\"--hue:%u\">", tag_path,
             folder, rfs_hue_of(line->id));
    rfs_html_text(page, rfs_bytes_of_string(line->run));
    rfs_html(page, " <small>%.4g</small></a>", line->points[line->count - 1].value);
}

static void put_tag_link(RfsPage *page, const Curve *curve, const char *path)
{
    rfs_html(page, "<a href=\"%sindex.html\">", path);
    rfs_html_text(page, rfs_bytes_of_string(curve->tag));
    rfs_html(page, "</a>");
}

static void put_curve(RfsPage *page, const Curve *curve, const char *path)
{
    const Line *end = curve->lines + curve->line_count;

    rfs_html(page, "<section class=\"panel curve\"><h2>");
    put_tag_link(page, curve, path);
    rfs_html(page, "</h2><svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">", WIDTH, HEIGHT);
    for (const Line *line = curve->lines; line < end; line++)
        if (line->count)
            put_line(page, curve, line);
    rfs_html(page,
             "</svg><p class=\"more\">%.4g to %.4g, in steps %.0f to %.0f%s</p><p class=\"tags\">",
             curve->least.value, curve->most.value, curve->least.step, curve->most.step,
             curve->is_sampled ? "; a sample of the values" : "");
    for (const Line *line = curve->lines; line < end; line++)
        if (line->count)
            put_run(page, line, path);
    if (curve->run_count > MAX_LINES)
        rfs_html(page, "<small>and %" PRIu64 " more</small>", curve->run_count - MAX_LINES);
    rfs_html(page, "</p></section>\n");
}

typedef struct {
    RfsPage *page;
    RfsView *by_tag;
    const char *start; /* of the addresses */
    uint64_t tag_count;
    unsigned curve_count;
    GString *links; /* to the tags that get no curve */
} Panels;

static bool put_tag(Panels *panels, const char *name, GError **error)
{
    g_autoptr(RfsView) of_tag = rfs_lookup_find(panels->by_tag, name, &(uint64_t){0}, error);
    g_autofree char *folder = g_uri_escape_string(name, NULL, false);
    g_autofree char *path = panels->tag_count == 1 && !*panels->start
                                ? g_strdup("")
                                : g_strdup_printf("%sby-tag/%s/", panels->start, folder);
    g_autoptr(Curve) curve = g_new(Curve, 1);
    g_auto(Listing) runs = {.most = MAX_LINES};

    *curve =
        (Curve){g_string_new(NULL), .least = {INFINITY, INFINITY}, .most = {-INFINITY, -INFINITY}};
    if (!of_tag || !read_text(of_tag, "tag", curve->tag, error) ||
        (panels->curve_count < MAX_CURVES && !read_lines(curve, of_tag, &runs, error)))
        return false;
    if (isfinite(curve->least.value)) {
        put_curve(panels->page, curve, path);
        panels->curve_count++;
    } else {
        put_tag_link(&(RfsPage){.out = panels->links}, curve, path);
    }
    return true;
}

static bool put_tags(RfsPage *page, RfsView *steps, const char *start, GError **error)
{
    g_auto(Listing) tags = {.most = MAX_TAGS};
    g_autoptr(RfsView) by_tag = list_by(steps, "by-tag", &tags, error);
    g_autoptr(GString) links = g_string_new(NULL);
    Panels panels = {page, by_tag, start, tags.count, .links = links};

    if (!by_tag)
        return false;
    rfs_html(page, "<div class=\"curves\">\n");
    for (unsigned i = 0; i < tags.names->len; i++)
        if (!put_tag(&panels, tags.names->pdata[i], error))
            return false;
    rfs_html(page, "</div>\n");
    if (tags.count > MAX_TAGS)
        g_string_append_printf(links, "<small>and %" PRIu64 " more</small>", tags.count - MAX_TAGS);
    if (links->len)
        rfs_html(page,
                 "<section class=\"panel others\"><h2>Other tags</h2><nav>%s</nav></section>\n",
                 links->str);
    return true;
}

static bool has_columns(const RfsView *steps)
{
    const RfsSchema *schema = steps->collection->schema;

    for (const char *const *key = (const char *[]){"tag", "run", "step", "value", NULL}; *key;
         key++)
        if (!schema || !rfs_view_shows(steps, rfs_schema_find_plain(schema, *key)))
            return false;
    return true;
}

bool rfs_page_has_only_curves(const RfsPage *page)
{
    return !page->schema && !page->file->value && rfs_seems_to_hold_events(page->view->collection);
}

bool rfs_html_curves(RfsPage *page, GError **error)
{
    const RfsCollection *collection = page->view->collection;
    bool is_of_steps =
        rfs_collection_is_cut(collection) && rfs_seems_to_hold_events(collection->parent);
    g_autoptr(GError) cause = NULL;
    size_t size = page->out->len;

    if (is_of_steps
            ? page->file->value
            : !rfs_page_has_only_curves(page) || collection->payload_bytes > MAX_UNASKED_LOG)
        return true;

    g_autoptr(RfsView) steps =
        is_of_steps ? rfs_view_ref(page->view) : rfs_view_apply(page->view, "steps", &cause);
    if (steps &&
        (!has_columns(steps) || put_tags(page, steps, is_of_steps ? "" : "steps/", &cause)))
        return true;
    g_assert(cause);
    if (cause->code != RFS_ERROR_DAMAGE && cause->code != RFS_ERROR_PATH &&
        cause->code != RFS_ERROR_LIMIT)
        return rfs_fail_with(error, &cause);
    g_string_truncate(page->out, size);
    rfs_html(page, "<p class=\"panel problem\">No curves are drawn: ");
    rfs_html_text(page, rfs_bytes_of_text(cause->message));
    rfs_html(page, "</p>\n");
    return true;
}
