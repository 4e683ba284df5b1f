/* A record as a card, if the data has media, or else as a row of a table. */
#include "tree/page/page.h"

#include "schema/preview.h"
#include "tree/layout/layouts.h"
#include "tree/page/thumbnail.h"

#include <inttypes.h>

#define MAX_FIGURES 7
#define MAX_CARD_ROWS 8
#define MAX_COLUMNS 40

static const RfsPreview in_card = {6, 4, 300, true}, in_table = {8, 6, 700, true};

/* Adds a figure, and returns false if it cannot. The main one of a card is large. */
typedef bool (*PutFigure)(RfsPage *page, const RfsItem *item, const RfsKey *key, bool is_main);

/* NULL for a feature that is shown as text. */
static PutFigure figure_of(const RfsPage *page, const RfsKey *key, const RfsExample *example)
{
    const RfsFeature *feature = rfs_key_feature(key, example);
    RfsTensor tensor;
    RfsRaster raster;

    if (!feature || !feature->count || !rfs_view_shows(page->view, key))
        return NULL;
    if (key == page->schema->audio && page->schema->sound)
        return rfs_html_player;
    if (rfs_key_tensor(key, example, &tensor))
        return !rfs_raster_of(page->schema, key, &tensor.form, &raster) ? NULL
               : raster.frames                                          ? rfs_html_clip
                                                                        : rfs_html_picture;
    if (feature->kind != RFS_KIND_BYTES || key->is_raw)
        return NULL;

    RfsMedia media = rfs_media_of(example->pager, rfs_feature_first(example, feature).bytes);
    if (rfs_browsers_show(media))
        return feature->count > 1 ? rfs_html_clip : rfs_html_picture;
    return feature->count == 1 && (rfs_media_is_sound(media) || media == RFS_MEDIA_MP4)
               ? rfs_html_player
               : NULL;
}

bool rfs_page_wants_cards(const RfsPage *page, const RfsItem *first)
{
    const RfsSchema *schema = page->schema;

    for (size_t i = 0; schema && i < schema->key_count; i++) {
        const RfsKey *key = &schema->keys[i];
        if (rfs_view_shows(page->view, key) &&
            (key == schema->image || key == schema->audio || (key->stats.images && !key->is_raw) ||
             (first->example && figure_of(page, key, first->example))))
            return true;
    }
    return false;
}

static void put_position(RfsPage *page, const RfsItem *item)
{
    rfs_html(page, "<a class=\"position\" href=\"%s/", page->schema ? "json" : "records");
    rfs_html_position(page, item->position);
    rfs_html(page, "%s\">%" PRIu64 "</a>", page->schema ? ".json" : "", item->position);
    if (page->has_episodes && !item->record.damage)
        rfs_html(page, " <a class=\"steps\" href=\"pick-%" PRIu64 "/steps/index.html\">Steps</a>",
                 item->position);
}

static void put_excuse(RfsPage *page, const RfsItem *item)
{
    if (item->record.damage) {
        g_autofree char *cause = rfs_record_damage(&item->record, NULL);

        rfs_html(page, "<span class=\"problem\">Damaged: ");
        rfs_html_text(page, rfs_bytes_of_text(cause ? cause : "it cannot be read"));
        rfs_html(page, "</span>");
        return;
    }
    rfs_html_size(page, item->record.size);
    rfs_html(page,
             ", too much for this page. <a href=\"pick-%" PRIu64 "/index.html\">Show it alone</a>",
             item->position);
}

static void put_payload(RfsPage *page)
{
    rfs_html(page, page->payload_is_text ? "<span class=\"text\">" : "<span class=\"hex\">");
    rfs_html_text(page, rfs_bytes_of_string(page->payload));
    rfs_html(page, "</span>");
}

static bool put_class(RfsPage *page, const RfsExample *example)
{
    const RfsClasses *classes = page->view->collection->classes;
    const RfsKey *label = page->schema->label;
    const RfsClass *class = classes && rfs_view_shows(page->view, label)
                                ? rfs_classes_of(classes, rfs_key_values(label, example))
                                : NULL;

    if (!class)
        return false;
    rfs_html(page, "<a class=\"tag\"");
    rfs_html_class_link(page, label, classes->kind, class->label, (size_t)(class - classes->all));
    rfs_html(page, ">");
    rfs_html_class_name(page, class);
    rfs_html(page, "</a>");
    return true;
}

static void put_value(RfsPage *page, const RfsKey *key, const RfsExample *example,
                      RfsPreview preview)
{
    g_autoptr(GString) text = g_string_new(NULL), extent = g_string_new(NULL);
    bool is_text = rfs_key_has_kind(key, RFS_KIND_BYTES) && !key->typing && !key->is_raw;

    if (!rfs_put_preview(text, key, example, preview))
        return;
    rfs_put_extent(extent, key, example, preview);
    rfs_html(page, "<span class=\"%s\">",
             is_text                       ? "text"
             : key->is_list || key->typing ? "values"
                                           : "");
    rfs_html_text(page, rfs_bytes_of_string(text));
    rfs_html(page, "</span>");
    if (extent->len)
        rfs_html(page, "<small>%s</small>", extent->str);
}

/* `is_shown` has an element for each key of the schema. */
typedef struct {
    RfsPage *page;
    const RfsItem *item;
    bool *is_shown;
    unsigned figure_count;
} Card;

static void mark_shown(Card *card, const RfsKey *key)
{
    card->is_shown[key - card->page->schema->keys] = true;
}

static void try_figure(Card *card, const RfsKey *key, PutFigure wanted)
{
    if (card->figure_count < MAX_FIGURES && !card->is_shown[key - card->page->schema->keys] &&
        figure_of(card->page, key, card->item->example) == wanted &&
        wanted(card->page, card->item, key, !card->figure_count)) {
        mark_shown(card, key);
        card->figure_count++;
    }
}

static void put_figures(Card *card)
{
    static const PutFigure order[] = {rfs_html_clip, rfs_html_picture, rfs_html_player};
    const RfsSchema *schema = card->page->schema;

    if (schema->image)
        try_figure(card, schema->image, rfs_html_picture);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
            try_figure(card, key, order[i]);
}

/* Boxes that are drawn need no rows. */
static void account_for_boxes(Card *card)
{
    RfsPage *page = card->page;
    const RfsBoxes *boxes = page->view->collection->boxes;
    g_autoptr(GError) problem = NULL;

    if (!rfs_view_shows_boxes(page->view) ||
        !card->is_shown[page->schema->image - page->schema->keys])
        return;
    if (!rfs_check_boxes(boxes, card->item->example, &problem)) {
        rfs_html(page, "<p class=\"problem\">No boxes are drawn: ");
        rfs_html_text(page, rfs_bytes_of_text(problem->message));
        rfs_html(page, "</p>");
        return;
    }
    mark_shown(card, boxes->label);
    for (int i = 0; i < RFS_EDGE_COUNT; i++)
        mark_shown(card, boxes->edges[i]);
}

/* A card has room for few rows, so those that say most come first. */
typedef enum {
    RANK_TEXT,
    RANK_REWARD,
    RANK_OTHER,
    RANK_EMPTY,
    RANK_NO_ROW,
} Rank;

static Rank rank_of(const RfsKey *key, const RfsExample *example)
{
    const RfsFeature *feature = rfs_key_feature(key, example);

    if (!feature || !feature->count)
        return RANK_NO_ROW;
    if (feature->kind != RFS_KIND_BYTES)
        return strstr(key->name, "reward") ? RANK_REWARD : RANK_OTHER;

    RfsBytes value = rfs_feature_first(example, feature).bytes;
    if (!value.size)
        return RANK_EMPTY;
    return !key->typing && !key->is_raw && rfs_media_of(example->pager, value) == RFS_MEDIA_TXT
               ? RANK_TEXT
               : RANK_OTHER;
}

static void put_rows(Card *card)
{
    RfsPage *page = card->page;
    const RfsSchema *schema = page->schema;
    const RfsExample *example = card->item->example;
    g_autofree Rank *ranks = g_new(Rank, schema->key_count);
    uint64_t count = 0;

    for (size_t i = 0; i < schema->key_count; i++)
        ranks[i] = card->is_shown[i] || !rfs_view_shows(page->view, &schema->keys[i])
                       ? RANK_NO_ROW
                       : rank_of(&schema->keys[i], example);
    rfs_html(page, "<dl>");
    for (Rank rank = 0; rank < RANK_NO_ROW; rank++) {
        for (size_t i = 0; i < schema->key_count; i++) {
            const RfsKey *key = &schema->keys[i];

            if (ranks[i] != rank || count++ >= MAX_CARD_ROWS)
                continue;
            rfs_html(page, "<div><dt>%s<dd>", key->name);
            put_value(page, key, example, in_card);
            rfs_html(page, "</div>");
        }
    }
    rfs_html(page, "</dl>");
    if (count > MAX_CARD_ROWS) {
        rfs_html(page, "<p class=\"more\"><a href=\"json/");
        rfs_html_position(page, card->item->position);
        rfs_html(page, ".json\">and %" PRIu64 " more</a></p>", count - MAX_CARD_ROWS);
    }
}

static void put_card_text(Card *card)
{
    RfsPage *page = card->page;
    const RfsKey *caption = page->schema->caption;
    const RfsExample *example = card->item->example;

    if (put_class(page, example))
        mark_shown(card, page->schema->label);
    rfs_html(page, "</h3>");
    if (rfs_view_shows(page->view, caption)) {
        rfs_html(page, "<p class=\"caption\">");
        put_value(page, caption, example, in_card);
        rfs_html(page, "</p>");
        mark_shown(card, caption);
    }
    account_for_boxes(card);
    put_rows(card);
    if (page->payload->len)
        put_payload(page);
}

void rfs_html_card(RfsPage *page, const RfsItem *item)
{
    g_autofree bool *is_shown = g_new0(bool, page->schema->key_count);
    Card card = {page, item, is_shown};

    rfs_html(page, "<article><div class=\"figures\">");
    if (item->example)
        put_figures(&card);
    else if (!item->record.damage)
        rfs_html_unread_image(page, item);
    rfs_html(page, "</div><h3>");
    put_position(page, item);
    if (item->example) {
        put_card_text(&card);
    } else {
        rfs_html(page, "</h3><p>");
        put_excuse(page, item);
        rfs_html(page, "</p>");
    }
    rfs_html(page, "</article>\n");
}

/* Returns how many of the view's keys the table has no room for. */
static size_t find_columns(const RfsPage *page, const RfsKey *columns[MAX_COLUMNS + 1])
{
    size_t count = 0;

    for (size_t i = 0; page->schema && i < page->schema->key_count; i++)
        if (rfs_view_shows(page->view, &page->schema->keys[i]) && count++ < MAX_COLUMNS)
            *columns++ = &page->schema->keys[i];
    *columns = NULL;
    return count - MIN(count, MAX_COLUMNS);
}

void rfs_html_table_head(RfsPage *page)
{
    const RfsKey *columns[MAX_COLUMNS + 1];
    size_t left_out = find_columns(page, columns);

    rfs_html(page, "<div class=\"panel table\"><table><tr><th>#%s",
             page->schema ? "" : "<th>bytes<th>content");
    for (const RfsKey **key = columns; *key; key++)
        rfs_html(page, "<th>%s", (*key)->name);
    if (left_out)
        rfs_html(page, "<th>and %zu more", left_out);
    rfs_html(page, "\n");
}

void rfs_html_table_row(RfsPage *page, const RfsItem *item)
{
    const RfsKey *columns[MAX_COLUMNS + 1];

    rfs_html(page, "<tr><td>");
    put_position(page, item);
    if (!item->example) {
        rfs_html(page, "<td colspan=\"%d\">", MAX_COLUMNS);
        put_excuse(page, item);
    } else if (page->payload->len || !page->schema) {
        if (!page->schema)
            rfs_html(page, "<td><span class=\"values\">%" PRIu32 "</span>", item->record.size);
        rfs_html(page, "<td colspan=\"%d\">", MAX_COLUMNS);
        put_payload(page);
    } else {
        find_columns(page, columns);
        for (const RfsKey **key = columns; *key; key++) {
            rfs_html(page, "<td data-key=\"%s\">", (*key)->name);
            if (*key != page->schema->label || !put_class(page, item->example))
                put_value(page, *key, item->example, in_table);
        }
    }
    rfs_html(page, "\n");
}
