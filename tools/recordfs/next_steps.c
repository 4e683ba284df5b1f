#include "next_steps.h"

#include "base/text.h"
#include "derived/events.h"
#include "describe.h"
#include "remote/url.h"
#include "schema/image_role.h"

/* More are likely what a shell made of a glob. */
#define MAX_SOURCES 4

typedef struct {
    const RfsCollection *collection;
    const Arguments *arguments;
    bool has_partial; /* among the options that the user gave */
} Advice;

static void put_user_word(GString *out, const char *word)
{
    g_autofree char *shown = rfs_without_secrets(word);

    put_shell_word(out, shown);
}

static void put_sources(GString *out, const Arguments *arguments, unsigned most)
{
    if (arguments->operand_count > most) {
        rfs_put_text(out, most == 1 ? " 'GLOB'" : " SOURCE...");
        return;
    }
    for (char **source = arguments->operands; *source; source++) {
        g_autofree char *word = g_strconcat(**source == '-' ? "./" : "", *source, NULL);
        put_user_word(out, word);
    }
}

/* `command` starts with the name, and `ending` follows the sources. */
static void print_step(const Advice *advice, const char *purpose, const char *command,
                       const char *ending)
{
    const Arguments *arguments = advice->arguments;
    bool is_head = g_str_has_prefix(command, "head"), is_mount = strcmp(command, "mount") == 0;
    g_autoptr(GString) line = g_string_new(is_mount ? "mkdir -p mnt && recordfs " : "recordfs ");

    rfs_put_text(line, command);
    for (char **option = arguments->given_options; option && *option; option++)
        if (!is_head || !g_str_has_prefix(*option, "--head="))
            put_user_word(line, *option);
    if (advice->collection->notes.gap && !is_head && !advice->has_partial)
        rfs_put_text(line, " --partial");
    put_sources(line, arguments, is_head || is_mount ? MAX_SOURCES : 1);
    console_print("try: %s%s  # %s", line->str, ending, purpose);
}

static bool has_media(const RfsSchema *schema)
{
    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        if ((key->stats.images && !key->is_raw) || rfs_key_picture(key))
            return true;
    return schema->image || schema->audio;
}

static const char *purpose_of_mount(const RfsCollection *collection, bool has_steps)
{
    const RfsSchema *schema = collection->schema;

    if (!schema)
        return "read each record as a file, in mnt/records/";
    if (has_steps && !collection->boxes)
        return "read single steps in mnt/steps/, and runs of N in mnt/window-N/";
    if (collection->boxes)
        return "train a detector on mnt/coco/, or on yolo/data.yaml in the mount's root";
    if (schema->image && collection->classes)
        return "train on mnt/classes/, which ImageFolder and Keras read";
    if (schema->image)
        return schema->caption ? "train on the images and texts in mnt/captioned/"
                               : "read the images as files, in mnt/images/";
    return schema->audio ? "read the sounds as files, in mnt/audio/"
                         : "read the records as files, in mnt/json/ and mnt/features/";
}

/* The start of a path that leaves out what is held out for evaluation. It may be empty. */
static char *training_view(const RfsCollection *collection)
{
    const RfsSplit *split = rfs_collection_training_split(collection);

    return split && split->count < collection->count ? g_strdup_printf("split-%s/", split->name)
                                                     : g_strdup("");
}

void print_next_steps(const RfsCollection *collection, const Arguments *arguments, bool has_steps)
{
    const RfsSchema *schema = collection->schema;
    const char *const *given = (const char *const *)arguments->given_options;
    Advice advice = {collection, arguments, given && g_strv_contains(given, "--partial")};
    g_autofree char *view = training_view(collection);

    if (!collection->count)
        return;
    if (rfs_seems_to_hold_events(collection)) {
        print_step(&advice, "list the tags", "ls", " steps/by-tag");
        print_step(&advice, "make a table of the values", "export", " steps/all.csv values.csv");
        print_step(&advice, "read the values and pictures, in mnt/steps/", "mount", " mnt");
        return;
    }
    if (collection->is_undecoded)
        print_step(&advice, "see the fields of the first records", "head --message raw", "");
    else
        print_step(&advice, "see the first records", "head", "");
    if (collection->damaged_count) {
        const char *name = collection->container->joined_name;
        g_autofree char *ending = g_strdup_printf(" intact/%s repaired%s", name, strchr(name, '.'));
        print_step(&advice, "save the undamaged records", "export", ending);
    } else if (schema && has_media(schema)) {
        g_autofree char *ending = g_strdup_printf(" %sindex.html page.html", view);
        print_step(&advice, "make a web page of the first records", "export", ending);
    } else if (schema && schema->key_count) {
        g_autofree char *ending = g_strdup_printf(" %sall.parquet data.parquet", view);
        print_step(&advice, "make a table for pandas, Polars or DuckDB", "export", ending);
    }

    g_autofree char *start = g_strconcat("mnt/", view, NULL);
    g_autofree char *purpose = rfs_replace(purpose_of_mount(collection, has_steps), "mnt/", start);
    print_step(&advice, purpose, "mount", " mnt");
}
