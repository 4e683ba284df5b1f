/* Records as the rows of RFC 4180. */
#include "tree/encoding/encodings.h"

#include "lists/text_form.h"
#include "present/value_text.h"

#include <math.h>

#define LINE_END "\r\n"

static bool needs_quotes(RfsPager *pager, RfsBytes text)
{
    if (!text.size) /* which tells it from null */
        return true;
    while (text.size) {
        RfsBytes portion = rfs_pager_take(pager, &text);
        for (size_t i = 0; i < portion.size; i++)
            if (portion.data[i] <= ',' && strchr("\",\r\n", portion.data[i]))
                return true;
    }
    return false;
}

/* A spreadsheet would run some texts as formulas, unless an apostrophe comes first. */
static void put_text(RfsSpool *spool, RfsPager *pager, RfsBytes text)
{
    const char *quote = needs_quotes(pager, text) ? "\"" : "";

    rfs_pager_need(pager, text, 1);
    rfs_put_text(spool->text, quote);
    rfs_put_text(spool->text, text.size && rfs_starts_formula((char)*text.data) ? "'" : "");
    for (; text.size; rfs_spool_drain(spool)) {
        size_t start = spool->text->len;
        rfs_put(spool->text, rfs_pager_take(pager, &text));
        if (*quote)
            rfs_double_quotes(spool->text, start);
    }
    rfs_put_text(spool->text, quote);
}

static void put_field(RfsSpool *spool, const RfsSchema *schema, const RfsKey *key,
                      const RfsExample *example, const RfsFeature *feature)
{
    RfsJsonStyle style = {key->is_list || feature->is_sequence, key->is_raw, schema->nan_as_null,
                          .is_in_csv = true};

    if (!feature->is_sequence && (!feature->kind || (!style.as_list && !feature->count)))
        return;

    RfsValue value = style.as_list ? (RfsValue){.natural = 0} : rfs_feature_first(example, feature);
    if (!style.as_list && feature->kind != RFS_KIND_BYTES) {
        bool is_finite = feature->kind == RFS_KIND_FLOAT
                             ? isfinite(value.real)
                             : feature->kind != RFS_KIND_DOUBLE || isfinite(value.precise);
        if (is_finite || !schema->nan_as_null)
            rfs_put_number(spool->text, feature->kind, value);
    } else if (!style.as_list && !key->is_raw &&
               rfs_media_of(example->pager, value.bytes) == RFS_MEDIA_TXT) {
        put_text(spool, example->pager, value.bytes);
    } else {
        rfs_put_text(spool->text, "\"");
        rfs_put_json_feature(spool, example, feature, style);
        rfs_put_text(spool->text, "\"");
    }
}

static bool render_row(const RfsItem *item, RfsSegments *out, GError **error)
{
    const RfsView *view = item->file->view;
    const RfsSchema *schema = view->collection->schema;
    const RfsExample *example = item->example;
    uint64_t start = rfs_spool_size(&out->spool);
    const char *separator = "";
    uint32_t next = 0;

    if (schema->decoder->message && example->looks != RFS_LOOKS_RIGHT)
        return rfs_item_fail(item, NULL, "it is not such a message", error);
    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++) {
        const RfsFeature *feature = next < example->feature_count ? &example->features[next] : NULL;
        bool is_there = feature && feature->is_sequence == key->stats.is_sequence &&
                        rfs_bytes_equal(feature->key, key->stats.key);

        next += is_there;
        if (!rfs_view_shows(view, key))
            continue;
        rfs_put_text(out->text, separator);
        if (is_there)
            put_field(&out->spool, schema, key, example, feature);
        separator = ",";
    }
    /* Readers pass over a blank line. */
    rfs_put_text(out->text, rfs_spool_size(&out->spool) == start ? "\"\"" LINE_END : LINE_END);
    return next == example->feature_count ||
           rfs_item_fail(item, NULL, "it has a feature that the index lacks", error);
}

static RfsBlock *make_header(void *data, GError **error)
{
    const RfsView *view = data;
    const RfsSchema *schema = view->collection->schema;
    g_autoptr(GString) header = g_string_new(NULL), name = g_string_new(NULL);

    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++) {
        if (!rfs_view_shows(view, key))
            continue;
        rfs_put_column_name(g_string_truncate(name, 0), schema, key);
        put_text(&(RfsSpool){g_string_append(header, header->len ? "," : "")}, NULL,
                 rfs_bytes_of_string(name));
    }
    return rfs_block_new_copy(rfs_view_cache(view),
                              rfs_bytes_of_string(g_string_append(header, LINE_END)), error);
}

static RfsBlock *header_of(const RfsFile *file, GError **error)
{
    static const RfsBlockKind headers = {make_header};
    return rfs_view_table(file->view, &headers, error);
}

const RfsEncoding rfs_encoding_csv = {.head = header_of,
                                      .saved_sizes = {"csv", .version = 1},
                                      .render = render_row,
                                      .parses = true,
                                      .is_table = true};
