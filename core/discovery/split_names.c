#include "discovery/split_names.h"

#include "discovery/path_hints.h"
#include "discovery/search.h"

/* Words of one kind are spellings of the same split. */
typedef enum {
    NO_KIND = 0,
    TRAIN = 1 << 0,
    TEST = 1 << 1,
    VAL = 1 << 2,
    EVAL = 1 << 3,
    DEV = 1 << 4,
} Kind;

static const struct {
    const char *text;
    Kind kind;
} words[] = {
    {"train", TRAIN}, {"training", TRAIN}, {"test", TEST}, {"testing", TEST}, {"val", VAL},
    {"valid", VAL},   {"validation", VAL}, {"eval", EVAL}, {"dev", DEV},
};

/* One of those words, or several that stand side by side, as in train_val. */
typedef struct {
    const char *start, *end; /* NULL if there is none */
    Kind kind;               /* none for several */
} Mention;

static Kind kind_of_word(const char *start, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strlen(words[i].text) == size && g_ascii_strncasecmp(start, words[i].text, size) == 0)
            return words[i].kind;
    return NO_KIND;
}

static Mention last_mention(const char *start, const char *end)
{
    Mention last = {0};

    for (size_t size; start < end; start += MAX(size, 1)) {
        for (size = 0; g_ascii_isalpha(start[size]);)
            size++;

        Kind kind = kind_of_word(start, size);
        if (!kind)
            continue;
        if (last.end && last.end + 1 == start && strchr("_-+ ", *last.end) && kind != last.kind)
            last = (Mention){last.start, start + size, NO_KIND};
        else
            last = (Mention){start, start + size, kind};
    }
    return last;
}

bool rfs_mentions_split(const char *text)
{
    return last_mention(text, strchr(text, '\0')).start;
}

RfsSplitUse rfs_split_use(const char *name)
{
    Kind kind = name ? last_mention(name, strchr(name, '\0')).kind : NO_KIND;

    if (kind & (VAL | EVAL | DEV))
        return RFS_USE_VALIDATION;
    return kind == TRAIN ? RFS_USE_TRAINING : kind == TEST ? RFS_USE_TESTING : RFS_USE_UNKNOWN;
}

static const char *name_of(Mention mention)
{
    g_autofree char *name = g_ascii_strdown(mention.start, mention.end - mention.start);
    return g_intern_string(g_strdelimit(name, "+ ", '_'));
}

static Mention mention_in_folders(const RfsDiscovery *discovery)
{
    const char *path = discovery->file.source->path;
    return last_mention(path + discovery->from.split_from, rfs_file_name(path));
}

/* The parent of the folder that has the word. */
static char *parent_of(const RfsDiscovery *discovery, Mention word)
{
    const char *path = discovery->file.source->path;
    const char *slash = memrchr(path, '/', (size_t)(word.start - path));

    return g_strndup(path, (size_t)(slash - path));
}

static unsigned kinds_under(GHashTable *parents, const char *parent)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(parents, parent));
}

bool rfs_check_split_options(char *const *options, GError **error)
{
    for (; options && *options; options++)
        if (!g_regex_match_simple("^[A-Za-z0-9_][\\w.-]{0,127}=.", *options, G_REGEX_RAW, 0))
            return rfs_fail(error, RFS_ERROR_USAGE,
                            "--split %s: expected NAME=GLOB, such as 'train=fold[0-3]-*'; a NAME "
                            "has letters, digits, dots, dashes and underscores",
                            *options);
    return true;
}

/* As with --exclude, the glob may match the shard, or a folder of its source that it is in. */
static bool is_covered(const RfsDiscovery *discovery, const char *glob)
{
    g_autofree char *path = g_strdup(discovery->file.source->path);

    for (char *slash; !rfs_path_matches(glob, path); *slash = '\0')
        if (!(slash = strrchr(path, '/')) || (size_t)(slash - path) <= discovery->from.split_from)
            return false;
    return true;
}

/* The first option that matches a shard wins. */
static bool apply_options(GArray *discoveries, GError **error)
{
    RfsDiscovery *all = (RfsDiscovery *)discoveries->data;
    const RfsOptions *options = &all->file.source->context->options;

    for (char **option = options->splits; option && *option; option++) {
        g_auto(GStrv) parts = g_strsplit(*option, "=", 2);
        const char *name = g_intern_string(parts[0]);
        bool has_shards = false;

        while (*parts[1] && g_str_has_suffix(parts[1] + 1, "/"))
            *strrchr(parts[1], '/') = '\0';
        for (unsigned i = 0; i < discoveries->len; i++) {
            if (all[i].split || !is_covered(&all[i], parts[1]))
                continue;
            all[i].split = name;
            has_shards = true;
        }
        if (!has_shards && !options->head)
            return rfs_fail(error, RFS_ERROR_SOURCE,
                            "--split %s matches no shard%s; correct it, or leave it out", *option,
                            option == options->splits ? ""
                                                      : " that an earlier --split has not taken");
    }
    return true;
}

/* `parents` has, for each folder, a mask of the kinds that the folders in it are named for. */
static const char *split_by_path(const RfsDiscovery *discovery, GHashTable *parents)
{
    const char *path = discovery->file.source->path, *name = rfs_file_name(path);
    Mention in_name = last_mention(name, strchr(name, '\0')), word = mention_in_folders(discovery);
    Mention mention = in_name.start ? in_name : word;

    if (word.kind && word.kind != mention.kind) {
        g_autofree char *parent = parent_of(discovery, word);
        /* That folder is below the source's, and the word is all of its name. */
        bool is_subfolder = strlen(parent) > discovery->from.split_from && word.start[-1] == '/' &&
                            *word.end == '/';

        if (is_subfolder || kinds_under(parents, parent) != word.kind)
            mention = word;
    }
    return mention.start ? name_of(mention) : NULL;
}

bool rfs_name_splits(GArray *discoveries, GError **error)
{
    g_autoptr(GHashTable) parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RfsDiscovery *all = (RfsDiscovery *)discoveries->data;

    if (discoveries->len && !apply_options(discoveries, error))
        return false;
    for (unsigned i = 0; i < discoveries->len; i++) {
        Mention word = mention_in_folders(&all[i]);
        if (!word.kind)
            continue;

        char *parent = parent_of(&all[i], word);
        g_hash_table_insert(parents, parent,
                            GUINT_TO_POINTER(kinds_under(parents, parent) | word.kind));
    }
    for (unsigned i = 0; i < discoveries->len; i++) {
        if (!all[i].split)
            all[i].split = all[i].from.declared.split;
        if (!all[i].split)
            all[i].split = split_by_path(&all[i], parents);
    }
    return true;
}
