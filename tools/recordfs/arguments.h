/* The command line. */
#pragma once

#include "base/options.h"
#include "console.h"

/* Which options a command takes. */
enum {
    TAKES_SOURCES = 1 << 0,
    TAKES_FEATURES = 1 << 1,
    TAKES_READING = 1 << 2,
    TAKES_NO_VERIFY = 1 << 3,
    TAKES_JSON = 1 << 4,
    FOR_MOUNT = 1 << 5,
    FOR_INDEX = 1 << 6,
    FOR_LS = 1 << 7,
    FOR_EXPORT = 1 << 8,
    TAKES_HEAD = 1 << 9,
    TAKES_FOREGROUND = 1 << 10,
    TAKES_COMMAND = 1 << 11, /* after -- */
    FOR_HEAD = 1 << 12,
    TAKES_DEFERRING = 1 << 13,
    TAKES_HELP = 1 << 14, /* all do */
};

typedef struct {
    RfsOptions options;
    bool foreground, json, long_listing, overwrite, no_namespace, wants_help;
    char *part;
    char **prepared_paths;            /* of --for; may be NULL */
    uint64_t shard_count, prune_days; /* or 0 */
    char **fuse_options;              /* those of -o that are not ours */
    char **given_options;             /* as --NAME=VALUE, but for --json and -o; may be NULL */
    char **operands;
    unsigned operand_count;
    char **command; /* borrowed */
} Arguments;

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): it reads best in this order */
    const char *name;
    const char *synopsis;
    const char *summary;
    const char *example; /* of what follows the name */
    unsigned takes;
    unsigned least_operands, most_operands;
    Status (*run)(Arguments *arguments);
    bool needs_equals; /* an option never takes the next word as its value */
} Command;

/* Call it once. `words` start with a name, as argv does. If it sets `wants_help`, the rest is not
 * checked. */
RFS_MUST_USE bool arguments_parse(Arguments *arguments, const Command *command, char **words,
                                  GError **error);
void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)
