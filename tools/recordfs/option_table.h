/* Every option. Parsing, help, the spelling after -o and completion all come from this table. */
#pragma once

#include "arguments.h"
#include "base/limits.h"

/* The largest value of a SIZE. */
#define ANY_SIZE (RFS_MIB << 30)

typedef enum {
    HEADING, /* no option: its help is the title of those that follow */
    FLAG,
    COUNT,
    SIZE,
    INTEGER,
    SHADES,
    TEXT,
    TEXTS,
    FORMAT,
    MOUNT_OPTIONS, /* a list of other options */
} OptionType;

typedef struct {
    const char *name;
    char letter;
    unsigned taken_by;
    OptionType type;
    size_t offset; /* in Arguments */
    const char *value_name;
    const char *help;
    uint64_t least, most;
} Option;

/* It ends with a row that has no help. */
extern const Option option_table[];

static inline bool command_takes(const Command *command, const Option *option)
{
    return option->taken_by & (command->takes | TAKES_HELP);
}
