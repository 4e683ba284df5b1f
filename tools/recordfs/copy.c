#include "copy.h"

#include "base/cancel.h"

#include <unistd.h>

#define BUFFER_SIZE (512 * RFS_KIB)
#define ONLY_CLIENT 1

RfsTree *open_first_operand(const Arguments *arguments, GError **error)
{
    return rfs_tree_open(&arguments->options, (char *[]){arguments->operands[0], NULL}, error);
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

bool copy_file(const RfsFile *file, int fd, const char *name, RfsProgress *progress, GError **error)
{
    g_autoptr(RfsBlock) buffer = rfs_block_new(rfs_view_cache(file->view), BUFFER_SIZE, error);

    if (!buffer)
        return false;
    for (size_t offset = 0, size = BUFFER_SIZE; size == BUFFER_SIZE; offset += size) {
        if (!rfs_keep_going(error) ||
            !rfs_file_read(file, ONLY_CLIENT, offset, buffer->data, &size, error) ||
            !write_all(fd, name, rfs_bytes(buffer->data, size), error))
            return false;
        rfs_progress_advance(progress, size);
    }
    return true;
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
