#include "fuzz/target.h"

#include "archive/archive.h"
#include "base/cancel.h"
#include "column/feature_indexer.h"
#include "discovery/probe.h"
#include "storage/neighbours.h"

#include <sys/mman.h>
#include <unistd.h>

GString *follow_recipe(RfsBytes recipe,
                       void (*wrap)(GString *out, RfsBytes piece, unsigned variant))
{
    GString *out = g_string_new(NULL);

    for (RfsParser parser = {.rest = recipe}; parser.rest.size;) {
        uint64_t step = rfs_take_varint(&parser), size = rfs_take_varint(&parser);
        if (step % 4 == 3 && out->len)
            ((uint8_t *)out->str)[size % out->len] ^= 1U << step / 4 % 8;
        else if (step % 4 == 0)
            rfs_put(out, rfs_take(&parser, MIN(size, parser.rest.size)));
        else
            wrap(out, rfs_take(&parser, MIN(size, parser.rest.size)), (unsigned)(step / 2));
    }
    return out;
}

void nest_in_fields(GString *out, RfsBytes piece, unsigned variant)
{
    g_autoptr(GString) inner = g_string_new(NULL);

    if (variant < 3) {
        put_field(out, variant + 1, piece);
        return;
    }
    nest_in_fields(inner, piece, variant / 3 - 1);
    put_field(out, variant % 3 + 1, rfs_bytes_of_string(inner));
}

static void check_records(RfsShard *shard)
{
    g_auto(RfsCursor) cursor = {0};
    g_auto(RfsParsedRecord) parsed = {0};
    uint64_t end = 0;
    bool end_is_known = true;

    for (uint64_t number = 0; number < shard->count; number++) {
        RfsRecord record;

        g_assert_true(rfs_shard_locate(shard, number, &cursor, &record, NULL));
        g_assert_true(!end_is_known || record.offset == end);
        g_autofree uint8_t *frame = g_malloc(record.frame_size);
        RfsSlice slice = rfs_whole_frame(&record, 0, frame);
        bool is_read = rfs_read_slices(&slice, 1, NULL) && rfs_record_load(&record, &parsed, NULL);
        g_assert_true(record.damage ? !is_read && record.size > 0 : is_read);
        end = record.offset + record.frame_size;
        end_is_known = !record.damage;
    }
    g_assert_true(!end_is_known || end == shard->size);
}

/* A file in memory, and all that it takes to read it. */
typedef struct {
    int fd;
    RfsContext *context;
    RfsSourcePool *pool;
    RfsIndexFolder *index_folder;
    RfsSource *source;
} Input;

static Input open_input(RfsBytes content)
{
    RfsOptions options = scratch_options();
    Input input = {memfd_create("input", 0)};
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", input.fd);
    struct stat status;

    options.index_dir = "/dev/null/unwritable"; /* which keeps the index in memory */
    g_assert_true(write(input.fd, content.data, content.size) == (ssize_t)content.size &&
                  !fstat(input.fd, &status));
    input.context = rfs_context_new(&options);
    input.pool = rfs_source_pool_new(input.context);
    input.index_folder = rfs_index_folder_new(input.pool);
    input.source = rfs_source_new(input.pool, path, &status);
    return input;
}

static void close_input(Input *input)
{
    g_clear_pointer(&input->source, rfs_source_free);
    rfs_index_folder_free(input->index_folder);
    rfs_source_pool_free(input->pool);
    rfs_context_free(input->context);
    close(input->fd);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, close_input)

/* Only Riegeli has kinds of chunk that are refused by name. */
static void check_file(const RfsShardFile *file, RfsIndexFolder *index_folder)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RfsShard) shard =
        rfs_shard_new(file, 0, index_folder, &rfs_example_decoder, &rfs_feature_indexer);

    if (rfs_shard_scan(shard, file, NULL, &error))
        check_records(shard);
    else if (file->compression != RFS_COMPRESSION_RIEGELI || error->code != RFS_ERROR_SOURCE)
        g_assert_error(error, RFS_ERROR, RFS_ERROR_LIMIT);
}

void check_shard(RfsBytes content, RfsCompression compression, bool lines)
{
    g_auto(Input) input = open_input(content);
    RfsShardFile file = {input.source, rfs_container_named(lines ? "lines" : NULL, NULL),
                         compression};

    check_file(&file, input.index_folder);
}

static void check_member(const Input *input, RfsArchive *archive, const char *path)
{
    g_autoptr(RfsSource) source = NULL;
    g_autoptr(GError) error = NULL;
    const char *obstacle;
    RfsIdentity identity;

    g_assert_true(!strstr(path, "/../") && !strstr(path, "//") && rfs_is_file(input->pool, path));
    g_assert_true(rfs_archive_open_member(archive, path, &source, &obstacle, NULL));
    g_assert_true(!source != !obstacle);
    g_free(rfs_read_side_file(input->pool, path, NULL));

    RfsShardFile file = {source, rfs_container_named(NULL, NULL)};
    if (source && rfs_probe(&file, input->index_folder, &identity, &error))
        check_file(&file, input->index_folder);
    g_assert_true(!error || error->code == RFS_ERROR_LIMIT);
}

void check_archive(RfsBytes content, RfsFormat format, RfsCompression compression)
{
    g_auto(Input) input = open_input(content);
    g_autoptr(GError) error = NULL;
    RfsNotes notes;

    /* Nobody waits for an old file to change or to grow. */
    RfsStorage settled = *input.source->storage;
    settled.check_untouched = NULL;
    input.source->storage = &settled;
    input.source->ctime = 0;

    RfsArchive *archive =
        rfs_archive_open((RfsArchiveFile){g_steal_pointer(&input.source), format, compression},
                         input.index_folder, &error);
    if (!archive) {
        bool may_be_split = format == RFS_FORMAT_ZIP && rfs_bytes_start_with(content, "PK\7\10");

        g_assert_true(error->code == RFS_ERROR_LIMIT ||
                      (may_be_split && error->code == RFS_ERROR_SOURCE));
        return;
    }
    rfs_notes_init(&notes);
    archive = rfs_archive_publish(archive, &notes);
    for (unsigned i = 0; i < rfs_archive_paths(archive)->len; i++)
        check_member(&input, archive, rfs_archive_paths(archive)->pdata[i]);
    rfs_notes_clear(&notes);
}

const char *example_folder(void)
{
    g_autoptr(GPtrArray) payloads = new_payloads();
    g_autoptr(GString) packed = g_string_new(NULL);

    while (payloads->len < 1100)
        put_example(add_payload(payloads), payloads->len);
    g_autoptr(GString) frames = frames_of(payloads);
    put_deflated(packed, rfs_bytes_of_string(frames), RFS_COMPRESSION_GZIP, 1);
    scratch_file("a-train.tfrecord.gz", rfs_bytes_of_string(packed));

    g_ptr_array_set_size(payloads, 30);
    g_autoptr(GString) damaged = frames_of(payloads);
    damaged->str[1000] ^= 1;
    scratch_file("b-test.tfrecord", rfs_bytes_of_string(damaged));
    return scratch_folder();
}

static bool is_taking_long(void *checks)
{
    return ++*(_Atomic unsigned *)checks > 200;
}

static bool check_entry(void *data, uint64_t number, const char *name, bool is_folder)
{
    g_assert_true(*name && *name != '.' && !strchr(name, '/') && strlen(name) <= NAME_MAX);
    return ++*(unsigned *)data < 20;
}

void explore(RfsTree *tree, const char *path)
{
    _Atomic unsigned checks = 0;
    unsigned listed = 0;
    RfsCancel cancel = {is_taking_long, (void *)&checks};
    g_auto(RfsNode) node = {0};
    g_autoptr(GError) error = NULL;
    uint8_t buffer[3000];
    uint64_t size;

    rfs_cancel_set(&cancel);
    bool ok = rfs_tree_resolve(tree, path, &node, &error);
    if (ok && !node.is_file)
        ok = rfs_folder_list(node.folder, &(RfsListing){0, check_entry, &listed}, &error);
    else if (ok && (ok = rfs_file_size(&node.file, &size, &error))) {
        size_t first = sizeof buffer, last = sizeof buffer;
        ok = rfs_file_read(&node.file, 0, 0, buffer, &first, &error) &&
             rfs_file_read(&node.file, 0, size - MIN(size, 100), buffer, &last, &error);
        g_assert_true(!ok || (first == MIN(size, sizeof buffer) && last == MIN(size, 100)));
    }
    g_assert_true(ok == !error);
    rfs_cancel_set(NULL);
}
