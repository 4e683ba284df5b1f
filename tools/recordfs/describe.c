#include "describe.h"

#include "base/text.h"
#include "console.h"

#include <inttypes.h>

#define MAX_SAID 20

char *describe_size(const RfsCollection *collection)
{
    g_autofree char *bytes = g_format_size_full(collection->payload_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autoptr(GString) text = g_string_new(NULL);

    rfs_put_quantity(text, collection->count, "record");
    if (!collection->are_bytes_a_guess)
        g_string_append_printf(text, " (%s)", bytes);
    rfs_put_quantity(g_string_append(text, " in "), collection->shards->len, "shard");
    return rfs_replace(text->str, "\u00a0", " ");
}

char *describe_splits(const RfsCollection *collection)
{
    uint64_t rest = collection->count;

    if (!collection->splits->len)
        return NULL;

    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < collection->splits->len; i++) {
        const RfsSplit *split = &g_array_index(collection->splits, RfsSplit, i);
        g_string_append_printf(text, "%s%s %" PRIu64, i ? ", " : "", split->name, split->count);
        rest -= split->count;
    }
    if (rest)
        g_string_append_printf(text, ", no split %" PRIu64, rest);
    return g_string_free(text, false);
}

/* Returns how many were left out because there were more than `most` of a kind. */
static size_t tell_problems(const RfsCollection *collection, size_t most,
                            void (*tell)(const char *kind, const char *text))
{
    const GPtrArray *warnings = collection->notes.warnings;
    size_t damage_count = 0;

    for (size_t i = 0; i < MIN(warnings->len, most); i++)
        tell("warning", warnings->pdata[i]);
    for (size_t i = 0; i < collection->shards->len; i++) {
        const RfsShard *shard = rfs_collection_file_shard(collection, i);
        for (size_t j = 0; j < rfs_known_damage_count(collection, shard); j++) {
            if (damage_count++ >= most)
                continue;
            g_autoptr(GString) text = g_string_new(NULL);
            rfs_put_damage(text, shard, &shard->info->damage[j]);
            tell("damage", text->str);
        }
    }
    return warnings->len - MIN(warnings->len, most) + damage_count - MIN(damage_count, most);
}

static void say(const char *kind, const char *text)
{
    g_message("%s: %s", kind, text);
}

static void print(const char *kind, const char *text)
{
    console_print("%s: %s", kind, text);
}

void say_problems(const RfsCollection *collection)
{
    size_t untold = tell_problems(collection, MAX_SAID, say);

    if (untold)
        g_message("and %zu more; recordfs info --json lists them all", untold);
}

void print_problems(const RfsCollection *collection, size_t most)
{
    print_left_out(tell_problems(collection, most, print));
}

void print_left_out(size_t count)
{
    if (count)
        console_print("  ... and %zu more; --json lists all", count);
}

void put_shell_word(GString *out, const char *word)
{
    bool is_plain = g_regex_match_simple("^[\\w@%+=:,./-]+\\z", word, G_REGEX_RAW, 0);
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);

    g_string_append_printf(out, " %s", quoted);
}
