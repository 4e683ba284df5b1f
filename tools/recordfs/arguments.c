#include "arguments.h"

#include "base/nearest.h"
#include "container/container.h"
#include "discovery/split_names.h"
#include "option_table.h"
#include "remote/url.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>

#define OPERAND 1 /* as getopt_long() has it */

/* clang-format off */
/* What mount(8) and fstab add, and means nothing to a read-only FUSE mount. */
static const char *const ignored_options[] = {
    "", "rw", "ro", "dev", "suid", "defaults", "auto", "noauto", "user", "users", "nouser", "owner",
    "nofail", "_netdev", "relatime", "norelatime", "strictatime", "nodiratime", "lazytime", NULL,
};
/* clang-format on */

typedef struct {
    Arguments *arguments;
    const Command *command;
} Parse;

static const Option *find_option(const Command *command, const char *name)
{
    for (const Option *option = option_table; option->help; option++)
        if (command_takes(command, option) &&
            (strcmp(name, option->name) == 0 || (name[0] == option->letter && name[0] && !name[1])))
            return option;
    return NULL;
}

static void append(char ***list, const char *text)
{
    unsigned count = *list ? g_strv_length(*list) : 0;

    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = g_strdup(text);
    (*list)[count + 1] = NULL;
}

static bool parse_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMGT";
    char *end;
    double value = g_ascii_strtod(text, &end);
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;

    if (unit) {
        value *= (double)((uint64_t)1 << 10 * (unit - units + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    if (!g_ascii_isdigit(*text) || (*end && g_ascii_strcasecmp(end, "B") != 0) || value > ANY_SIZE)
        return false;
    *size = (uint64_t)value;
    return true;
}

static bool parse_float(const char *text, float *number)
{
    char *end = NULL;

    *number = text ? (float)g_ascii_strtod(text, &end) : NAN;
    return isfinite(*number) && end != text && !*end;
}

static bool parse_shades(const char *text, RfsShades *shades)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);

    return parse_float(ends[0], &shades->black) && parse_float(ends[1], &shades->white) &&
           shades->black < shades->white;
}

static bool set_option(Arguments *arguments, const Option *option, const char *value,
                       GError **error)
{
    void *field = (char *)arguments + option->offset;

    if (option->type == FLAG ? value != NULL : !value || !*value)
        return rfs_fail(error, RFS_ERROR_USAGE, "--%s takes %s", option->name,
                        option->type == FLAG ? "no value" : option->value_name);
    switch (option->type) {
    case FLAG:
        *(bool *)field = true;
        return true;
    case COUNT:
        return g_ascii_string_to_unsigned(value, 10, option->least, option->most, field, NULL) ||
               rfs_fail(error, RFS_ERROR_USAGE,
                        "--%s %s: expected a number from %" PRIu64 " to %" PRIu64, option->name,
                        value, option->least, option->most);
    case SIZE:
        return (parse_size(value, field) && *(uint64_t *)field >= option->least) ||
               rfs_fail(error, RFS_ERROR_USAGE, "--%s %s: expected a size such as 64M or 2G%s",
                        option->name, value, option->least ? ", at least 1M" : "");
    case INTEGER:
        return g_ascii_string_to_signed(value, 10, INT32_MIN, INT32_MAX, field, NULL) ||
               rfs_fail(error, RFS_ERROR_USAGE, "--%s %s: expected a whole number", option->name,
                        value);
    case SHADES:
        return parse_shades(value, field) ||
               rfs_fail(error, RFS_ERROR_USAGE,
                        "--%s %s: expected two numbers, the lower first, such as -1..1",
                        option->name, value);
    case TEXTS:
        append(field, value);
        return true;
    default:
        g_free(*(char **)field);
        *(char **)field = g_strdup(value);
        return option->type == TEXT || rfs_container_named(value, error);
    }
}

static bool set_mount_option(const Parse *parse, const char *text, GError **error)
{
    const char *equals = strchr(text, '=');
    g_autofree char *name = g_strdelimit(g_strndup(text, strcspn(text, "=")), "_", '-');
    const Option *option = find_option(parse->command, name);

    if (option && option->type != MOUNT_OPTIONS && option->taken_by != TAKES_HELP)
        return set_option(parse->arguments, option, equals ? equals + 1 : NULL, error);
    if (!g_strv_contains(ignored_options, text) && !g_str_has_prefix(text, "x-") &&
        !g_str_has_prefix(text, "comment="))
        append(&parse->arguments->fuse_options, text);
    return true;
}

/* Commas separate options, unless a backslash comes first. */
static bool set_mount_options(const Parse *parse, const char *list, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (;; list++) {
        if (*list && *list != ',') {
            list += list[0] == '\\' && list[1] == ',';
            g_string_append_c(text, *list);
            continue;
        }
        if (!set_mount_option(parse, text->str, error))
            return false;
        if (!*list)
            return true;
        g_string_truncate(text, 0);
    }
}

static bool take_option(const Parse *parse, const Option *option, const char *value, GError **error)
{
    if (option->type == MOUNT_OPTIONS)
        return set_mount_options(parse, value, error);
    if (option->taken_by & parse->command->takes & ~TAKES_JSON) {
        g_autofree char *word = g_strconcat("--", option->name, value ? "=" : NULL, value, NULL);
        append(&parse->arguments->given_options, word);
    }
    return set_option(parse->arguments, option, value, error);
}

static bool fail_unknown(const Command *command, const char *typed, GError **error)
{
    const char *name = typed + strspn(typed, "-");
    g_auto(RfsNearest) nearest = {name};
    bool is_of_another = false;

    for (const Option *option = option_table; option->help; option++) {
        if (command_takes(command, option))
            rfs_nearest_offer(&nearest, option->name);
        is_of_another |= g_strcmp0(option->name, name) == 0;
    }
    if (nearest.best && !is_of_another && name[1])
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION,
                    "%s is not an option; did you mean --%s?", typed, nearest.best);
    else
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION,
                    "%s is not an option of %s; see recordfs %s --help", typed, command->name,
                    command->name);
    return false;
}

/* Takes what getopt_long() made of `word`. Options are looked up as they were typed, since it also
 * accepts abbreviations, which a new option could make ambiguous. */
static bool take_word(const Parse *parse, const char *word, int letter, GError **error)
{
    g_autofree char *typed = word[1] == '-'
                                 ? g_strndup(word, strcspn(word, "="))
                                 : g_strdup_printf("-%c", letter == '?' ? optopt : letter);
    const Option *option = find_option(parse->command, typed + strspn(typed, "-"));

    if (!option || (word[1] == '-' && strcmp(typed + 2, option->name) != 0))
        return fail_unknown(parse->command, typed, error);
    if (letter == '?')
        return rfs_fail(error, RFS_ERROR_USAGE, "--%s takes %s", option->name,
                        option->type == FLAG ? "no value" : option->value_name);
    return take_option(parse, option, optarg, error);
}

/* Leaves `optind` at what follows "--". */
static bool take_words(const Parse *parse, char **words, GError **error)
{
    g_autoptr(GArray) names = g_array_new(true, true, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new("-"); /* which gives the operands too, in order */

    for (const Option *option = option_table; option->help; option++) {
        if (!command_takes(parse->command, option))
            continue;

        int has_value = parse->command->needs_equals ? optional_argument : option->type != FLAG;
        g_array_append_vals(names, &(struct option){option->name, has_value}, 1);
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter,
                                   option->type == FLAG ? "" : ":");
    }
    opterr = 0;
    for (int count = (int)g_strv_length(words);;) {
        const char *word = words[optind];
        int letter = getopt_long(count, words, letters->str, (struct option *)names->data, NULL);

        if (letter == -1 || parse->arguments->wants_help)
            return true;
        if (letter == OPERAND)
            append(&parse->arguments->operands, optarg);
        else if (!take_word(parse, word, letter, error))
            return false;
    }
}

static bool check_arguments(Arguments *arguments, const Command *command, GError **error)
{
    unsigned count = arguments->operands ? g_strv_length(arguments->operands) : 0;

    if (arguments->options.direct && arguments->options.no_direct)
        return rfs_fail(error, RFS_ERROR_USAGE, "--direct and --no-direct exclude each other");
    if (arguments->options.lazy && arguments->options.scan)
        return rfs_fail(error, RFS_ERROR_USAGE, "--lazy and --scan exclude each other");
    if (arguments->options.lazy && arguments->options.joins)
        return rfs_fail(error, RFS_ERROR_USAGE, "--join reads all shards, so leave out --lazy");
    if (arguments->options.publish && rfs_is_url(arguments->options.publish))
        return rfs_fail(error, RFS_ERROR_USAGE,
                        "--publish cannot write to a URL; give a folder, and upload that with a "
                        "tool such as aws s3 sync");
    if (arguments->options.publish && arguments->options.no_verify)
        return rfs_fail(error, RFS_ERROR_USAGE, "--publish excludes --no-verify");
    if (arguments->options.anonymous &&
        (arguments->options.requester_pays || arguments->options.billing_project))
        return rfs_fail(error, RFS_ERROR_USAGE,
                        "paying for a bucket takes credentials, so leave out --anonymous");
    if (arguments->options.first_label != RFS_ANY_FIRST_LABEL && !arguments->options.class_names)
        return rfs_fail(error, RFS_ERROR_USAGE, "--first-label goes with --class-names");
    if (arguments->options.head && arguments->overwrite) /* since not all sources are looked at */
        return rfs_fail(error, RFS_ERROR_USAGE,
                        "--force could replace a source that --head leaves out");
    arguments->operand_count = count;
    if ((count < command->least_operands && !arguments->prune_days) ||
        count > command->most_operands || (command->takes & TAKES_COMMAND && !arguments->command))
        return rfs_fail(error, RFS_ERROR_USAGE, "usage: recordfs %s [OPTION...] %s", command->name,
                        command->synopsis);
    return rfs_check_split_options(arguments->options.splits, error);
}

bool arguments_parse(Arguments *arguments, const Command *command, char **words, GError **error)
{
    *arguments = (Arguments){.options = rfs_options_default(), .fuse_options = g_new0(char *, 1)};
    arguments->options.progress = console_progress;
    arguments->options.log = console_log();
    if (!take_words(&(Parse){arguments, command}, words, error))
        return false;
    if (command->takes & TAKES_COMMAND)
        arguments->command = words[optind] ? words + optind : NULL;
    else
        for (char **word = words + optind; *word; word++)
            append(&arguments->operands, *word);
    return arguments->wants_help || check_arguments(arguments, command, error);
}

void arguments_clear(Arguments *arguments)
{
    for (const Option *option = option_table; option->help; option++) {
        void *field = (char *)arguments + option->offset;
        if (option->type == TEXT || option->type == FORMAT)
            g_free(*(char **)field);
        else if (option->type == TEXTS)
            g_strfreev(*(char ***)field);
    }
    g_strfreev(arguments->given_options);
    g_strfreev(arguments->fuse_options);
    g_strfreev(arguments->operands);
}
