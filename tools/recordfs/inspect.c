/* info and verify. */
#include "commands.h"

#include "collection/info_json.h"
#include "derived/join.h"
#include "describe.h"
#include "first_look.h"
#include "next_steps.h"

#include <inttypes.h>
#include <stdio.h>

static void print_json(void (*put)(GString *, const RfsCollection *),
                       const RfsCollection *collection)
{
    g_autoptr(GString) json = g_string_new(NULL);

    put(json, collection);
    fwrite(json->str, 1, json->len, stdout);
}

Status run_info(Arguments *arguments)
{
    arguments->options.partial = true;

    g_autoptr(GError) error = NULL;
    g_autoptr(RfsCollection) collection =
        rfs_open_and_join(&arguments->options, arguments->operands, &error);
    bool has_steps;

    if (!collection)
        return console_fail(error);
    if (arguments->json)
        print_json(rfs_put_info, collection);
    else if (print_first_look(collection, &has_steps, &error))
        print_next_steps(collection, arguments, has_steps);
    else
        return console_fail(error);
    return STATUS_DONE;
}

Status run_verify(Arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RfsCollection) collection =
        rfs_collection_verify(&arguments->options, arguments->operands, &error);

    if (!collection)
        return console_fail(error);

    g_autofree char *size = describe_size(collection);
    bool is_incomplete = collection->notes.gap && !arguments->options.partial;
    if (arguments->json) {
        print_json(rfs_put_verification, collection);
    } else {
        print_problems(collection, SIZE_MAX);
        if (collection->has_damage)
            console_print("%s: %" PRIu64 " damaged", size, collection->damaged_count);
        else if (collection->notes.gap)
            console_print("%s: none damaged, but the collection is incomplete", size);
        else
            console_print("%s: all sound", size);
    }
    if (collection->may_hide_records)
        g_message("more records may be lost, since bytes in which none can be found count as one");
    if (collection->damaged_count && collection->damaged_count < collection->count)
        g_message("to save all the others: recordfs export SOURCE intact/%s FILE",
                  collection->container->joined_name);
    return collection->has_damage || is_incomplete ? STATUS_DAMAGE : STATUS_DONE;
}
