#include "saved/manifest.h"

#include "base/crc.h"
#include "base/files.h"
#include "remote/url.h"
#include "saved/pages.h"

typedef struct {
    RfsDigest key;
    uint32_t size;
    bool is_used;
    uint8_t bytes[];
} Note;

struct RfsManifest {
    RfsManifestUse use;
    RfsDigest name;
    char *path;

    GMutex lock;       /* guards the rest */
    GHashTable *notes; /* a set */
    bool has_changed, is_outdated;
};

static guint hash_key(const void *key)
{
    return rfs_load32(key);
}

static gboolean equal_keys(const void *a, const void *b)
{
    return rfs_digest_equal(a, b);
}

static Note *add(RfsManifest *manifest, RfsDigest key, RfsBytes bytes)
{
    Note *note = g_malloc(sizeof *note + bytes.size);

    *note = (Note){key, (uint32_t)bytes.size};
    if (bytes.size)
        memcpy(note->bytes, bytes.data, bytes.size);
    g_hash_table_add(manifest->notes, note);
    return note;
}

static void free_manifest(RfsManifest *manifest)
{
    g_hash_table_unref(manifest->notes);
    g_mutex_clear(&manifest->lock);
    g_free(manifest->path);
    g_free(manifest);
}

/* A saved file of one page: the header, the page and its entry. Returns NULL or what is wrong. */
static const char *parse(RfsManifest *manifest, RfsBytes file)
{
    RfsSavedHeader header;
    RfsPageEntry entry;

    if (file.size < sizeof header + sizeof entry)
        return "is cut short";
    memcpy(&header, file.data, sizeof header);
    memcpy(&entry, file.data + file.size - sizeof entry, sizeof entry);

    RfsParser page = {
        rfs_bytes(file.data + sizeof header, file.size - sizeof header - sizeof entry)};
    if (memcmp(header.magic, RFS_SAVED_MAGIC, sizeof header.magic) != 0 ||
        entry.size != page.rest.size || entry.crc != rfs_crc(0, page.rest))
        return "is damaged";
    if (header.version != RFS_INDEX_VERSION)
        return "is of another release of recordfs";
    if (!rfs_digest_equal(&header.name, &manifest->name))
        return "was made with another --format, --proto or --message";
    while (page.rest.size) {
        RfsDigest key = rfs_take_digest(&page);
        add(manifest, key, rfs_take_sized(&page));
    }
    if (page.failed)
        g_hash_table_remove_all(manifest->notes);
    return page.failed ? "is malformed" : NULL;
}

static RfsSource *find_file(const RfsIndexFolder *index_folder, const char *folder,
                            const char *name)
{
    g_autofree char *path = folder ? g_strconcat(folder, "/", name, NULL) : NULL;
    struct stat status;

    if (path && rfs_is_url(path)) {
        RfsObject *object =
            rfs_catalogue_known(rfs_source_pool_catalogue(index_folder->pool), path);
        return object ? rfs_source_new_remote(index_folder->pool, object) : NULL;
    }
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? rfs_source_new(index_folder->pool, path, &status)
               : NULL;
}

static bool read_file(RfsManifest *manifest, RfsSource *file, GError **error)
{
    g_autoptr(RfsBlock) content = rfs_block_new(file->context->cache, file->size, error);

    if (!content || !rfs_source_read(file, 0, content->data, content->size, error))
        return false;

    const char *problem = parse(manifest, rfs_block_bytes(content));
    return !problem || rfs_fail(error, RFS_ERROR_INDEX, "%s %s; make it again with %s", file->path,
                                problem, "recordfs index --publish");
}

bool rfs_manifest_load(RfsIndexFolder *index_folder, RfsBytes decoding, RfsBytes sources,
                       GError **error)
{
    const RfsOptions *options = &index_folder->context->options;
    RfsManifest *manifest = index_folder->manifest = g_new0(RfsManifest, 1);
    g_autoptr(RfsSource) file =
        options->rebuild ? NULL
                         : find_file(index_folder, index_folder->shared, RFS_PUBLISHED_MANIFEST);
    g_autoptr(GString) recipe = g_string_new("manifest");

    g_mutex_init(&manifest->lock);
    manifest->notes = g_hash_table_new_full(hash_key, equal_keys, g_free, NULL);
    manifest->use = options->publish ? RFS_MANIFEST_PUBLISHING
                    : file           ? RFS_MANIFEST_PUBLISHED
                                     : RFS_MANIFEST_OWN;
    rfs_put_sized(recipe, decoding);
    if (manifest->use == RFS_MANIFEST_OWN)
        rfs_put(recipe, sources);
    manifest->name = rfs_digest(rfs_bytes_of_string(recipe));
    if (file)
        return read_file(manifest, file, error);

    g_autofree char *name =
        options->publish ? g_strdup(RFS_PUBLISHED_MANIFEST) : rfs_saved_file_name(&manifest->name);
    manifest->path = g_build_filename(index_folder->path, name, NULL);
    file = find_file(index_folder, index_folder->path, name);
    if (!file)
        manifest->has_changed = (file = find_file(index_folder, index_folder->shared, name));
    if (file && !options->rebuild)
        read_file(manifest, file, NULL);
    return true;
}

static int compare_notes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(RfsDigest));
}

static void put_file(GString *out, const RfsManifest *manifest)
{
    g_autoptr(GList) notes = g_list_sort(g_hash_table_get_keys(manifest->notes), compare_notes);
    RfsSavedHeader header = {.version = RFS_INDEX_VERSION, .page_count = 1, .name = manifest->name};

    rfs_extend(out, sizeof header);
    for (const GList *link = notes; link; link = link->next) {
        const Note *note = link->data;

        if (manifest->is_outdated && !note->is_used)
            continue;
        rfs_put_digest(out, &note->key);
        rfs_put_sized(out, rfs_bytes(note->bytes, note->size));
    }

    RfsBytes page = rfs_bytes(out->str + sizeof header, out->len - sizeof header);
    RfsPageEntry entry = {.size = page.size, .crc = rfs_crc(0, page), .offset = sizeof header};
    memcpy(header.magic, RFS_SAVED_MAGIC, sizeof header.magic);
    header.directory_offset = out->len;
    header.directory_crc = rfs_crc(0, rfs_bytes(&entry, sizeof entry));
    memcpy(out->str, &header, sizeof header);
    rfs_put(out, rfs_bytes(&entry, sizeof entry));
}

static bool write_file(const RfsIndexFolder *index_folder, const RfsSource *source, GError **error)
{
    const RfsManifest *manifest = index_folder->manifest;
    g_autoptr(GString) content = g_string_new(NULL);
    g_auto(RfsTemporary) file = {0};

    if (index_folder->is_unwritable)
        return rfs_fail(error, RFS_ERROR_IO, "cannot write to %s", index_folder->path);
    put_file(content, manifest);
    if (rfs_temporary_create(&file, index_folder->path) &&
        rfs_write_at(file.fd, 0, rfs_bytes_of_string(content))) {
        rfs_share_like(file.fd, source);
        if (rfs_temporary_commit(&file, manifest->path))
            return true;
    }
    return rfs_fail_system(error, RFS_ERROR_IO, "cannot write %s", manifest->path);
}

bool rfs_manifest_save(RfsIndexFolder *index_folder, const RfsSource *source, GError **error)
{
    const RfsManifest *manifest = index_folder->manifest;

    if (!manifest || manifest->use == RFS_MANIFEST_PUBLISHED)
        return true;
    if (manifest->use == RFS_MANIFEST_PUBLISHING)
        return write_file(index_folder, source, error);
    if (manifest->has_changed)
        write_file(index_folder, source, NULL);
    rfs_manifest_drop(index_folder);
    return true;
}

void rfs_manifest_drop(RfsIndexFolder *index_folder)
{
    g_clear_pointer(&index_folder->manifest, free_manifest);
}

RfsManifestUse rfs_manifest_use(const RfsIndexFolder *index_folder)
{
    return index_folder->manifest ? index_folder->manifest->use : RFS_MANIFEST_OWN;
}

RfsBytes rfs_manifest_find(RfsIndexFolder *index_folder, RfsDigest key)
{
    RfsManifest *manifest = index_folder->manifest;

    if (!manifest)
        return (RfsBytes){0};

    RFS_LOCK(&manifest->lock);
    Note *note = g_hash_table_lookup(manifest->notes, &key);
    if (!note)
        return (RfsBytes){0};
    note->is_used = true;
    return rfs_bytes(note->bytes, note->size);
}

void rfs_manifest_note(RfsIndexFolder *index_folder, RfsDigest key, RfsBytes note)
{
    RfsManifest *manifest = index_folder->manifest;
    RfsBytes old = rfs_manifest_find(index_folder, key);

    if (!manifest || manifest->use == RFS_MANIFEST_PUBLISHED ||
        (old.data && rfs_bytes_equal(old, note)))
        return;

    RFS_LOCK(&manifest->lock);
    add(manifest, key, note)->is_used = manifest->has_changed = true;
}

void rfs_manifest_outdate(RfsIndexFolder *index_folder)
{
    RfsManifest *manifest = index_folder->manifest;

    if (!manifest)
        return;

    RFS_LOCK(&manifest->lock);
    manifest->is_outdated = true;
}
