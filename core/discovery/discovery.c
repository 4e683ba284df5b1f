#include "discovery/discovery.h"

#include "container/foreign.h"
#include "discovery/findings.h"
#include "discovery/path_hints.h"
#include "discovery/probe.h"
#include "discovery/shard_sets.h"
#include "discovery/split_names.h"
#include "discovery/unread_archives.h"
#include "remote/url.h"

static void clear_discovery(void *discovery)
{
    rfs_source_free(((RfsDiscovery *)discovery)->file.source);
}

static bool is_named_like_shard(const RfsFinding *finding, GHashTable *families)
{
    g_autofree char *family = rfs_name_family(finding->candidate.path);

    return g_hash_table_contains(families, family) || rfs_finding_has_shard_extension(finding);
}

/* Nobody can say what a lost member was. */
static bool must_be_shard(const RfsFinding *finding, GHashTable *families)
{
    const RfsSource *source = finding->file.source;

    return finding->candidate.from.is_named ||
           (source && source->member && source->member->is_lost) ||
           is_named_like_shard(finding, families);
}

static bool insist(RfsFinding *finding, GError **error)
{
    const RfsCandidate *candidate = &finding->candidate;
    RfsIdentity *identity = &finding->identity;

    if (finding->error)
        return rfs_fail_with(error, &finding->error);
    if (identity->match == RFS_MATCH_UNCLEAR && !rfs_probe_further(&finding->file, identity, error))
        return false;
    if (identity->match != RFS_MATCH_OTHER)
        return true;

    const char *remedy = candidate->from.is_named ? identity->remedy : "--exclude leaves it out";
    g_autofree char *problem =
        identity->format == RFS_FORMAT_UNREADABLE
            ? g_strdup("cannot be read")
            : g_strdup_printf("is not a %s file", finding->file.container->noun);
    return rfs_fail(error, RFS_ERROR_SOURCE, "%s %s: it is %s%s%s", candidate->path, problem,
                    identity->what, remedy ? "; " : "", remedy ? remedy : "");
}

static bool is_packed_set_member(const RfsFinding *finding)
{
    const char *path = finding->candidate.path;
    RfsSetMember member;

    return finding->identity.is_certain && rfs_parse_set_member(path, &member) &&
           rfs_identify_ending(path).match == RFS_MATCH_OTHER;
}

/* Among archives that are read, a file that is only named like one is likely a failed download. */
static bool must_be_archive(const RfsFinding *finding)
{
    return finding->best_rank == RFS_RANK_ARCHIVE &&
           g_regex_match_simple("\\.(tar|tar\\.gz|tgz|zip)$", finding->candidate.path,
                                G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static bool fail_as_archive(RfsFinding *finding, GError **error)
{
    const char *what = finding->identity.what;

    if (finding->error)
        return rfs_fail_with(error, &finding->error);
    return rfs_fail(error, RFS_ERROR_SOURCE,
                    "%s is not a tar or zip archive: it is %s; --exclude leaves it out",
                    finding->candidate.path, what ? what : "something else");
}

/* Whether a file that is no shard as far as we can tell may yet hold records of the collection. */
static bool may_hold_records(const RfsFinding *finding)
{
    const char *path = finding->candidate.path, *name = rfs_file_name(path);
    g_autofree char *extension = rfs_inner_extension(name);
    RfsSetMember member;

    if (finding->error)
        return !*extension && rfs_parse_set_member(path, &member);
    if (finding->identity.format == RFS_FORMAT_UNREADABLE)
        return !*extension && strcmp(finding->identity.what, RFS_DANGLING_LINK) != 0;
    return is_packed_set_member(finding) || (finding->best_rank == RFS_RANK_ARCHIVE &&
                                             finding->identity.is_certain && strstr(name, ".tar."));
}

static void pass_over(const RfsFinding *finding, RfsNotes *notes)
{
    const char *path = finding->candidate.path, *what = finding->identity.what;

    if (finding->error)
        rfs_note_gap(notes, !may_hold_records(finding), "skipped what could not be read: %s",
                     finding->error->message);
    else if (may_hold_records(finding))
        rfs_note_gap(notes, false, "%s is %s", path, what);
    else if (finding->identity.format == RFS_FORMAT_UNREADABLE)
        rfs_warn(notes, "skipped %s, which is %s", path, what);
    rfs_skip(notes, path,
             finding->error ? "unreadable"
             : what         ? what
                            : rfs_finding_objection(finding));
}

/* It is most likely a second copy, unless its name makes it one of the shards. An archive has had
 * its members looked at. */
static void pass_over_outranked(const RfsFinding *finding, GHashTable *families, RfsNotes *notes)
{
    const char *path = finding->candidate.path;
    g_autofree char *reason = g_strdup_printf(
        "%s; to read it instead, %s", finding->identity.what,
        finding->file.source->member ? "--exclude the shards beside it" : "give it as the source");

    if (!rfs_finding_is_archive(finding) && is_named_like_shard(finding, families))
        rfs_note_gap(notes, false, "skipped %s, which is %s", path, reason);
    rfs_skip(notes, path, reason);
}

typedef struct {
    GHashTable *families; /* of the names of the shards */
    GHashTable *filled;   /* a set of the paths of the files that are not empty */
    GArray *shards;
    RfsNotes *notes;
} Choice;

/* Its records are missing, unless the finished file is there too. */
static void pass_over_unfinished(const Choice *choice, const RfsFinding *finding,
                                 const char *finished_path)
{
    RfsFinding finished = *finding;
    const char *path = finding->candidate.path;

    finished.candidate.path = (char *)finished_path;
    bool is_data =
        (finding->identity.match == RFS_MATCH_SHARD && finding->file.container->holds_messages) ||
        is_named_like_shard(&finished, choice->families) || must_be_archive(&finished);
    if (is_data && !g_hash_table_contains(choice->filled, finished_path))
        rfs_note_gap(choice->notes, finding->candidate.from.is_chosen, "%s is an unfinished copy",
                     path);
    rfs_skip(choice->notes, path, rfs_finding_objection(finding));
}

static bool choose(const Choice *choice, RfsFinding *finding, GError **error)
{
    g_autofree char *finished_path = rfs_finished_path(finding->candidate.path);

    if (finished_path && !finding->candidate.from.is_named) {
        pass_over_unfinished(choice, finding, finished_path);
        return true;
    }
    if (rfs_finding_is_outranked(finding)) {
        pass_over_outranked(finding, choice->families, choice->notes);
        return true;
    }
    if (must_be_archive(finding))
        return fail_as_archive(finding, error);
    if (!rfs_finding_is_accepted(finding)) {
        if (!must_be_shard(finding, choice->families)) {
            pass_over(finding, choice->notes);
            return true;
        }
        if (!insist(finding, error))
            return false;
    }

    RfsDiscovery found = {finding->file, finding->candidate.from};
    g_array_append_val(choice->shards, found);
    finding->file.source = NULL;
    return true;
}

/* Names the last few files that were passed over, which are the likely cause. */
static bool fail_barren(const char *source, const RfsNotes *notes, const RfsContainer *container,
                        GError **error)
{
    g_autoptr(GString) message = g_string_new(NULL);
    unsigned count = notes->skipped->len, shown = MIN(count, 3);

    g_autofree char *shown_source = rfs_without_secrets(source);
    g_string_printf(message, "%s holds no %s", shown_source, container->plural);
    for (unsigned i = count - shown; i < count; i++) {
        const RfsSkipped *skipped = &g_array_index(notes->skipped, RfsSkipped, i);
        g_string_append_printf(message, "; skipped %s: %s", rfs_file_name(skipped->path),
                               skipped->reason);
    }
    if (count > shown)
        g_string_append_printf(message, "; and %u more", count - shown);
    return rfs_fail(error, RFS_ERROR_SOURCE, "%s", message->str);
}

static void gather_names(const Choice *choice, const GPtrArray *findings)
{
    for (unsigned i = 0; i < findings->len; i++) {
        const RfsFinding *finding = findings->pdata[i];

        if (rfs_finding_is_accepted(finding))
            g_hash_table_add(choice->families, rfs_name_family(finding->candidate.path));
        if (finding->identity.match != RFS_MATCH_EMPTY)
            g_hash_table_add(choice->filled, finding->candidate.path);
    }
}

static GArray *choose_all(const RfsDiscoveryRequest *request, char *const *sources,
                          const GPtrArray *all, bool was_cut_short, RfsNotes *notes, GError **error)
{
    RfsFinding **findings = (RfsFinding **)all->pdata;
    g_autoptr(GHashTable) families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) filled = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) shards = g_array_new(false, false, sizeof(RfsDiscovery));
    Choice choice = {families, filled, shards, notes};

    g_array_set_clear_func(shards, clear_discovery);
    gather_names(&choice, all);
    for (unsigned source = 0, i = 0; sources[source] && !(was_cut_short && i == all->len);
         source++) {
        unsigned shards_before = shards->len, first = i;
        GError **unreadable = NULL;

        for (; i < all->len && findings[i]->candidate.from.source == source; i++) {
            if (!choose(&choice, findings[i], error))
                return NULL;
            unreadable = findings[i]->error ? &findings[i]->error : unreadable;
        }
        /* A shell turns one glob into many sources, and --exclude may well take out some. */
        bool was_excluded = i == first && g_file_test(sources[source], G_FILE_TEST_IS_REGULAR);
        if (shards->len > shards_before || (was_excluded && (shards->len || sources[source + 1])))
            continue;
        if (unreadable)
            g_propagate_error(error, g_steal_pointer(unreadable));
        else
            fail_barren(sources[source], notes, request->container, error);
        return NULL;
    }
    return g_steal_pointer(&shards);
}

GArray *rfs_discover_shards(const RfsDiscoveryRequest *request, char *const *sources,
                            RfsNotes *notes, GError **error)
{
    bool was_cut_short;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) all =
        rfs_find_files(request, sources, notes, paths, &was_cut_short, error);

    if (!all || (!was_cut_short && !rfs_check_unread_archives(request, all, error)))
        return NULL;

    g_autoptr(GArray) shards = choose_all(request, sources, all, was_cut_short, notes, error);
    if (!shards)
        return NULL;
    if (shards->len > RFS_MAX_SHARDS)
        return rfs_fail_null(error, RFS_ERROR_LIMIT, "%u shards are past the limit of 1,000,000",
                             shards->len);
    if (!rfs_name_splits(shards, error) || !rfs_check_editions(shards, error))
        return NULL;
    rfs_check_sets(shards, paths, notes);
    return g_steal_pointer(&shards);
}
