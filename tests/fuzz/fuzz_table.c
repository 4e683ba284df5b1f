/* Any text is a table or an error, and a table reads the same once it is written out with quotes.
 * As class names, it gives UTF-8 or an error. */
#include "fuzz/target.h"

#include "base/text.h"
#include "lists/class_names.h"
#include "lists/text_form.h"

static char *written_out(const RfsTextTable *table)
{
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < table->cells->len; i++) {
        const char *cell = table->cells->pdata[i];
        g_autofree char *doubled = rfs_replace(cell ? cell : "", "\"", "\"\"");
        g_string_append_printf(text, "\"%s\"%c", doubled, (i + 1) % table->width ? ',' : '\n');
    }
    return g_string_free(text, false);
}

static void check_table(const char *text, RfsTextForm form)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RfsTextTable) table = rfs_text_table_of_form(text, form, &error);

    g_assert_true(!table != !error);
    if (!table)
        return;
    g_assert_cmpuint(table->cells->len, ==, (size_t)rfs_row_count(table) * table->width);
    if (!table->separator)
        return;

    g_autofree char *quoted = written_out(table);
    g_autoptr(RfsTextTable) again = rfs_text_table_split(quoted, ',', NULL);
    g_assert_nonnull(again);
    g_assert_cmpuint(again->cells->len, ==, table->cells->len);
    for (unsigned i = 0; i < table->cells->len; i++)
        g_assert_cmpstr(again->cells->pdata[i], ==, table->cells->pdata[i]);
}

static void check_names(const char *text, const char *path, RfsRange labels)
{
    g_autoptr(GError) error = NULL;
    g_auto(RfsClassNames) names = {0};
    bool ok = rfs_class_names_parse(&names, text, path, true, labels, &error);

    g_assert_true(ok == !error);
    for (uint64_t label = labels.start; ok && label < labels.end; label++)
        if (rfs_class_name(&names, label))
            g_assert_true(g_utf8_validate(rfs_class_name(&names, label), -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {"a.txt", "a.csv", "a.tsv", "a.json", "a.yaml"};
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);

    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        check_table(text, rfs_text_form(paths[i]));
        check_names(text, paths[i], (RfsRange){size % 2, 3});
    }
    return 0;
}
