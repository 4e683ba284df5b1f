#include "lists/class_names.h"

#include "lists/name_readers.h"
#include "storage/neighbours.h"

#include <inttypes.h>

#define FORMS "class names are a name on each line, a table of ids and names, JSON, or a label map"

/* Text that only starts as JSON does, such as [PAD], is left for the other readers. */
static bool read_json(const RfsNamesInput *input, const char *text, GError **error)
{
    g_autoptr(json_t) json = rfs_parse_json(text, input->form == RFS_TEXT_JSON ? error : NULL);

    return json ? rfs_read_name_json(input, json, error) : input->form != RFS_TEXT_JSON;
}

static bool read_rows(const RfsNamesInput *input, const char *text, const RfsTextTable *lines,
                      GError **error)
{
    g_autoptr(GError) flaw = NULL;
    g_autoptr(RfsTextTable) table =
        rfs_text_table_read(text, rfs_usual_separator(input->form), &flaw);
    bool has_header;

    if (!rfs_find_header(input, lines, &has_header, error))
        return false;
    if (has_header && flaw)
        return rfs_fail_with(error, &flaw);
    if ((table && !rfs_read_name_table(input, table, error)) ||
        (!rfs_has_names(input) && !rfs_read_numbered_lines(input, lines, error)))
        return false;
    if (rfs_has_names(input))
        return true;
    if (has_header)
        return rfs_fail(error, RFS_ERROR_SOURCE, "its rows do not fit its header");
    return rfs_read_name_list(input, lines, table, error);
}

static bool read_any_form(const RfsNamesInput *input, const char *text, GError **error)
{
    if (rfs_is_label_map(text)) {
        input->names->is_numbered = true;
        return rfs_read_label_map(input->names, text, error);
    }
    if (!read_json(input, text, error))
        return false;
    if (rfs_has_names(input))
        return true;

    g_autoptr(RfsTextTable) lines = rfs_text_table_of_lines(text);
    /* Lines such as `0: ant` are YAML too. */
    if (rfs_is_structured(text, input->form) && !rfs_are_all_numbered(lines))
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "it looks like " RFS_STRUCTURED ", which is not read");
    return read_rows(input, text, lines, error);
}

/* It takes the lowest label, so that the message does not depend on the hash table. */
static bool check_encoding(const RfsClassNames *names, GError **error)
{
    const char *bad = NULL;
    uint64_t lowest = UINT64_MAX;
    GHashTableIter each;

    g_hash_table_iter_init(&each, names->by_label);
    for (void *label, *name; g_hash_table_iter_next(&each, &label, &name);) {
        if (name && !g_utf8_validate(name, -1, NULL) && GPOINTER_TO_SIZE(label) <= lowest) {
            lowest = GPOINTER_TO_SIZE(label);
            bad = name;
        }
    }
    return !bad ||
           rfs_fail(error, RFS_ERROR_SOURCE, "'%.200s' is not UTF-8; save the file as UTF-8", bad);
}

bool rfs_class_names_parse(RfsClassNames *names, const char *text, const char *path, bool is_given,
                           RfsRange labels, GError **error)
{
    RfsNamesInput input = {names, rfs_text_form(path), labels};
    g_autoptr(GError) cause = NULL;

    *names = (RfsClassNames){g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    if (!is_given && !g_str_has_suffix(path, ".pbtxt")) {
        g_autoptr(RfsTextTable) lines = rfs_text_table_of_lines(text);
        rfs_add_names_in_order(names, lines, 0, 0);
    } else if (!is_given && !rfs_is_label_map(text)) {
        return rfs_fail(error, RFS_ERROR_SOURCE, "%s is no label map", path);
    } else if (!read_any_form(&input, text, &cause)) {
        return rfs_fail(error, RFS_ERROR_SOURCE, "%s: %s%s", path, cause->message,
                        rfs_is_label_map(text) ? "" : "; " FORMS);
    }
    return check_encoding(names, &cause) ||
           rfs_fail(error, RFS_ERROR_SOURCE, "%s: %s", path, cause->message);
}

static bool read_file(RfsClassNames *names, RfsNamesFiles files, const char *path, RfsRange labels,
                      GError **error)
{
    g_autofree char *text = rfs_read_side_file(files.pool, path, error);
    return text && rfs_class_names_parse(names, text, path, files.is_given, labels, error);
}

/* Detectors keep label 0 for the background, which no box has. */
static bool starts_with_background(const RfsClassNames *names)
{
    return rfs_is_title(g_hash_table_lookup(names->by_label, GUINT_TO_POINTER(0)),
                        (const char *[]){"background", NULL});
}

/* Says why the labels do not show where names with no numbers start, or returns NULL. */
static const char *doubt_about_start(const RfsClassNames *names, RfsRange labels)
{
    uint64_t count = g_hash_table_size(names->by_label);

    if (labels.end > count + (labels.start > 0))
        return "there are too few names";
    if (labels.start && labels.end <= count && !starts_with_background(names))
        return "the names could start at label 0 or at label 1";
    if (labels.end + 1 == count)
        return "one name is left over, and could be a title or belong to a label that is absent";
    if (names->may_have_title && labels.end < count)
        return "its first line could be a title";
    return NULL;
}

static bool settle_first_label(RfsClassNames *names, const char *path, RfsRange labels,
                               int64_t given, GError **error)
{
    unsigned count = g_hash_table_size(names->by_label);
    const char *doubt = given == RFS_ANY_FIRST_LABEL ? doubt_about_start(names, labels) : NULL;

    names->first = given == RFS_ANY_FIRST_LABEL ? labels.end > count : (uint64_t)given;
    if (labels.start >= labels.end) /* no record has a label that could be misnamed */
        return true;
    if (names->blank_line && (doubt || names->first + count != labels.end))
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s: line %u is blank, and could hold the place of a label; remove it, or "
                        "write a name there",
                        path, names->blank_line);
    return !doubt || rfs_fail(error, RFS_ERROR_SOURCE,
                              "%s has %u names for labels from %" PRIu64 " to %" PRIu64
                              ", so %s; give the label of its first line with --first-label N",
                              path, count, labels.start, labels.end - 1, doubt);
}

/* The first few records cannot settle it as all of them could, so they go without names. */
static bool load_given(RfsClassNames *names, RfsNamesFiles files, RfsRange labels, RfsNotes *notes,
                       GError **error)
{
    const RfsOptions *options = &rfs_source_pool_context(files.pool)->options;
    const char *path = files.paths->pdata[0];
    g_autoptr(GError) doubt = NULL;

    if (!read_file(names, files, path, labels, error))
        return false;
    rfs_note_side_file(notes, path);
    if (!g_hash_table_size(names->by_label))
        return rfs_fail(error, RFS_ERROR_SOURCE, "%s: it has no names; " FORMS, path);
    if (names->is_numbered)
        return options->first_label == RFS_ANY_FIRST_LABEL ||
               rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s gives the label of each name, so leave out --first-label", path);
    if (settle_first_label(names, path, labels, options->first_label, &doubt))
        return true;
    if (!options->head)
        return rfs_fail_with(error, &doubt);
    rfs_warn(notes, "the first records have no class names: %s", doubt->message);
    rfs_class_names_clear(names);
    return true;
}

/* `origins` has the path that each name so far came from. */
static bool merge(RfsClassNames *names, GHashTable *origins, const RfsClassNames *more,
                  const char *path, GError **error)
{
    GHashTableIter each;

    if (!names->by_label)
        *names = (RfsClassNames){g_hash_table_new_full(NULL, NULL, NULL, g_free), true};
    g_hash_table_iter_init(&each, more->by_label);
    for (void *label, *name; g_hash_table_iter_next(&each, &label, &name);) {
        const char *known = g_hash_table_lookup(names->by_label, label);

        if (known && g_strcmp0(known, name) != 0)
            return rfs_fail(error, RFS_ERROR_SOURCE,
                            "label %zu is '%.200s' in %s, but '%.200s' in %s; read the shards "
                            "apart, or give the right names with --class-names",
                            GPOINTER_TO_SIZE(label), known,
                            (const char *)g_hash_table_lookup(origins, label), (const char *)name,
                            path);
        if (!known) {
            g_hash_table_insert(names->by_label, label, g_strdup(name));
            g_hash_table_insert(origins, label, (char *)path);
        }
    }
    return true;
}

bool rfs_class_names_load(RfsClassNames *names, RfsNamesFiles files, RfsRange labels,
                          RfsNotes *notes, GError **error)
{
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);

    *names = (RfsClassNames){0};
    if (files.is_given)
        return load_given(names, files, labels, notes, error);
    for (unsigned i = 0; i < files.paths->len; i++) {
        const char *path = files.paths->pdata[i];
        g_auto(RfsClassNames) more = {0};
        g_autoptr(GError) problem = NULL;

        if (!read_file(&more, files, path, labels, &problem))
            rfs_warn(notes, "%s; its names are left out", problem->message);
        else if (merge(names, origins, &more, path, error))
            rfs_note_side_file(notes, path);
        else
            return false;
    }
    return true;
}

GArray *rfs_named_labels(const RfsClassNames *names)
{
    GArray *labels = g_array_new(false, false, sizeof(int64_t));
    GHashTableIter each;

    if (!names->by_label)
        return labels;
    g_hash_table_iter_init(&each, names->by_label);
    for (void *key, *name; g_hash_table_iter_next(&each, &key, &name);) {
        int64_t label = (int64_t)(GPOINTER_TO_SIZE(key) + names->first);
        if (name && label >= 0)
            g_array_append_val(labels, label);
    }
    return labels;
}

void rfs_warn_of_unnamed(const RfsClassNames *names, RfsNamesFiles files, uint64_t count,
                         uint64_t lowest, RfsNotes *notes)
{
    if (names->by_label && count)
        rfs_warn(notes, "%s has no name for %" PRIu64 " of the labels, such as %" PRId64,
                 (const char *)files.paths->pdata[0], count, (int64_t)lowest);
}

void rfs_class_names_clear(RfsClassNames *names)
{
    g_clear_pointer(&names->by_label, g_hash_table_unref);
}
