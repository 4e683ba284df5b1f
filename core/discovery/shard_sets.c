#include "discovery/shard_sets.h"

#include "discovery/beside.h"
#include "discovery/path_hints.h"
#include "discovery/search.h"

#include <inttypes.h>

#define MAX_LISTED_EDITIONS 8

typedef struct {
    char *pattern;   /* its path up to the total, with a star for the index */
    char *extension; /* of what follows that */
    uint64_t total;
    GHashTable *indexes;
    bool is_chosen;
} Set;

static void free_set(void *data)
{
    Set *set = data;

    g_hash_table_unref(set->indexes);
    g_free(set->pattern);
    g_free(set->extension);
    g_free(set);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Set, free_set)

/* The set that the path is named for, with no members yet. NULL if the path is not of that form. */
static Set *set_of(const char *path, uint64_t *index)
{
    RfsSetMember member;

    if (!rfs_parse_set_member(path, &member))
        return NULL;

    const char *total = path + member.end + strlen("-of-");
    size_t digits = strspn(total, "0123456789");
    Set *set = g_new(Set, 1);
    *set =
        (Set){g_strdup_printf("%.*s*-of-%.*s", (int)member.start, path, (int)digits, total),
              rfs_inner_extension(total + digits - 1), member.total, g_hash_table_new(NULL, NULL)};
    *index = member.index;
    return set;
}

static void add_shard(const RfsDiscovery *shard, GPtrArray *sets, GHashTable *by_pattern)
{
    uint64_t index;
    g_autoptr(Set) own = set_of(shard->file.source->path, &index);

    if (!own)
        return;

    Set *set = g_hash_table_lookup(by_pattern, own->pattern);
    if (!set) {
        g_ptr_array_add(sets, set = g_steal_pointer(&own));
        g_hash_table_insert(by_pattern, set->pattern, set);
    }
    g_hash_table_add(set->indexes, GSIZE_TO_POINTER(index));
    set->is_chosen |= shard->from.is_chosen;
}

static void add_other_file(const char *path, GHashTable *by_pattern)
{
    uint64_t index;
    g_autoptr(Set) own = set_of(path, &index);
    Set *set = own ? g_hash_table_lookup(by_pattern, own->pattern) : NULL;

    if (set && strcmp(set->extension, own->extension) == 0)
        g_hash_table_add(set->indexes, GSIZE_TO_POINTER(index));
}

/* People deal one set out to several folders or archives. So this gives, for each name of a set,
 * the indexes that are found under it in any folder, or NULL if two folders have the same one. */
static GHashTable *join_folders(const GPtrArray *sets)
{
    GHashTable *by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GPtrArray) overlapping = g_ptr_array_new();

    for (unsigned i = 0; i < sets->len; i++) {
        const Set *set = sets->pdata[i];
        char *name = (char *)rfs_file_name(set->pattern);
        GHashTable *joined = g_hash_table_lookup(by_name, name);
        bool overlaps = false;
        GHashTableIter each;

        if (!joined)
            g_hash_table_insert(by_name, name, joined = g_hash_table_new(NULL, NULL));
        g_hash_table_iter_init(&each, set->indexes);
        for (void *index; g_hash_table_iter_next(&each, &index, NULL);)
            overlaps |= !g_hash_table_add(joined, index);
        if (overlaps)
            g_ptr_array_add(overlapping, name);
    }
    for (unsigned i = 0; i < overlapping->len; i++)
        g_hash_table_remove(by_name, overlapping->pdata[i]);
    return by_name;
}

void rfs_check_sets(const GArray *discoveries, const GPtrArray *paths, RfsNotes *notes)
{
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func(free_set);
    g_autoptr(GHashTable) by_pattern = g_hash_table_new(g_str_hash, g_str_equal);

    for (unsigned i = 0; i < discoveries->len; i++)
        add_shard(&g_array_index(discoveries, RfsDiscovery, i), sets, by_pattern);
    for (unsigned i = 0; sets->len && i < paths->len; i++)
        add_other_file(paths->pdata[i], by_pattern);
    for (unsigned i = 0; i < notes->skipped->len; i++) {
        const RfsSkipped *skipped = &g_array_index(notes->skipped, RfsSkipped, i);
        if (strcmp(skipped->reason, RFS_EXCLUDED) == 0)
            add_other_file(skipped->path, by_pattern);
    }

    g_autoptr(GHashTable) by_name = join_folders(sets);
    for (unsigned i = 0; i < sets->len; i++) {
        const Set *set = sets->pdata[i];
        GHashTable *joined = g_hash_table_lookup(by_name, rfs_file_name(set->pattern));
        uint64_t present = g_hash_table_size(joined ? joined : set->indexes);

        if (present < set->total)
            rfs_note_gap(notes, set->is_chosen,
                         "%s: %" PRIu64 " of the set's %" PRIu64 " shards missing", set->pattern,
                         set->total - present, set->total);
    }
}

static bool is_edition(RfsSourcePool *pool, const char *folder)
{
    g_autofree char *info = g_build_filename(folder, "dataset_info.json", NULL);

    return g_regex_match_simple("/\\d+\\.\\d+\\.\\d+$", folder, G_REGEX_RAW, 0) ||
           rfs_has_side_file(pool, info);
}

static bool fail_with_editions(const GPtrArray *folders, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(folders->len, MAX_LISTED_EDITIONS); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)folders->pdata[i]);
    return rfs_fail(error, RFS_ERROR_SOURCE,
                    "the source holds %u data sets, versions or configurations; give the folder of "
                    "the one that you mean: %s%s",
                    folders->len, list->str, folders->len > MAX_LISTED_EDITIONS ? ", ..." : "");
}

bool rfs_check_editions(const GArray *discoveries, GError **error)
{
    g_autoptr(GPtrArray) editions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_split = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *previous = NULL;
    bool is_in_edition = false, has_rivals = false;

    for (unsigned i = 0; i < discoveries->len; i++) {
        const RfsDiscovery *shard = &g_array_index(discoveries, RfsDiscovery, i);
        const RfsSource *source = shard->file.source;
        const char *declared = shard->from.declared.folder;
        g_autofree char *folder = declared ? g_strdup(declared) : g_path_get_dirname(source->path);

        if (g_strcmp0(folder, previous) != 0) {
            g_free(previous);
            previous = g_strdup(folder);
            if ((is_in_edition = is_edition(source->pool, folder)))
                g_ptr_array_add(editions, g_steal_pointer(&folder));
        }
        if (!is_in_edition)
            continue;

        char *split =
            g_strdup_printf("%u %s", shard->from.search, shard->split ? shard->split : "");
        const char *rival = g_hash_table_lookup(by_split, split);
        has_rivals |= rival && strcmp(rival, previous) != 0;
        g_hash_table_insert(by_split, split, editions->pdata[editions->len - 1]);
    }
    return !has_rivals || fail_with_editions(editions, error);
}
