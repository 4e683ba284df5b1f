#include "discovery/tfds.h"

#include "base/text.h"
#include "container/foreign.h"
#include "discovery/beside.h"
#include "discovery/path_hints.h"
#include "discovery/search.h"
#include "syntax/safe_name.h"

typedef struct {
    const char *name;
    GRegex *paths;         /* below the data set's folder */
    const json_t *lengths; /* of its shards; NULL in old files */
    const json_t *bytes;   /* of its payloads; may be NULL */
    bool names_total;      /* as -N-of-M does */

    GHashTable *present; /* a set of the indexes of its listed shards */
    bool is_chosen;      /* see RfsProvenance */
    size_t counted;      /* the files that are such shards and have a count */
} Split;

typedef struct {
    const char *folder;
    json_t *info;
    Split *splits;
    size_t split_count;
} DataSet;

static GRegex *compile_template(const char *template, const json_t *info, const char *split)
{
    const char *given_name = rfs_json_text(info, "name", NULL);
    g_autofree char *name = given_name ? g_regex_escape_string(given_name, -1) : g_strdup("[^/]+");
    g_autofree char *split_name = g_regex_escape_string(split, -1);
    const char *const variables[][2] = {
        {"\\{DATASET\\}", name},
        {"\\{SPLIT\\}", split_name},
        {"\\{FILEFORMAT\\}", "\\w+"},
        {"\\{SHARD_X_OF_Y\\}", "(?<index>\\d+)-of-(?<total>\\d+)"},
        {"\\{SHARD_INDEX\\}", "(?<index>\\d+)"},
        {"\\{NUM_SHARDS\\}", "(?<total>\\d+)"},
    };
    g_autofree char *escaped = g_regex_escape_string(template, -1);
    g_autofree char *pattern = g_strconcat("^", escaped, "$", NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        g_autofree char *before = pattern;
        pattern = rfs_replace(before, variables[i][0], variables[i][1]);
    }
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
}

static void add_split(DataSet *set, const json_t *json)
{
    const char *name = rfs_json_text(json, "name", NULL);
    const char *template = rfs_json_text(json, "filepathTemplate", RFS_TFDS_TEMPLATE);
    const json_t *lengths = json_object_get(json, "shardLengths");
    GRegex *paths = name ? compile_template(template, set->info, name) : NULL;

    if (!paths)
        return;

    g_autofree char *safe_name = rfs_safe_name(rfs_bytes_of_text(name));
    set->splits[set->split_count++] = (Split){
        g_intern_string(safe_name),
        paths,
        json_array_size(lengths) ? lengths : NULL,
        json_object_get(json, "numBytes"),
        strstr(template, "{SHARD_X_OF_Y}") || strstr(template, "-of-{NUM_SHARDS}"),
        g_hash_table_new(NULL, NULL),
    };
}

/* It has no splits if the folder has no such file. */
static DataSet *load_data_set(RfsSourcePool *pool, const char *folder, RfsNotes *notes)
{
    g_autofree char *path = g_build_filename(folder, "dataset_info.json", NULL);
    DataSet *set = g_new0(DataSet, 1);

    set->info = rfs_load_json(pool, path, notes);
    set->folder = set->info ? g_intern_string(folder) : NULL;

    const json_t *splits = json_object_get(set->info, "splits");
    set->splits = g_new(Split, json_array_size(splits));
    for (size_t i = 0; i < json_array_size(splits); i++)
        add_split(set, json_array_get(splits, i));
    return set;
}

static void free_data_set(void *data)
{
    DataSet *set = data;

    for (size_t i = 0; i < set->split_count; i++) {
        g_regex_unref(set->splits[i].paths);
        g_hash_table_unref(set->splits[i].present);
    }
    g_free(set->splits);
    json_decref(set->info);
    g_free(set);
}

typedef struct {
    RfsSourcePool *pool;
    RfsNotes *notes;
    GHashTable *by_folder; /* of DataSet */
    GPtrArray *sets;       /* the same, in the order of their loading */
} Library;

/* Where a path stands in a data set. */
typedef struct {
    const DataSet *set;
    Split *split;
    uint64_t index;
    bool is_listed; /* and not only named as the split's shards are */
} Place;

static bool fetch_number(const GMatchInfo *match, const char *name, uint64_t *number)
{
    g_autofree char *digits = g_match_info_fetch_named(match, name);
    return digits && g_ascii_string_to_unsigned(digits, 10, 0, UINT64_MAX, number, NULL);
}

static Place place_in(const DataSet *set, const char *path)
{
    for (size_t i = 0; i < set->split_count; i++) {
        Split *split = &set->splits[i];
        const char *below = path + strlen(set->folder) + 1;
        uint64_t count = json_array_size(split->lengths), index = 0, total = count;
        g_autoptr(GMatchInfo) match = NULL;

        if (!g_regex_match_full(split->paths, below, (gssize)rfs_unpacked_name_size(below), 0, 0,
                                &match, NULL))
            continue;
        fetch_number(match, "index", &index);
        fetch_number(match, "total", &total);
        return (Place){set, split, index, !count || (index < count && total == count)};
    }
    return (Place){0};
}

/* A template can have folders, so this looks in each folder up to the source's own. On disk it also
 * looks in the one above, in case the source is the folder of one split. */
static Place place_of(Library *library, const RfsCandidate *candidate)
{
    const char *path = candidate->path;
    const char *top = path + candidate->from.split_from + (candidate->object != NULL);

    for (const char *end = rfs_file_name(path) - 1; end && end > path && end >= top;
         end = memrchr(path, '/', (size_t)(end - path))) {
        g_autofree char *folder = g_strndup(path, (size_t)(end - path));
        DataSet *set = g_hash_table_lookup(library->by_folder, folder);

        if (!set) {
            set = load_data_set(library->pool, folder, library->notes);
            g_ptr_array_add(library->sets, set);
            g_hash_table_insert(library->by_folder, g_steal_pointer(&folder), set);
        }

        Place place = place_in(set, path);
        if (place.split)
            return place;
    }
    return (Place){0};
}

/* Protobuf's JSON has integers as strings. */
static bool read_length(const json_t *json, uint64_t *length)
{
    const char *digits = json_string_value(json);

    *length = (uint64_t)json_integer_value(json);
    return json_is_integer(json) || (digits && rfs_eat_digits(&digits, length));
}

static void declare(RfsCandidate *candidate, Place place)
{
    RfsDeclaredShard *declared = &candidate->from.declared;

    *declared = (RfsDeclaredShard){place.set->folder, place.split->name};
    if (!place.is_listed)
        return;
    declared->has_count =
        read_length(json_array_get(place.split->lengths, place.index), &declared->count);
    declared->has_bytes = read_length(place.split->bytes, &declared->bytes);
    declared->bytes = place.index ? 0 : declared->bytes;
    place.split->counted += declared->has_count;
    place.split->is_chosen |= candidate->from.is_chosen;
    g_hash_table_add(place.split->present, GSIZE_TO_POINTER(place.index));
}

static bool is_whole(const DataSet *set)
{
    for (const Split *split = set->splits; split < set->splits + set->split_count; split++) {
        size_t present = g_hash_table_size(split->present);

        if (present && (present != json_array_size(split->lengths) || present != split->counted))
            return false;
    }
    return true;
}

/* The same text for the files that one search has found in one folder. */
static char *neighbourhood_of(const RfsCandidate *candidate)
{
    const char *path = candidate->path;
    return g_strdup_printf("%u %.*s", candidate->from.search, (int)(rfs_file_name(path) - path),
                           path);
}

/* A shard that the user has left out is not missing. */
static void count_excluded(const DataSet *set, const GArray *skipped)
{
    for (unsigned i = 0; i < skipped->len; i++) {
        const RfsSkipped *file = &g_array_index(skipped, RfsSkipped, i);
        const char *rest = file->path;

        if (strcmp(file->reason, RFS_EXCLUDED) != 0 || !rfs_eat(&rest, set->folder) || *rest != '/')
            continue;

        Place place = place_in(set, file->path);
        if (place.is_listed)
            g_hash_table_add(place.split->present, GSIZE_TO_POINTER(place.index));
    }
}

/* Shards whose names give their total are checked as any such set is. */
static void note_what_is_missing(const DataSet *set, RfsNotes *notes)
{
    g_autoptr(GString) absent = g_string_new(NULL);
    bool has_shards = false;

    for (const Split *split = set->splits; split < set->splits + set->split_count; split++) {
        size_t total = json_array_size(split->lengths), present = g_hash_table_size(split->present);

        has_shards |= present;
        if (!present && total)
            g_string_append_printf(absent, "%s%s", absent->len ? ", " : "", split->name);
        else if (present < total && !split->names_total)
            rfs_note_gap(notes, split->is_chosen,
                         "%s: %zu of the %zu shards of the split %s missing", set->folder,
                         total - present, total, split->name);
    }
    if (has_shards && absent->len)
        rfs_remark(notes, "%s/dataset_info.json also has splits that are absent: %s", set->folder,
                   absent->str);
}

void rfs_tfds_apply(RfsSourcePool *pool, GArray *candidates, RfsNotes *notes)
{
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func(free_data_set);
    g_autoptr(GHashTable) by_folder = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) decided = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *is_listed = g_new0(bool, candidates->len);
    Library library = {pool, notes, by_folder, sets};
    RfsCandidate *all = (RfsCandidate *)candidates->data;

    for (unsigned i = 0; i < candidates->len; i++) {
        Place place = place_of(&library, &all[i]);

        if (place.split)
            declare(&all[i], place);
        is_listed[i] = place.is_listed;
        if (all[i].from.declared.has_count)
            g_hash_table_add(decided, neighbourhood_of(&all[i]));
    }
    for (unsigned i = 0; i < candidates->len; i++) {
        g_autofree char *neighbourhood = neighbourhood_of(&all[i]);
        RfsDeclaredShard *declared = &all[i].from.declared;

        declared->is_whole =
            declared->has_count && is_whole(g_hash_table_lookup(by_folder, declared->folder));
        if (!is_listed[i] && !all[i].from.is_named && g_hash_table_contains(decided, neighbourhood))
            rfs_skip_candidate(&all[i], "not a shard that dataset_info.json lists", notes);
    }
    rfs_remove_skipped(candidates, 0);
    for (unsigned i = 0; i < sets->len; i++) {
        const DataSet *set = sets->pdata[i];
        if (!set->split_count)
            continue;

        g_autofree char *path = g_build_filename(set->folder, "dataset_info.json", NULL);
        rfs_note_side_file(notes, path);
        count_excluded(set, notes->skipped);
        note_what_is_missing(set, notes);
    }
}
