#include "discovery/known_files.h"

#include "discovery/probe.h"
#include "saved/manifest.h"

static RfsDigest key_of(const char *path)
{
    g_autofree char *recipe = g_strconcat("file ", path, NULL);
    return rfs_digest(rfs_bytes_of_text(recipe));
}

/* The size of the folder that has the first `size` bytes of `path`, with its slash. */
static size_t folder_size(const char *path, size_t size)
{
    const char *slash = memrchr(path, '/', size);
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* It is the source's own folder, if that holds them all. */
static size_t common_root(const RfsCandidate *all, size_t count)
{
    size_t size = (size_t)(strchrnul(all->path + all->from.split_from + 1, '/') - all->path);

    size = folder_size(all->path, size + (all->path[size] == '/'));
    for (size_t i = 1; i < count; i++)
        while (strncmp(all[i].path, all->path, size) != 0)
            size = folder_size(all->path, size - 1);
    return size;
}

/* The source may be a part of what was published, so the folders above it are tried too. */
size_t rfs_find_known_root(RfsIndexFolder *index_folder, const GArray *candidates)
{
    const RfsCandidate *all = (const RfsCandidate *)candidates->data;

    if (!candidates->len || rfs_manifest_use(index_folder) == RFS_MANIFEST_OWN)
        return 0;

    size_t common = common_root(all, candidates->len);
    for (size_t size = common; size; size = folder_size(all->path, size - 1))
        for (unsigned i = 0; i < candidates->len; i++)
            if (rfs_manifest_find(index_folder, key_of(all[i].path + size)).data)
                return size;
    return common;
}

static bool has_lasting_stamp(const RfsSource *source)
{
    return source->object ? rfs_has_version(source) : source->inode != 0;
}

/* What changes whenever the file does. Copies in other buckets mostly keep their ETag. Who may read
 * the file counts too, since its saved files may then have to become more private. */
static RfsDigest stamp_of(const RfsSource *source, RfsManifestUse use)
{
    const char *etag = source->object ? source->object->etag : NULL;
    g_autoptr(GString) recipe = g_string_new(etag);

    if (!etag || use == RFS_MANIFEST_OWN) {
        rfs_put64(recipe, (uint64_t)source->mtime);
        rfs_put64(recipe, (uint64_t)source->ctime);
        rfs_put64(recipe, source->inode);
        rfs_put32(recipe, source->access.readers);
    }
    return rfs_digest(rfs_bytes_of_string(recipe));
}

bool rfs_recall_file(RfsIndexFolder *index_folder, size_t root_size, RfsFinding *finding)
{
    RfsManifestUse use = rfs_manifest_use(index_folder);
    RfsSource *source = finding->file.source;
    RfsParser note = {rfs_manifest_find(index_folder, key_of(source->path + root_size))};
    RfsFinding known = *finding;

    bool has_size = rfs_take_varint(&note) == source->size && !note.failed;
    RfsDigest stamp = rfs_take_digest(&note), own_stamp = stamp_of(source, use);
    bool has_stamp = rfs_digest_equal(&stamp, &own_stamp);
    uint32_t ends_crc = (uint32_t)rfs_take_up_to(&note, UINT32_MAX);
    known.file.sample = rfs_take_digest(&note);
    rfs_take_finding(&note, &known.file, &known.identity);

    if (use == RFS_MANIFEST_PUBLISHING || (use == RFS_MANIFEST_PUBLISHED && has_size))
        source->portable_path = source->path + root_size;
    if (use != RFS_MANIFEST_PUBLISHED && !note.failed && !has_stamp)
        finding->file.knowledge = RFS_REPLACED;

    /* An archive is opened in any case, and its members take their identity from it. */
    bool is_same = has_stamp && has_lasting_stamp(source);
    if (note.failed || !has_size || rfs_finding_is_archive(&known) ||
        (!is_same && use != RFS_MANIFEST_PUBLISHED))
        return false;
    *finding = known;
    finding->file.lead = known.identity.lead;
    finding->file.knowledge = is_same ? RFS_RECALLED : RFS_LOOKALIKE;
    source->ends_crc = ends_crc;
    return true;
}

void rfs_note_file(RfsIndexFolder *index_folder, size_t root_size, const RfsFinding *finding)
{
    const RfsSource *source = finding->file.source;
    RfsDigest key = key_of(source->path + root_size);
    RfsDigest stamp = stamp_of(source, rfs_manifest_use(index_folder));
    g_autoptr(GString) note = g_string_new(NULL);

    rfs_put_varint(note, source->size);
    rfs_put_digest(note, &stamp);
    rfs_put_varint(note, source->ends_crc);
    rfs_put_digest(note, &finding->file.sample);
    rfs_put_finding(note, &finding->file, &finding->identity);
    if (rfs_bytes_equal(rfs_manifest_find(index_folder, key), rfs_bytes_of_string(note)))
        return;
    rfs_manifest_note(index_folder, key, rfs_bytes_of_string(note));
    rfs_manifest_outdate(index_folder);
}
