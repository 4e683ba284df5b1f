#include "discovery/findings.h"

#include "codec/riegeli.h"
#include "container/frame.h"
#include "discovery/known_files.h"
#include "discovery/path_hints.h"
#include "discovery/probe.h"
#include "discovery/tfds.h"
#include "storage/own_mounts.h"

#include <unistd.h>

/* While a better rank is sought among files that are otherwise looked at one by one. */
#define LOOK_AHEAD 32
#define FIRST_MEMBERS 16

/* A smaller data set is indexed at once. */
#define LEAST_DEFERRED_ON_DISK (1024 * RFS_MIB)
#define LEAST_DEFERRED_AT_URLS (64 * RFS_MIB)

typedef struct {
    const RfsDiscoveryRequest *request;
    RfsContext *context;
    const GPtrArray *own_mounts;
    RfsNotes *notes;
    RfsProgress progress;
    GPtrArray *taken;
    GPtrArray *paths; /* of all candidates */
    size_t root_size; /* see known_files.h */
    bool was_cut_short;
} Inspection;

/* A run of findings. One that is taken leaves NULL behind. */
typedef struct {
    Inspection *inspection;
    RfsFinding **findings;
    size_t count;
} Group;

static void free_finding(void *data)
{
    RfsFinding *finding = data;

    if (!finding)
        return;
    g_clear_pointer(&finding->opened, rfs_archive_free);
    g_clear_pointer(&finding->file.source, rfs_source_free);
    g_clear_error(&finding->error);
    g_free(finding->candidate.path);
    g_free(finding);
}

/* It takes the candidates' paths. */
static GPtrArray *new_findings(const Inspection *inspection, GArray *candidates, RfsArchive *within)
{
    GPtrArray *findings = g_ptr_array_new_full(candidates->len, free_finding);

    for (unsigned i = 0; i < candidates->len; i++) {
        RfsCandidate *candidate = &g_array_index(candidates, RfsCandidate, i);
        RfsFinding *finding = g_new(RfsFinding, 1);

        *finding = (RfsFinding){*candidate,
                                {.container = inspection->request->container,
                                 .side_folder = candidate->from.declared.folder},
                                {RFS_MATCH_OTHER, "not a regular file"},
                                .within = within};
        finding->offset = within ? rfs_archive_offset_of(within, candidate->path) : 0;
        candidate->path = NULL;
        g_ptr_array_add(findings, finding);
    }
    return findings;
}

/* In our own mounts, two views can have files of one name, size and time that begin and end alike.
 * The path is what tells them apart, so it stands in for the inode. */
static void identify_by_place(RfsSource *source, const GPtrArray *own_mounts)
{
    g_autofree char *real = own_mounts->len && !source->inode ? realpath(source->path, NULL) : NULL;
    const char *place = real ? rfs_path_in_own_mount(own_mounts, real) : NULL;

    if (place)
        source->inode = rfs_load64(rfs_digest(rfs_bytes_of_text(place)).bytes);
}

/* A file that is gone or forbidden may be no shard at all, which only its neighbours can tell, so
 * that error is kept. Failing storage is another matter: no guess should shrink the collection. */
static bool open_local(const Inspection *inspection, RfsFinding *finding, GError **error)
{
    const char *path = finding->candidate.path;
    struct stat status;

    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && eaccess(path, R_OK) != 0)) {
        bool is_fatal = errno != ENOENT && errno != EACCES && errno != ELOOP && errno != ENOTDIR;
        rfs_set_system_error(is_fatal ? error : &finding->error, RFS_ERROR_IO, "%s", path);
        return !is_fatal;
    }
    if (S_ISREG(status.st_mode)) {
        finding->file.source = rfs_source_new(inspection->request->pool, path, &status);
        identify_by_place(finding->file.source, inspection->own_mounts);
    }
    return true;
}

static bool open_member(RfsFinding *finding, GError **error)
{
    const char *obstacle;

    if (!rfs_archive_open_member(finding->within, finding->candidate.path, &finding->file.source,
                                 &obstacle, error))
        return false;
    if (obstacle)
        finding->identity = rfs_unreadable(obstacle);
    return true;
}

/* A file that its server withholds is like one that is forbidden on disk. */
static bool probe(RfsFinding *finding, RfsIndexFolder *index_folder, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (rfs_probe(&finding->file, index_folder, &finding->identity, &cause)) {
        finding->file.lead = finding->identity.lead;
        return true;
    }
    if (cause->code != RFS_ERROR_WITHHELD || finding->within)
        return rfs_fail_with(error, &cause);
    finding->identity = (RfsIdentity){RFS_MATCH_OTHER, "unreadable"};
    finding->error = g_steal_pointer(&cause);
    return true;
}

/* It reads nothing of a file that is not in an archive. */
static bool find_source(void *data, size_t index, GError **error)
{
    const Inspection *inspection = ((const Group *)data)->inspection;
    RfsFinding *finding = ((const Group *)data)->findings[index];

    if (finding->has_source_sought)
        return true;
    finding->has_source_sought = true;
    if (finding->within)
        return open_member(finding, error);
    if (finding->candidate.object)
        finding->file.source =
            rfs_source_new_remote(inspection->request->pool, finding->candidate.object);
    else if (!open_local(inspection, finding, error))
        return false;
    if (finding->file.source)
        finding->is_inspected =
            rfs_recall_file(inspection->request->index_folder, inspection->root_size, finding);
    return true;
}

static bool inspect(void *data, size_t index, GError **error)
{
    Inspection *inspection = ((const Group *)data)->inspection;
    RfsIndexFolder *index_folder = inspection->request->index_folder;
    RfsFinding *finding = ((const Group *)data)->findings[index];

    if (!find_source(data, index, error))
        return false;
    if (finding->is_inspected)
        return true;
    finding->is_inspected = true;
    rfs_progress_advance(&inspection->progress, 1);
    if (!finding->file.source)
        return true;
    if (!probe(finding, index_folder, error))
        return false;
    if (!finding->within && !finding->error)
        rfs_note_file(index_folder, inspection->root_size, finding);
    if (finding->within && rfs_finding_is_archive(finding))
        finding->identity = rfs_unreadable("an archive inside an archive (extract the outer one)");
    return true;
}

static bool for_each(Group group, RfsTask task, GError **error)
{
    return rfs_scan_in_parallel(group.inspection->context, group.count, task, &group, error);
}

static Group part_of(Group group, size_t first, size_t most)
{
    return (Group){group.inspection, group.findings + first, MIN(most, group.count - first)};
}

bool rfs_finding_has_shard_extension(const RfsFinding *finding)
{
    const RfsContainer *container = finding->file.container;
    g_autofree char *family = rfs_name_family(finding->candidate.path);
    const char *name = rfs_file_name(family);

    return container->owns_name &&
           (container->owns_name(name) ||
            (finding->best_rank != RFS_RANK_SHARD && rfs_is_named_like_riegeli(name)));
}

const char *rfs_finding_objection(const RfsFinding *finding)
{
    const char *path = finding->candidate.path;
    g_autofree char *finished_path = rfs_finished_path(path);

    if (finished_path)
        return "an unfinished copy";
    /* Tools write their own side files as TFRecords too, under names like _stats.pb. */
    if (*rfs_file_name(path) == '_')
        return "its name starts with _";
    if (!finding->file.container->holds_messages && rfs_is_named_like_notice(path))
        return "a note about the data";
    return NULL;
}

static bool is_shard_by_content(const RfsFinding *finding)
{
    return finding->identity.match == RFS_MATCH_SHARD && !rfs_finding_objection(finding);
}

static RfsRank rank_of(const RfsFinding *finding)
{
    RfsMatch match = finding->identity.match;
    g_autofree char *finished_path = rfs_finished_path(finding->candidate.path);

    if (finished_path && !finding->candidate.from.is_named)
        return RFS_RANK_NONE;
    if (rfs_finding_is_archive(finding))
        return RFS_RANK_ARCHIVE;
    if (finding->file.compression == RFS_COMPRESSION_RIEGELI)
        return RFS_RANK_RIEGELI;
    if (is_shard_by_content(finding))
        return RFS_RANK_SHARD;
    /* One that is damaged at its start may still give records. */
    return (match == RFS_MATCH_SHARD || match == RFS_MATCH_UNCLEAR) &&
                   (finding->candidate.from.is_named || rfs_finding_has_shard_extension(finding))
               ? RFS_RANK_SHARD
               : RFS_RANK_NONE;
}

bool rfs_finding_is_outranked(const RfsFinding *finding)
{
    return !finding->candidate.from.is_named &&
           (rfs_finding_is_archive(finding) ||
            finding->file.compression == RFS_COMPRESSION_RIEGELI) &&
           rank_of(finding) > finding->best_rank;
}

bool rfs_finding_is_accepted(const RfsFinding *finding)
{
    return is_shard_by_content(finding) && !rfs_finding_is_outranked(finding);
}

/* For the files of one search. It looks at no more of them than it has to. */
static bool rank_search(Group group, GError **error)
{
    RfsRank best = RFS_RANK_SHARD;

    for (size_t i = 0; i < group.count; i++)
        best = group.findings[i]->candidate.from.is_named ? best : RFS_RANK_NONE;
    for (size_t i = 0; i < group.count && best != RFS_RANK_SHARD; i++) {
        if (!group.findings[i]->is_inspected &&
            !for_each(part_of(group, i, best == RFS_RANK_NONE ? 1 : LOOK_AHEAD), inspect, error))
            return false;

        RfsRank rank = rank_of(group.findings[i]);
        best = MIN(best, rank);
    }
    for (size_t i = 0; i < group.count; i++)
        group.findings[i]->best_rank = best;
    return true;
}

static RfsArchiveFile as_archive(const RfsFinding *finding)
{
    const RfsShardFile *file = &finding->file;
    return (RfsArchiveFile){file->source, finding->identity.format, file->compression,
                            file->sample};
}

static bool open_if_archive(void *data, size_t index, GError **error)
{
    const Group *group = data;
    RfsFinding *finding = group->findings[index];

    if (finding->opened || rank_of(finding) != RFS_RANK_ARCHIVE ||
        rfs_finding_is_outranked(finding))
        return true;
    finding->opened =
        rfs_archive_open(as_archive(finding), group->inspection->request->index_folder, error);
    finding->file.source = NULL;
    return finding->opened;
}

static bool take_all(Inspection *inspection, GArray *candidates, RfsArchive *within,
                     GError **error);

static bool take_members(Inspection *inspection, RfsFinding *finding, GError **error)
{
    RfsArchive *archive = rfs_archive_publish(g_steal_pointer(&finding->opened), inspection->notes);
    g_autoptr(GArray) members =
        rfs_expand_archive(&finding->candidate, rfs_archive_paths(archive),
                           inspection->context->options.exclude, inspection->notes, error);

    return members && take_all(inspection, members, archive, error);
}

static bool take(Group group, size_t index, GError **error)
{
    Inspection *inspection = group.inspection;
    const RfsDiscoveryRequest *request = inspection->request;
    RfsFinding *finding = group.findings[index];

    if (!inspect(&group, index, error) || !open_if_archive(&group, index, error))
        return false;
    if (finding->opened)
        return take_members(inspection, finding, error);
    g_ptr_array_add(inspection->taken, g_steal_pointer(&group.findings[index]));

    RfsDiscovery found = {finding->file, finding->candidate.from};
    return !request->on_shard || !rfs_finding_is_accepted(finding) ||
           request->on_shard(request->data, &found, &inspection->was_cut_short, error);
}

/* Those from `first` on that come from the same source. */
static Group search_at(Group all, size_t first)
{
    size_t end = first;

    while (end < all.count &&
           all.findings[end]->candidate.from.source == all.findings[first]->candidate.from.source)
        end++;
    return part_of(all, first, end - first);
}

static int compare_offsets(const void *first, const void *second)
{
    const RfsFinding *a = *(RfsFinding *const *)first, *b = *(RfsFinding *const *)second;
    return rfs_compare(a->offset, b->offset);
}

/* In the order of their names, each member of a compressed tar could cost a span. */
static bool inspect_in_stored_order(Group group, GError **error)
{
    g_autofree RfsFinding **sorted = g_new(RfsFinding *, group.count);

    for (size_t i = 0; i < group.count; i++)
        sorted[i] = group.findings[i];
    if (group.count && sorted[0]->within)
        qsort(sorted, group.count, sizeof(RfsFinding *), compare_offsets);
    return for_each((Group){group.inspection, sorted, group.count}, inspect, error);
}

static bool is_declared(const RfsFinding *finding)
{
    return finding->candidate.from.declared.is_whole && finding->file.source;
}

/* The files that dataset_info.json lists, taken together. */
typedef struct {
    size_t first; /* their first index */
    const char *folder;
    uint64_t size, plain_size;
    bool has_plain_size, is_remote, are_all_recalled;
} DataSet;

/* Returns false if there are none, or if they are of several data sets. */
static bool add_up_declared(Group all, DataSet *set)
{
    *set = (DataSet){.has_plain_size = true, .are_all_recalled = true};
    for (size_t i = all.count; i--;) {
        const RfsFinding *finding = all.findings[i];
        const RfsDeclaredShard *declared = &finding->candidate.from.declared;

        if (!is_declared(finding))
            continue;
        if (set->folder && set->folder != declared->folder)
            return false;
        set->first = i;
        set->folder = declared->folder;
        set->size += finding->file.source->size;
        set->plain_size += declared->bytes + declared->count * RFS_FRAMING_SIZE;
        set->has_plain_size &= declared->has_bytes;
        set->is_remote |= finding->candidate.object != NULL;
        set->are_all_recalled &= finding->file.knowledge == RFS_RECALLED;
    }
    return set->folder;
}

static bool inspect_undeclared(void *data, size_t index, GError **error)
{
    return is_declared(((const Group *)data)->findings[index]) || inspect(data, index, error);
}

static bool has_other_records(Group all)
{
    for (size_t i = 0; i < all.count; i++) {
        const RfsFinding *finding = all.findings[i];

        if (!is_declared(finding) &&
            (finding->candidate.from.declared.folder || finding->candidate.from.is_named ||
             rank_of(finding) != RFS_RANK_NONE || rfs_finding_has_shard_extension(finding)))
            return true;
    }
    return false;
}

/* Takes the word of TFDS's metadata for its shards, where that saves much and the sizes bear it
 * out. Shards that are not plain are taken to be packed as the first is. */
static bool presume_declared(Group all, GError **error)
{
    const RfsDiscoveryRequest *request = all.inspection->request;
    bool is_asked = all.inspection->context->options.lazy;
    DataSet set;

    if (!for_each(all, find_source, error))
        return false;
    if (!add_up_declared(all, &set) ||
        (!is_asked &&
         (set.are_all_recalled ||
          set.size < (set.is_remote ? LEAST_DEFERRED_AT_URLS : LEAST_DEFERRED_ON_DISK))))
        return true;

    bool is_plain = set.has_plain_size && set.size == set.plain_size;
    if (!for_each(all, inspect_undeclared, error) ||
        (!is_plain && !inspect(&all, set.first, error)))
        return false;

    const RfsFinding *first = all.findings[set.first];
    RfsCompression compression = is_plain ? RFS_COMPRESSION_NONE : first->file.compression;
    if (!is_plain && !compression && set.has_plain_size) {
        g_message("the sizes of the shards do not fit %s/dataset_info.json, so all are indexed now",
                  set.folder);
        return true;
    }
    if (has_other_records(all) || (!is_plain && first->identity.match != RFS_MATCH_SHARD) ||
        !request->may_defer(request->data, set.folder))
        return true;
    for (RfsFinding **each = all.findings; each < all.findings + all.count; each++) {
        if (!is_declared(*each))
            continue;
        (*each)->is_inspected = true;
        (*each)->identity = (RfsIdentity){RFS_MATCH_SHARD, .is_certain = true};
        (*each)->file.compression = compression;
        (*each)->file.knowledge = RFS_PRESUMED;
    }
    return true;
}

/* When every file will be wanted, the slow steps are done side by side beforehand. */
static bool prepare_all(Group all, GError **error)
{
    if (!inspect_in_stored_order(all, error))
        return false;
    for (size_t first = 0; first < all.count; first += search_at(all, first).count)
        if (!rank_search(search_at(all, first), error))
            return false;
    return for_each(all, open_if_archive, error);
}

static bool take_all(Inspection *inspection, GArray *candidates, RfsArchive *within, GError **error)
{
    if (inspection->request->container->holds_messages)
        rfs_tfds_apply(inspection->request->pool, candidates, inspection->notes);
    for (unsigned i = 0; i < candidates->len; i++)
        g_ptr_array_add(inspection->paths,
                        g_strdup(g_array_index(candidates, RfsCandidate, i).path));

    g_autoptr(GPtrArray) findings = new_findings(inspection, candidates, within);
    Group all = {inspection, (RfsFinding **)findings->pdata, findings->len}, search;
    bool is_stepwise =
        inspection->request->on_shard && !(within && rfs_archive_is_compressed(within));

    inspection->progress.total += all.count;
    if (!within && inspection->request->may_defer && !presume_declared(all, error))
        return false;
    if (!is_stepwise && !prepare_all(all, error))
        return false;
    for (size_t first = 0; first < all.count && !inspection->was_cut_short; first += search.count) {
        search = search_at(all, first);
        if (is_stepwise && !rank_search(search, error))
            return false;
        for (size_t i = 0; i < search.count && !inspection->was_cut_short; i++)
            if (!take(search, i, error))
                return false;
    }
    return true;
}

GPtrArray *rfs_find_first_members(const RfsDiscoveryRequest *request, RfsFinding *archive,
                                  GError **error)
{
    RfsContext *context = rfs_source_pool_context(request->pool);
    g_auto(RfsNotes) notes;

    rfs_notes_init(&notes);
    if (!(archive->opened =
              rfs_archive_open_front(as_archive(archive), request->index_folder, error)))
        return NULL;

    g_autoptr(GArray) members =
        rfs_expand_archive(&archive->candidate, rfs_archive_paths(archive->opened),
                           context->options.exclude, &notes, error);
    if (!members)
        return NULL;

    Inspection inspection = {request, context, .progress = {context}};
    g_autoptr(GPtrArray) findings = new_findings(&inspection, members, archive->opened);
    g_ptr_array_sort(findings, compare_offsets);
    g_ptr_array_set_size(findings, (int)MIN(findings->len, FIRST_MEMBERS));

    Group all = {&inspection, (RfsFinding **)findings->pdata, findings->len};
    return for_each(all, inspect, error) ? g_steal_pointer(&findings) : NULL;
}

GPtrArray *rfs_find_files(const RfsDiscoveryRequest *request, char *const *sources, RfsNotes *notes,
                          GPtrArray *paths, bool *was_cut_short, GError **error)
{
    RfsContext *context = rfs_source_pool_context(request->pool);
    g_autoptr(GPtrArray) own_mounts = rfs_own_mounts();
    g_autoptr(GPtrArray) taken = g_ptr_array_new_with_free_func(free_finding);
    g_autoptr(GArray) candidates =
        rfs_expand_sources(sources, context->options.exclude, request->container->joined_name,
                           own_mounts, rfs_source_pool_catalogue(request->pool), notes, error);
    if (!candidates)
        return NULL;

    Inspection inspection = {request,
                             context,
                             own_mounts,
                             notes,
                             {context, "finding shards"},
                             taken,
                             paths,
                             rfs_find_known_root(request->index_folder, candidates)};
    bool ok = take_all(&inspection, candidates, NULL, error);
    rfs_progress_end(&inspection.progress);
    *was_cut_short = inspection.was_cut_short;
    return ok ? g_steal_pointer(&taken) : NULL;
}
