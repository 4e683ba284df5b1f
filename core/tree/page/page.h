/* index.html and page-N.html: a view as a web page with no scripts.
 *
 * A page is listed, so `ls -l` renders it to learn its size. Its cost is therefore bounded whatever
 * the data: it reads only the records that it shows, and has budgets for their bytes, for the
 * elements that it looks at, and for what it embeds. It is rendered whole and kept in the cache.
 * The budgets are constants, so that it comes out the same if it has to be rendered again. Only
 * the curves of a log need indexes of all its values, which are built once and saved. */
#pragma once

#include "tree/file.h"

#define RFS_PAGE_RECORDS 48

typedef struct {
    const RfsFile *file;
    RfsView *view;
    const RfsSchema *schema; /* may be NULL */
    RfsRange positions;
    RfsSpool *spool;
    GString *out; /* the spool's text */

    uint64_t embed_budget, element_budget; /* what is left of each */
    double stage_shape; /* width over height of the space for each card's picture; 0 at first */
    bool has_masks;
    bool has_episodes; /* each record has steps of its own */

    GString *payload; /* a preview of the record at hand if it has no features, and else empty */
    bool payload_is_text;
} RfsPage;

/* An empty view has one page too. */
static inline uint64_t rfs_page_count(uint64_t record_count)
{
    return MAX(rfs_divide_up(record_count, RFS_PAGE_RECORDS), 1);
}

/* `text` follows the "page-" of a name. `*number` counts from 0. */
RFS_MUST_USE bool rfs_find_page(RfsView *view, const char *text, uint64_t *number, GError **error);

/* html.c. Markup goes in through rfs_html(), and all else must be escaped, except for the names
 * that keys and splits have in paths. */
#define rfs_html(page, ...) g_string_append_printf((page)->out, __VA_ARGS__)
void rfs_html_text(RfsPage *page, RfsBytes text);
void rfs_html_count(RfsPage *page, uint64_t count); /* with its thousands apart */
void rfs_html_quantity(RfsPage *page, uint64_t count, const char *noun);
void rfs_html_size(RfsPage *page, uint64_t bytes);
void rfs_html_position(RfsPage *page, uint64_t position); /* as it is in file names */

/* The attributes of a link to the records with this label, in the colour of class number `id`. */
void rfs_html_class_link(RfsPage *page, const RfsKey *key, RfsKind kind, RfsBytes label, size_t id);
void rfs_html_class_name(RfsPage *page, const RfsClass *class);
unsigned rfs_hue_of(size_t id);

/* style.c */
extern const char rfs_page_style[];

/* masks.c. The legend has the values that occur in a grey PNG. */
void rfs_html_mask_filter(RfsPage *page);
void rfs_html_mask_legend(RfsPage *page, RfsPager *pager, RfsBytes png);

/* drawn_boxes.c. The picture takes `share` of a card's width, and `shape` is its width over its
 * height. Names that find no room go to `legend`. A record whose boxes are bad gets none. */
void rfs_html_boxes(RfsPage *page, const RfsExample *example, double share, double shape,
                    GString *legend);

/* curves.c. They are on the first page of a log, where they replace the records, and of its steps.
 */
bool rfs_page_has_only_curves(const RfsPage *page);
RFS_MUST_USE bool rfs_html_curves(RfsPage *page, GError **error);

/* navigation.c */
void rfs_html_heading(RfsPage *page); /* from the title to the links below the heading */
void rfs_html_pager(RfsPage *page);

/* Finds the last operator of the path that chooses one value of `key`. Returns that value as the
 * path spells it, or NULL, and sets how many folders up the view before that operator is. */
char *rfs_page_chosen_value(const RfsPage *page, const RfsKey *key, unsigned *levels_up);
RFS_MUST_USE bool rfs_html_file_links(RfsPage *page, GError **error);

/* overview.c: the features and classes. */
RFS_MUST_USE bool rfs_html_overview(RfsPage *page, GError **error);

/* records.c. An item has no example if it is damaged, or too large to be read for this page. */
bool rfs_page_wants_cards(const RfsPage *page, const RfsItem *first);
void rfs_html_card(RfsPage *page, const RfsItem *item);
void rfs_html_table_head(RfsPage *page);
void rfs_html_table_row(RfsPage *page, const RfsItem *item);

/* embedding.c */
typedef struct {
    const RfsKey *key;
    uint64_t position;
    uint32_t value;
    RfsMedia media;
    bool is_presented; /* it is made from a tensor */
} RfsMediaFile;

bool rfs_page_can_embed(const RfsPage *page, uint64_t size);
void rfs_html_file_address(RfsPage *page, const RfsMediaFile *file);

/* A src attribute: `content` if it is not empty and can be embedded, or else the file. The content
 * for an npy file is a PNG. */
void rfs_html_source(RfsPage *page, const RfsMediaFile *file, RfsPager *pager, RfsBytes content);

/* Whether the budget allows a look at so many elements, which are then charged to it. */
static inline bool rfs_page_spend(RfsPage *page, uint64_t count)
{
    bool is_allowed = count <= page->element_budget;

    page->element_budget -= is_allowed ? count : 0;
    return is_allowed;
}

static inline bool rfs_browsers_show(RfsMedia media)
{
    return rfs_media_is_image(media) && media != RFS_MEDIA_TIF;
}

/* pictures.c and players.c: the figure of one feature. A card's main picture is large. Each returns
 * false, having added nothing, if the budgets or the value do not allow a figure. */
bool rfs_html_picture(RfsPage *page, const RfsItem *item, const RfsKey *key, bool is_main);
bool rfs_html_clip(RfsPage *page, const RfsItem *item, const RfsKey *key, bool is_main);
bool rfs_html_player(RfsPage *page, const RfsItem *item, const RfsKey *key, bool is_main);

/* The image of a record that was not read, if the statistics tell its file name. */
void rfs_html_unread_image(RfsPage *page, const RfsItem *item);
