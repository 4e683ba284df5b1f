#include "base/nearest.h"
#include "base/portable.h"
#include "commands.h"
#include "describe.h"
#include "option_table.h"
#include "remote/url.h"

#include <locale.h>
#include <malloc.h>
#include <stdio.h>

#define INSPECTS (TAKES_SOURCES | TAKES_FEATURES | TAKES_NO_VERIFY)
#define READS (INSPECTS | TAKES_READING | TAKES_HEAD | TAKES_DEFERRING)
#define MANY UINT_MAX
#define OPTION_WIDTH 25

/* clang-format off */
static const Command commands[] = {
    {"head", "SOURCE...", "Print the first records.", "-n 3 data/train-00000-of-00010",
     INSPECTS | FOR_HEAD | TAKES_JSON, 1, MANY, run_head},
    {"info", "SOURCE...", "Describe the shards, splits, features, classes and damage.", "data/",
     INSPECTS | TAKES_HEAD | TAKES_DEFERRING | TAKES_JSON, 1, MANY, run_info},
    {"mount", "SOURCE... MOUNTPOINT", "Show the records as files in a folder.", "data/ mnt",
     READS | FOR_MOUNT | TAKES_FOREGROUND, 2, MANY, run_mount},
    {"unmount", "MOUNTPOINT", "End a mount, even if its process has died.", "mnt",
     0, 1, 1, run_unmount},
    {"run", "SOURCE... MOUNTPOINT -- COMMAND...", "Mount for as long as a command runs.",
     "data/ mnt -- python train.py --data mnt/classes",
     READS | FOR_MOUNT | TAKES_COMMAND, 2, MANY, run_run},
    {"ls", "SOURCE [PATH]", "List a folder, with no mount.", "-l data/ take-10/images",
     READS | FOR_LS, 1, 2, run_ls},
    {"cat", "SOURCE PATH...", "Print files, with no mount.", "data/ shuffle-7/take-100/all.jsonl",
     READS, 2, MANY, run_cat},
    {"export", "SOURCE PATH DEST", "Copy a file or a folder to disk, with no mount.",
     "--shards 8 data/ shuffle-7/all.tfrecord shuffled.tfrecord",
     READS | FOR_EXPORT, 3, 3, run_export},
    {"index", "SOURCE...", "Build the indexes now, so that later commands start at once.", "data/",
     INSPECTS | FOR_INDEX, 1, MANY, run_index},
    {"verify", "SOURCE...", "Read everything, and name each damaged record.", "data/",
     TAKES_SOURCES | TAKES_JSON, 1, MANY, run_verify},
};
/* clang-format on */

static const char introduction[] =
    "Usage: recordfs COMMAND [OPTION...] ARGUMENT...\n"
    "\n"
    "recordfs shows TFRecord shards as folders of ordinary files, without copying them.\n"
    "\n"
    "Commands:\n";

static const char examples[] =
    "\n"
    "Examples:\n"
    "    # Look at some shards\n"
    "    recordfs head data/\n"
    "    recordfs info data/\n"
    "    recordfs export data/ index.html page.html\n"
    "\n"
    "    # Read them as files, in any order\n"
    "    mkdir -p mnt && recordfs mount data/ mnt\n"
    "    ls mnt/split-train/shuffle-7/take-10/images/\n"
    "    recordfs unmount mnt\n"
    "\n"
    "    # Convert them\n"
    "    recordfs export data/ all.parquet data.parquet\n"
    "\n"
    "A SOURCE is a file, a folder, a glob, the start of some file names, or @LIST. It can\n"
    "be local, or at a URL of s3, gs, hf, http or https.\n"
    "A PATH is what you would type inside a mount, such as shuffle-7/take-100/records.\n"
    "\n"
    "See also: recordfs COMMAND --help, recordfs --version, man recordfs\n";

/* The shells' completions read the help: a command or an option starts after exactly two spaces. */
static void print_help(FILE *stream)
{
    fputs(introduction, stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fputs(examples, stream);
}

static void print_option(const Option *option)
{
    g_autoptr(GString) spelling = g_string_new(NULL);

    if (option->letter)
        g_string_printf(spelling, "-%c, ", option->letter);
    g_string_append_printf(spelling, "--%s", option->name);
    if (option->value_name)
        g_string_append_printf(spelling, "=%s", option->value_name);
    printf("  %-*s %s\n", OPTION_WIDTH, spelling->str, option->help);
}

static void print_command_help(const Command *command)
{
    const char *heading = NULL;

    printf("Usage: recordfs %s [OPTION...] %s\n\n%s\n\nExample:\n    recordfs %s %s\n",
           command->name, command->synopsis, command->summary, command->name, command->example);
    for (const Option *option = option_table; option->help; option++) {
        if (option->type == HEADING)
            heading = option->help;
        if (!command_takes(command, option))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        print_option(option);
    }
}

static const Command *find_command(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    return NULL;
}

static bool looks_like_source(const char *word)
{
    return strpbrk(word, "/@") || g_file_test(word, G_FILE_TEST_EXISTS);
}

static Status fail_unknown_command(const char *word)
{
    g_autofree char *shown = rfs_without_secrets(word);
    g_auto(RfsNearest) nearest = {word};

    if (looks_like_source(word)) {
        g_autoptr(GString) source = g_string_new(NULL);
        put_shell_word(source, shown);
        g_message(
            "give a command first; to look at the data, try `recordfs head%s` or `recordfs info%s`",
            source->str, source->str);
        return STATUS_USAGE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        rfs_nearest_offer(&nearest, commands[i].name);
    g_message("'%s' is not a command; %s", shown,
              rfs_nearest_advice(&nearest, "see recordfs --help"));
    return STATUS_USAGE;
}

/* `topic` may be NULL. */
static Status help(const char *topic)
{
    if (find_command(topic))
        print_command_help(find_command(topic));
    else
        print_help(stdout);
    return STATUS_DONE;
}

/* mount(8) runs `recordfs SOURCE MOUNTPOINT -o ...`. Anything less like that is a mistyped command.
 */
static bool is_bare_mount(char **words)
{
    bool has_options = g_str_has_prefix(*words, "-o");

    for (char **word = words + 1; *word; word++)
        has_options |= g_str_has_prefix(*word, "-o");
    return words[1] && (has_options || looks_like_source(*words));
}

static Status run(const Command *command, char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Arguments) arguments = {0};

    if (!arguments_parse(&arguments, command, words, &error))
        return console_fail(error);

    Status status = arguments.wants_help ? help(command->name) : command->run(&arguments);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    rfs_set_system_error(&error, RFS_ERROR_IO, "cannot write the output");
    return console_fail(error);
}

/* `words` are a command line up to the cursor. It is wrong usage unless that is in a PATH. */
static Status complete(char **words)
{
    const Command *found = find_command(*words);

    if (!found || !strstr(found->synopsis, "PATH"))
        return STATUS_USAGE;

    Command command = *found;
    command.least_operands = 2;
    command.most_operands = command.most_operands == MANY ? MANY : 2;

    /* If the last word is the value of an option, the operands end before it. */
    g_auto(Arguments) arguments = {0};
    const char *last = words[g_strv_length(words) - 1];
    if (!arguments_parse(&arguments, &command, words, NULL) || arguments.wants_help ||
        strcmp(last, arguments.operands[arguments.operand_count - 1]) != 0)
        return STATUS_USAGE;
    return run_complete(&arguments);
}

/* For all threads, those of libfuse too. The usual 8 MiB each would soon use up a `ulimit -v`. */
static void use_small_stacks(void)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    rfs_set_thread_defaults(&attributes);
    pthread_attr_destroy(&attributes);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    console_init();

    /* Blocks come and go by the megabyte, from many threads. One heap lets any thread reuse what
     * another freed, which keeps the process near --memory and saves faulting fresh pages in. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    use_small_stacks();

    if (argc < 2) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1]))
        return help(argv[2]);
    if (strcmp(argv[1], "--version") == 0) {
        puts("recordfs " RFS_VERSION);
        return STATUS_DONE;
    }
    if (strcmp(argv[1], "--complete") == 0)
        return complete(argv + 2);
    if (strcmp(argv[1], "--helper") == 0) {
        Command like_cat = *find_command("cat");

        like_cat.synopsis = "SOURCE...";
        like_cat.least_operands = 1;
        like_cat.needs_equals = true;
        return run_helper(&like_cat);
    }
    if (find_command(argv[1]))
        return run(find_command(argv[1]), argv + 1);
    if (is_bare_mount(argv + 1))
        return run(find_command("mount"), argv);
    return fail_unknown_command(argv[1]);
}
