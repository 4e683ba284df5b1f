/* head: the first records, for a person on a terminal and as JSON lines in a pipe. */
#include "commands.h"

#include "base/text.h"
#include "copy.h"
#include "derived/events.h"
#include "describe.h"
#include "schema/preview.h"
#include "view/walk.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_COUNT 5
#define MAX_KEYS 100
#define MAX_NAME_WIDTH 32

/* How much of a record that is no Example is shown. */
#define TERMINAL_TEXT 400
#define TERMINAL_HEX 128
#define MAX_PIPED (16 * RFS_MIB)

static const RfsPreview preview = {.numbers = 8, .texts = 4, .text_size = 160};

static void put_class_name(GString *out, const RfsClasses *classes, RfsValues labels)
{
    const RfsClass *class = classes ? rfs_classes_of(classes, labels) : NULL;
    const char *name = class && classes->kind != RFS_KIND_BYTES
                           ? rfs_class_name(&classes->names, rfs_load64(class->label.data))
                           : NULL;

    rfs_put_text(out, name ? name : "");
}

static void print_feature(const RfsCollection *collection, const RfsKey *key,
                          const RfsExample *example, int width)
{
    g_autoptr(GString) text = g_string_new(NULL), note = g_string_new(NULL);

    if (!rfs_put_preview(text, key, example, preview))
        rfs_put_text(text, "no values");
    if (key == collection->schema->label)
        put_class_name(note, collection->classes, rfs_key_values(key, example));
    rfs_put_extent(note, key, example, preview);
    console_print("  %-*s  %s%s%s%s", width, key->name, text->str, note->len ? "  [" : "",
                  note->str, note->len ? "]" : "");
}

static void print_features(const RfsCollection *collection, const RfsExample *example)
{
    const RfsSchema *schema = collection->schema;
    size_t width = 0, count = 0;

    for (size_t i = 0; i < schema->key_count; i++)
        width = MAX(width, MIN(strlen(schema->keys[i].name), MAX_NAME_WIDTH));
    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        if (rfs_key_feature(key, example) && count++ < MAX_KEYS)
            print_feature(collection, key, example, (int)width);
    print_left_out(count - MIN(count, MAX_KEYS));
}

static bool print_payload(const RfsRecordIterator *records, bool is_for_person, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_text;

    if (!rfs_put_payload_preview(text, records, is_for_person ? TERMINAL_TEXT : MAX_PIPED,
                                 is_for_person ? TERMINAL_HEX : MAX_PIPED, &is_text, error))
        return false;
    if (!is_for_person && is_text)
        return puts(text->str) >= 0 ||
               rfs_fail_system(error, RFS_ERROR_IO, "cannot write the output");

    g_auto(GStrv) lines = g_strsplit_set(text->str, "\n", -1);
    for (char **line = lines; *line; line++)
        console_print("%s%s", is_for_person ? "  " : "", *line);
    return true;
}

static bool print_for_person(const RfsCollection *collection, const RfsRecordIterator *records,
                             GError **error)
{
    g_autoptr(GString) size = g_string_new(NULL);

    rfs_put_quantity(size, records->record->size, "byte");
    console_print("record %" PRIu64 " (%s)", records->index, size->str);
    if (!collection->schema || rfs_is_opaque(records->record, records->example))
        return print_payload(records, true, error);
    print_features(collection, records->example);
    return true;
}

static bool print_previews(RfsView *view, bool is_for_person, GError **error)
{
    g_auto(RfsWalk) walk = rfs_walk(view, view->count);
    g_auto(RfsRecordIterator) records = rfs_records_of_walk(&walk, 0);

    while (rfs_records_next(&records))
        if (records.example && !(is_for_person ? print_for_person(view->collection, &records, error)
                                               : print_payload(&records, false, error)))
            return false;
    return rfs_records_check(&records, error);
}

static bool print_exactly(RfsTree *tree, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename("intact", name, NULL);
    g_auto(RfsNode) node = {0};

    return rfs_tree_resolve(tree, path, &node, error) &&
           copy_file(&node.file, STDOUT_FILENO, "the output", false, NULL, error);
}

static bool print_records(RfsTree *tree, bool is_for_person, GError **error)
{
    const RfsCollection *collection = tree->collection;

    if (!is_for_person && collection->schema)
        return print_exactly(tree, "all.jsonl", error);
    if (!is_for_person && !collection->container->holds_messages)
        return print_exactly(tree, collection->container->joined_name, error);
    return print_previews(tree->root->view, is_for_person, error);
}

Status run_head(Arguments *arguments)
{
    g_autoptr(GError) error = NULL;

    if (!arguments->options.head)
        arguments->options.head = DEFAULT_COUNT;
    arguments->options.partial = true;

    g_autoptr(RfsTree) tree = rfs_tree_open(&arguments->options, arguments->operands, &error);
    if (!tree || !print_records(tree, !arguments->json && isatty(STDOUT_FILENO), &error))
        return console_fail(error);
    fflush(stdout);
    say_problems(tree->collection);
    if (tree->collection->is_undecoded)
        g_message("%s", rfs_advice_on_decoding(tree->collection));
    return tree->collection->damaged_count ? STATUS_FAILED : STATUS_DONE;
}
