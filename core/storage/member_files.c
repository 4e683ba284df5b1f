/* Members of archives as sources. Each is a range of another source, and shares its descriptors,
 * its times and its costs. */
#include "storage/source.h"

typedef struct {
    RfsSource source;
    RfsStorage storage;
    RfsArchiveMember member;
} MemberFile;

static void shift(RfsExtent *extents, size_t count, uint64_t distance)
{
    for (size_t i = 0; i < count; i++)
        extents[i].offset += distance;
}

static bool read_extents(RfsSource *source, RfsExtent *extents, size_t count, GError **error)
{
    const RfsArchiveMember *member = source->member;

    shift(extents, count, member->start);
    bool ok = member->whole->storage->read(member->whole, extents, count, error);
    shift(extents, count, -member->start);
    return ok;
}

static bool advise(RfsSource *source, uint64_t offset, uint64_t size)
{
    return rfs_source_advise(source->member->whole, source->member->start + offset, size);
}

/* When an archive grows, only the member that it ended in can be growing. */
static bool check_untouched(RfsSource *source, GError **error)
{
    const RfsArchiveMember *member = source->member;

    if (!rfs_source_check_untouched(member->archive, error))
        return false;
    source->has_grown = member->is_cut && member->archive->has_grown;
    return true;
}

RfsSource *rfs_source_new_member(const RfsArchiveMember *member, const char *path, uint64_t size)
{
    const RfsSource *archive = member->archive;
    MemberFile *file = g_new(MemberFile, 1);

    file->member = *member;
    file->storage = *member->whole->storage;
    file->storage.read = read_extents;
    file->storage.advise = file->storage.advise ? advise : NULL;
    file->storage.check_untouched = archive->storage->check_untouched ? check_untouched : NULL;
    file->source = (RfsSource){
        .context = archive->context,
        .pool = archive->pool,
        .storage = &file->storage,
        .object = archive->object,
        .path = g_strdup(path),
        .size = size,
        .mtime = archive->mtime,
        .ctime = archive->ctime,
        .inode = archive->inode,
        .access = archive->access,
        .member = &file->member,
    };
    if (archive->portable_path)
        file->source.portable_path = file->source.path + (archive->portable_path - archive->path);
    return &file->source;
}
