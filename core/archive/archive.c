/* From an archive's entries to the files that extracting it would leave. Names are only ever
 * compared, and never reach the file system. */
#include "archive/archive.h"

#include "archive/zip_entries.h"
#include "base/text.h"
#include "shard/unchecked_reads.h"
#include "storage/neighbours.h"

#include <inttypes.h>
#include <zlib.h>

#define MAX_LINK_HOPS 40
#define FRONT_SIZE (4 * RFS_MIB)

struct RfsArchive {
    RfsInnerFolder folder; /* whose table has the RfsEntry of each path */
    RfsArchiveFile file;
    RfsEntryList list;
    GPtrArray *paths;
    char *repeated; /* the first path that it has twice, or NULL */
    bool has_lost_tail, is_growing;

    /* The first has the saved entries. For a compressed tar it is read like a shard, and the others
     * show its inflated bytes as a source. */
    RfsShard stream;
    RfsSource inflated;
    RfsStorage inflating;
};

static bool read_inflated(RfsSource *inflated, RfsExtent *extents, size_t count, GError **error)
{
    RfsArchive *archive = (RfsArchive *)((char *)inflated - offsetof(RfsArchive, inflated));

    return rfs_shard_read(&archive->stream, extents, count, false, error);
}

/* The stream has no disk cache, since only a member's checksums could vouch for one. */
static void prepare_to_inflate(RfsArchive *archive)
{
    RfsSource *source = archive->file.source;

    archive->stream.source = source;
    archive->stream.compression = archive->file.compression;
    archive->stream.loaded_info.size = archive->list.size;
    archive->stream.info = &archive->stream.loaded_info;
    archive->stream.cache_owner = rfs_cache_new_owner(source->context->cache);
    archive->inflating = (RfsStorage){read_inflated, .cost = rfs_span_cost(source)};
    archive->inflated = (RfsSource){source->context, source->pool, &archive->inflating,
                                    source->object,  source->path, archive->list.size};
}

/* Sets `*start` to where the member's data is, or to 0 if it is lost. */
static bool locate(RfsArchive *archive, const RfsEntry *entry, uint64_t *start, GError **error)
{
    uint64_t size = archive->list.size;

    *start = 0;
    if (entry->flags & RFS_ENTRY_LOST)
        return true;
    if (archive->file.format == RFS_FORMAT_ZIP)
        return rfs_zip_locate(archive->file.source, entry, start, error);
    if (entry->offset <= size && entry->size <= size - entry->offset)
        *start = entry->offset;
    return true;
}

/* Goes from `path` along `name`, but never above its first `root_size` bytes. Returns whether the
 * name tried to. */
static bool follow(GString *path, size_t root_size, const char *name, const char *separators)
{
    g_auto(GStrv) components = g_strsplit_set(name, separators, -1);
    bool has_escaped = false;

    for (char **component = components; *component; component++) {
        if (strcmp(*component, "..") != 0) {
            if (**component && strcmp(*component, ".") != 0)
                g_string_append_printf(path, "/%s", *component);
        } else if (path->len > root_size) {
            g_string_truncate(path, (size_t)(strrchr(path->str, '/') - path->str));
        } else {
            has_escaped = true;
        }
    }
    return has_escaped;
}

/* A path below the archive's own, with no empty, "." or ".." component. NULL if nothing is left of
 * the name. A lost stretch gets a name that sorts after the usual ones. */
static char *member_path(const RfsEntryList *list, const RfsEntry *entry)
{
    if (entry->flags & RFS_ENTRY_LOST)
        return g_strdup_printf("%s/~lost-at-byte-%" PRIu64, list->path, entry->offset);

    GString *path = g_string_new(list->path);
    size_t root_size = path->len;
    follow(path, root_size, entry->name, entry->flags & RFS_ENTRY_BACKSLASHES ? "/\\" : "/");
    return g_string_free(path, path->len == root_size);
}

/* The path that the link at `path` leads to, or NULL if that is outside the archive. */
static char *link_target(const RfsEntryList *list, const char *path, const RfsEntry *link)
{
    if (link->flags & RFS_ENTRY_HARD_LINK)
        return member_path(list, &(RfsEntry){link->link});

    GString *target = g_string_new_len(path, strrchr(path, '/') - path);
    bool is_outside = *link->link == '/' || follow(target, strlen(list->path), link->link, "/");
    return g_string_free(target, is_outside);
}

static void insert_as_lost(RfsArchive *archive, RfsEntry *entry)
{
    entry->flags = RFS_ENTRY_LOST;
    g_hash_table_insert(archive->folder.files, member_path(&archive->list, entry), entry);
}

/* The later of two members with one name wins, as it would on extraction. But in a zip, one flipped
 * bit can give a member the name of another, which must not hide either of them. */
static bool insert(RfsArchive *archive, const char *path, RfsEntry *entry, GError **error)
{
    RfsEntry *earlier = g_hash_table_lookup(archive->folder.files, path);
    uint64_t start, earlier_start;

    if (earlier && earlier != entry) {
        if (!locate(archive, entry, &start, error) ||
            !locate(archive, earlier, &earlier_start, error))
            return false;
        if (!start) {
            insert_as_lost(archive, entry);
            return true;
        }
        if (!earlier_start)
            insert_as_lost(archive, earlier);
        else if (!archive->repeated)
            archive->repeated = g_strdup(path);
    }
    g_hash_table_insert(archive->folder.files, g_strdup(path), entry);
    return true;
}

/* What a link leads to so far, or else the entry itself. */
static RfsEntry *through_link(const RfsArchive *archive, const char *path, RfsEntry *entry,
                              unsigned kind)
{
    g_autofree char *place = g_strdup(path);
    RfsEntry *target = entry;

    for (int hops = 0; target && target->flags & kind && hops < MAX_LINK_HOPS; hops++) {
        g_autofree char *link_path = place;
        place = link_target(&archive->list, link_path, target);
        target = place ? g_hash_table_lookup(archive->folder.files, place) : NULL;
    }
    return target ? target : entry;
}

static bool gather_files(RfsArchive *archive, GError **error)
{
    GHashTableIter files;

    for (unsigned i = 0; i < archive->list.entries->len; i++) {
        RfsEntry *entry = &g_array_index(archive->list.entries, RfsEntry, i);
        g_autofree char *path = member_path(&archive->list, entry);

        if (entry->flags & RFS_ENTRY_TAIL) {
            archive->is_growing = rfs_source_await_growth(archive->file.source);
            archive->has_lost_tail = true;
        }
        if (path && !archive->is_growing &&
            !insert(archive, path, through_link(archive, path, entry, RFS_ENTRY_HARD_LINK), error))
            return false;
    }
    g_hash_table_iter_init(&files, archive->folder.files);
    for (void *path, *entry; g_hash_table_iter_next(&files, &path, &entry);)
        g_ptr_array_add(archive->paths, path);
    g_ptr_array_sort(archive->paths, rfs_compare_texts);
    return true;
}

static const char *obstacle_of(const RfsEntry *entry)
{
    static const char *const methods[] = {
        [9] = "a zip member that is compressed with Deflate64 (extract the archive)",
        [12] = "a zip member that is compressed with bzip2 (extract the archive)",
        [14] = "a zip member that is compressed with LZMA (extract the archive)",
        [93] = "a zip member that is compressed with zstd (extract the archive)",
        [95] = "a zip member that is compressed with xz (extract the archive)",
    };

    if (entry->flags & (RFS_ENTRY_HARD_LINK | RFS_ENTRY_SYMBOLIC_LINK))
        return RFS_DANGLING_LINK;
    if (entry->flags & RFS_ENTRY_ENCRYPTED)
        return "an encrypted member (extract the archive)";
    if (entry->flags & RFS_ENTRY_SPARSE)
        return "a sparse member (extract the archive)";
    if (entry->flags & RFS_ENTRY_CONTINUED)
        return "the rest of a member of an earlier volume (extract the volumes)";
    if (entry->method == RFS_METHOD_STORED || entry->method == RFS_METHOD_DEFLATE)
        return NULL;
    return entry->method < G_N_ELEMENTS(methods) && methods[entry->method]
               ? methods[entry->method]
               : "a zip member that is neither stored nor deflated (extract the archive)";
}

bool rfs_archive_open_member(RfsArchive *archive, const char *path, RfsSource **source,
                             const char **obstacle, GError **error)
{
    const RfsEntry *entry = through_link(
        archive, path, g_hash_table_lookup(archive->folder.files, path), RFS_ENTRY_SYMBOLIC_LINK);
    RfsSource *outer = archive->file.source;
    RfsArchiveMember member = {outer, archive->file.compression ? &archive->inflated : outer,
                               &archive->stream.index.name};

    if (!locate(archive, entry, &member.start, error))
        return false;
    member.is_lost = !member.start;
    if (!member.is_lost) {
        member.is_cut = entry->flags & RFS_ENTRY_CUT;
        member.is_suspect = entry->flags & RFS_ENTRY_SUSPECT;
        member.is_deflated = entry->method == RFS_METHOD_DEFLATE;
        member.has_crc = archive->file.format == RFS_FORMAT_ZIP && !member.is_cut;
        member.crc = entry->crc;
    }
    *obstacle = member.is_lost ? NULL : obstacle_of(entry);
    *source =
        *obstacle ? NULL : rfs_source_new_member(&member, path, member.is_lost ? 0 : entry->size);
    return true;
}

/* Each stops once it is past the limit for a side file. */
static bool read_stored(RfsSource *source, GString *content, GError **error)
{
    size_t size = MIN(source->size, RFS_MAX_SIDE_FILE + 1);
    return rfs_source_read(source, 0, rfs_extend(content, size), size, error);
}

static bool read_deflated(RfsSource *source, GString *content, GError **error)
{
    g_autoptr(RfsUnpacker) unpacker = rfs_unpacker_new(source, RFS_COMPRESSION_DEFLATE);

    for (RfsBytes span; !unpacker->stop && content->len <= RFS_MAX_SIDE_FILE;
         rfs_put(content, span))
        if (!unpacker->codec->next_span(unpacker, RFS_SPAN_SIZE, &span, NULL, error))
            return false;
    return true;
}

static GString *read_small_member(RfsInnerFolder *folder, const char *path, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    g_autoptr(RfsSource) source = NULL;
    const char *obstacle;

    if (!rfs_archive_open_member((RfsArchive *)folder, path, &source, &obstacle, error))
        return NULL;
    if (obstacle)
        return rfs_fail_null(error, RFS_ERROR_SOURCE, "%s is %s", path, obstacle);

    const RfsArchiveMember *member = source->member;
    if (!(member->is_deflated ? read_deflated : read_stored)(source, content, error))
        return NULL;
    if (content->len > RFS_MAX_SIDE_FILE)
        return rfs_fail_null(error, RFS_ERROR_LIMIT, "%s is past the limit of 16 MiB", path);
    if (member->is_lost || member->is_cut || member->is_suspect ||
        (member->has_crc && crc32_z(0, (const uint8_t *)content->str, content->len) != member->crc))
        return rfs_fail_null(error, RFS_ERROR_DAMAGE, "%s is damaged", path);
    return g_steal_pointer(&content);
}

static void free_folder(RfsInnerFolder *folder)
{
    rfs_archive_free((RfsArchive *)folder);
}

RfsArchive *rfs_archive_open(RfsArchiveFile file, RfsIndexFolder *index_folder, GError **error)
{
    g_autoptr(RfsArchive) archive = g_new(RfsArchive, 1);

    *archive = (RfsArchive){
        {file.source->path, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
         read_small_member, free_folder},
        file,
        rfs_entry_list(file.source->path),
        g_ptr_array_new(),
    };
    if (!rfs_load_entries(&archive->file, index_folder, &archive->stream.index, &archive->list,
                          error) ||
        !gather_files(archive, error))
        return NULL;
    if (file.compression)
        prepare_to_inflate(archive);
    return g_steal_pointer(&archive);
}

RfsArchive *rfs_archive_open_front(RfsArchiveFile file, RfsIndexFolder *index_folder,
                                   GError **error)
{
    RfsSource *whole = file.source;

    file.source = rfs_source_new_member(&(RfsArchiveMember){whole, whole}, whole->path,
                                        MIN(whole->size, FRONT_SIZE));
    return rfs_archive_open(file, index_folder, error);
}

void rfs_archive_free(RfsArchive *archive)
{
    g_ptr_array_unref(archive->paths);
    g_hash_table_unref(archive->folder.files);
    rfs_entry_list_clear(&archive->list);
    rfs_source_free(archive->file.source);
    g_free(archive->repeated);
    g_free(archive);
}

RfsArchive *rfs_archive_publish(RfsArchive *archive, RfsNotes *notes)
{
    const char *path = archive->list.path;

    if (archive->is_growing)
        rfs_note_gap(notes, false, "%s is still being written, and lacks its last members", path);
    else if (archive->list.flags & RFS_LIST_NO_DIRECTORY)
        rfs_warn(notes,
                 "%s has no intact zip directory, so its members were found by their own "
                 "headers",
                 path);
    else if (archive->list.flags & RFS_LIST_UNTERMINATED && !archive->has_lost_tail)
        rfs_note_gap(notes, false,
                     "%s lacks the zeros that end a tar archive, so members may be missing", path);
    if (archive->repeated)
        rfs_warn(notes, "%s is in its archive twice; the later one is read", archive->repeated);
    return (RfsArchive *)rfs_add_inner_folder(archive->file.source->pool, &archive->folder);
}

const GPtrArray *rfs_archive_paths(const RfsArchive *archive)
{
    return archive->paths;
}

uint64_t rfs_archive_offset_of(const RfsArchive *archive, const char *path)
{
    return ((const RfsEntry *)g_hash_table_lookup(archive->folder.files, path))->offset;
}

bool rfs_archive_is_compressed(const RfsArchive *archive)
{
    return archive->file.compression;
}
