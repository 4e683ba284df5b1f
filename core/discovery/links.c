#include "discovery/links.h"

#include "discovery/split_names.h"

static bool is_link(const RfsCandidate *candidate)
{
    return !candidate->from.is_named && g_file_test(candidate->path, G_FILE_TEST_IS_SYMLINK);
}

static unsigned merit(const RfsCandidate *candidate)
{
    return 2 * rfs_mentions_split(candidate->path + candidate->from.split_from) +
           !is_link(candidate);
}

static bool is_better(const RfsCandidate *a, const RfsCandidate *b)
{
    return merit(a) == merit(b) ? strcmp(a->path, b->path) < 0 : merit(a) > merit(b);
}

void rfs_skip_links_to_candidates(GArray *candidates, unsigned first, RfsNotes *notes)
{
    g_autoptr(GHashTable) by_target = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RfsCandidate *all = (RfsCandidate *)candidates->data;
    bool has_link = false;

    for (unsigned i = first; i < candidates->len && !has_link; i++)
        has_link = is_link(&all[i]);
    for (unsigned i = first; has_link && i < candidates->len; i++) {
        char *target = realpath(all[i].path, NULL);
        if (!target)
            continue;

        RfsCandidate *rival = g_hash_table_lookup(by_target, target);
        RfsCandidate *kept = !rival || is_better(&all[i], rival) ? &all[i] : rival;
        g_hash_table_insert(by_target, target, kept);
        if (rival)
            rfs_skip_candidate(kept == rival ? &all[i] : rival,
                               "a file that is found under another name too", notes);
    }
    rfs_remove_skipped(candidates, first);
}
