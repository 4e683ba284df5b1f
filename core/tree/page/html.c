#include "tree/page/page.h"

#include "schema/preview.h"
#include "syntax/safe_name.h"
#include "tree/file_names.h"

#include <inttypes.h>
#include <limits.h>

static void put_escaped(GString *out, RfsBytes text)
{
    g_autoptr(GString) printable = g_string_new(NULL);

    rfs_put_printable(printable, text);
    g_autofree char *escaped = g_markup_escape_text(printable->str, (gssize)printable->len);
    rfs_put_text(out, escaped);
}

/* Lines and tabs stay what they are. */
void rfs_html_text(RfsPage *page, RfsBytes text)
{
    size_t start = 0;

    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] != '\n' && text.data[at] != '\t')
            continue;
        put_escaped(page->out, rfs_bytes(text.data + start, at - start));
        g_string_append_c(page->out, (char)text.data[at]);
        start = at + 1;
    }
    if (start < text.size)
        put_escaped(page->out, rfs_bytes(text.data + start, text.size - start));
}

void rfs_html_count(RfsPage *page, uint64_t count)
{
    if (count >= 1000)
        rfs_html_count(page, count / 1000);
    rfs_html(page, count >= 1000 ? ",%03u" : "%u", (unsigned)(count % 1000));
}

void rfs_html_quantity(RfsPage *page, uint64_t count, const char *noun)
{
    rfs_html_count(page, count);
    rfs_html(page, " %s%s", noun, count == 1 ? "" : "s");
}

void rfs_html_size(RfsPage *page, uint64_t bytes)
{
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);

    rfs_html_text(page, rfs_bytes_of_text(size));
}

void rfs_html_position(RfsPage *page, uint64_t position)
{
    rfs_put_decimal(page->out, position, rfs_name_width(page->view->count));
}

/* The golden angle keeps neighbours far apart. */
unsigned rfs_hue_of(size_t id)
{
    return (unsigned)((215 + id * 137) % 360);
}

void rfs_html_class_link(RfsPage *page, const RfsKey *key, RfsKind kind, RfsBytes label, size_t id)
{
    g_autoptr(GString) value = g_string_new(NULL);
    bool is_whole = true;

    if (kind == RFS_KIND_BYTES)
        is_whole = rfs_put_spelled(value, label, NAME_MAX);
    else
        rfs_put_signed(value, (int64_t)rfs_load64(label.data));

    g_autofree char *operand = rfs_replace(value->str, ",", "~2C"); /* which would make a list */
    g_autofree char *name = g_strdup_printf("where-%s-eq-%s", key->name, operand);
    g_autofree char *address = g_uri_escape_string(name, NULL, false);
    if (is_whole && label.size && !key->is_one_hot && strlen(name) <= NAME_MAX) {
        unsigned levels_up;

        g_free(rfs_page_chosen_value(page, key, &levels_up));
        rfs_html(page, " href=\"");
        while (levels_up--)
            rfs_html(page, "../");
        rfs_html(page, "%s/index.html\"", address);
    }
    rfs_html(page, " style=\"--hue:%u\"", rfs_hue_of(id));
}

void rfs_html_class_name(RfsPage *page, const RfsClass *class)
{
    const RfsClasses *classes = page->view->collection->classes;

    if (classes->kind == RFS_KIND_BYTES) {
        g_autoptr(GString) text = g_string_new(NULL);
        rfs_put_start_of_text(text, NULL, class->label, RFS_SAFE_NAME_MAX);
        rfs_html_text(page, rfs_bytes_of_string(text));
        return;
    }

    uint64_t label = rfs_load64(class->label.data);
    const char *name = rfs_class_name(&classes->names, label);
    rfs_html(page, name ? "<small>%" PRId64 "</small> " : "%" PRId64, (int64_t)label);
    rfs_html_text(page, rfs_bytes_of_text(name ? name : ""));
}
