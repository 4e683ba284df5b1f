#include "copy.h"

#include "base/cancel.h"
#include "container/frame.h"
#include "describe.h"

#include <unistd.h>
#include <zlib.h>

#define BUFFER_SIZE (512 * RFS_KIB)
#define ONLY_CLIENT 1

RfsTree *open_first_operand(const Arguments *arguments, GError **error)
{
    RfsTree *tree =
        rfs_tree_open(&arguments->options, (char *[]){arguments->operands[0], NULL}, error);

    if (tree)
        say_problems(tree->collection);
    return tree;
}

bool resolve_operand(RfsTree *tree, const char *path, RfsNode *node, GError **error)
{
    if (rfs_tree_resolve(tree, path, node, error))
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_message(
            "%s is taken as a PATH inside the tree; there is only one SOURCE here, so quote a glob",
            path);
    return false;
}

static bool write_all(int fd, const char *name, RfsBytes bytes, GError **error)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t result = TEMP_FAILURE_RETRY(write(fd, bytes.data + done, bytes.size - done));
        if (result < 0)
            return rfs_fail_system(error, RFS_ERROR_IO, "cannot write %s", name);
        done += (size_t)result;
    }
    return true;
}

/* Deflates `bytes`, and ends the stream if `is_last`. */
static bool write_deflated(z_stream *stream, int fd, const char *name, RfsBytes bytes, bool is_last,
                           GError **error)
{
    uint8_t packed[64 * RFS_KIB];

    stream->next_in = bytes.data;
    stream->avail_in = (uInt)bytes.size;
    do {
        stream->next_out = packed;
        stream->avail_out = sizeof packed;
        deflate(stream, is_last ? Z_FINISH : Z_NO_FLUSH);
        if (!write_all(fd, name, rfs_bytes(packed, sizeof packed - stream->avail_out), error))
            return false;
    } while (!stream->avail_out);
    return true;
}

/* A record's length can begin with the same bytes. */
static bool is_gzip(RfsBytes head)
{
    return rfs_bytes_start_with(head, "\x1f\x8b\x08") && !rfs_begins_with_frame(head);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(z_stream, deflateEnd)

static bool copy_portions(const RfsFile *file, int fd, const char *name, z_stream *deflater,
                          RfsProgress *progress, GError **error)
{
    for (size_t offset = 0, size = BUFFER_SIZE; size == BUFFER_SIZE; offset += size) {
        g_auto(RfsOutput) output = {0};

        if (!rfs_keep_going(error) ||
            !rfs_file_output(file, NULL, ONLY_CLIENT, offset, BUFFER_SIZE, &output, error))
            return false;
        size = 0;
        for (int i = 0; i < output.count; i++) {
            RfsBytes bytes = rfs_bytes(output.parts[i].iov_base, output.parts[i].iov_len);
            deflater = offset + size == 0 && is_gzip(bytes) ? NULL : deflater;
            if (deflater ? !write_deflated(deflater, fd, name, bytes, false, error)
                         : !write_all(fd, name, bytes, error))
                return false;
            size += bytes.size;
        }
        rfs_progress_advance(progress, size);
    }
    return !deflater || write_deflated(deflater, fd, name, (RfsBytes){0}, true, error);
}

bool copy_file(const RfsFile *file, int fd, const char *name, bool wants_gzip,
               RfsProgress *progress, GError **error)
{
    g_auto(z_stream) deflater = {0};

    if (wants_gzip && deflateInit2(&deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8,
                                   Z_DEFAULT_STRATEGY) != Z_OK)
        return rfs_fail(error, RFS_ERROR_MEMORY, "no memory to compress %s", name);

    bool is_copied = copy_portions(file, fd, name, wants_gzip ? &deflater : NULL, progress, error);
    rfs_render_ahead_forget(file);
    return is_copied;
}

typedef struct {
    Visitor visit;
    void *data;
    GError *error;
} Visit;

static bool emit(void *data, uint64_t number, const char *name, bool is_folder)
{
    Visit *visit = data;
    return visit->visit(visit->data, name, is_folder, &visit->error);
}

bool for_each_entry(RfsFolder *folder, Visitor visitor, void *data, GError **error)
{
    Visit visit = {visitor, data};

    if (!rfs_folder_list(folder, &(RfsListing){0, emit, &visit}, error))
        return false;
    return !visit.error || rfs_fail_with(error, &visit.error);
}
