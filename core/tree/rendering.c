#include "tree/rendering.h"

#include "base/files.h"

#include <unistd.h>

/* A rendering that has spilled holds a descriptor and room on disk. Its block is padded so that the
 * cache keeps no more than this many. */
#define MAX_SPILLED 64

static bool render_item(const RfsItem *item, uint64_t size, RfsSegments *segments, GError **error)
{
    segments->payload_offset = item->record.payload_offset;
    if (!item->file->encoding->render(item, segments, error) ||
        (item->example && !rfs_pager_check(item->example->pager, error)))
        return false;
    return rfs_segments_size(segments) == size ||
           rfs_record_fail(&item->record, "its size is not the one that was saved", error);
}

static bool finish(const RfsSegments *segments, RfsRendering *rendering, GError **error)
{
    const RfsSpool *spool = &segments->spool;

    *rendering = (RfsRendering){(const RfsSplice *)segments->splices->str,
                                segments->splices->len / sizeof(RfsSplice), spool->fd,
                                spool->drained, rfs_bytes_of_string(segments->text)};
    return !spool->failure ||
           rfs_fail(error, RFS_ERROR_IO, "cannot write the text of a large record in %s: %s",
                    spool->folder, g_strerror(spool->failure));
}

bool rfs_render(const RfsItem *item, uint64_t size, RfsSegments *segments, RfsRendering *rendering,
                GError **error)
{
    return render_item(item, size, segments, error) && finish(segments, rendering, error);
}

typedef struct {
    const RfsCollection *collection;
    RfsRenderer render;
    void *data;
} Request;

/* The block is an RfsRendering, then its splices and its text. */
static RfsBlock *keep(const RfsContext *context, RfsRendering rendering, GError **error)
{
    size_t splices_size = rendering.splice_count * sizeof(RfsSplice);
    size_t size = sizeof rendering + splices_size + rendering.text.size;
    RfsBlock *block = rfs_block_new(
        context->cache, MAX(size, rendering.spilled ? context->options.memory / MAX_SPILLED : 0),
        error);

    if (!block)
        return NULL;
    uint8_t *splices = block->data + sizeof rendering;
    rendering.splices = memcpy(splices, rendering.splices, splices_size);
    rendering.text.data = memcpy(splices + splices_size, rendering.text.data, rendering.text.size);
    *(RfsRendering *)block->data = rendering;
    return block;
}

static RfsBlock *load_rendering(void *data, GError **error)
{
    const Request *request = data;
    const RfsCollection *collection = request->collection;
    g_auto(RfsSegments) segments = rfs_segments(RFS_SPOOL_SPILLS);
    RfsRendering rendering;
    RfsBlock *block = NULL;

    segments.spool.folder = rfs_index_folder_path(collection->index_folder);
    if (request->render(request->data, &segments, error) && finish(&segments, &rendering, error))
        block = keep(collection->context, rendering, error);
    if (!block && segments.spool.drained)
        close(segments.spool.fd);
    return block;
}

static void clear_rendering(RfsBlock *block)
{
    const RfsRendering *rendering = (const RfsRendering *)block->data;

    if (rendering->spilled)
        close(rendering->fd);
}

RfsBlock *rfs_keep_rendering(const RfsFile *file, uint64_t detail, RfsRenderer render, void *data,
                             RfsRendering *rendering, GError **error)
{
    static const RfsBlockKind renderings = {load_rendering, .clear = clear_rendering};
    RfsBlock *block =
        rfs_cache_get(rfs_view_cache(file->view), rfs_file_key(file, &renderings, detail),
                      &(Request){file->view->collection, render, data}, error);

    if (block)
        *rendering = *(const RfsRendering *)block->data;
    return block;
}

typedef struct {
    RfsItem item;
    uint64_t size;
} SizedItem;

static bool load_and_render(void *data, RfsSegments *out, GError **error)
{
    SizedItem *sized = data;
    g_auto(RfsParsedRecord) parsed = {0};

    sized->item.example = &parsed.example;
    return rfs_record_load(&sized->item.record, &parsed, error) &&
           render_item(&sized->item, sized->size, out, error);
}

RfsBlock *rfs_render_kept(const RfsItem *item, uint64_t size, RfsRendering *rendering,
                          GError **error)
{
    return rfs_keep_rendering(item->file, item->position, load_and_render,
                              &(SizedItem){*item, size}, rendering, error);
}

size_t rfs_rendering_splice_at(const RfsRendering *rendering, uint64_t offset)
{
    size_t low = 0, high = rendering->splice_count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (rendering->splices[middle].at + rendering->splices[middle].size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool rfs_rendering_copy_text(const RfsRendering *rendering, uint64_t offset, size_t size,
                             uint8_t *target, GError **error)
{
    size_t from_file = offset < rendering->spilled ? MIN(size, rendering->spilled - offset) : 0;

    if (from_file && !rfs_read_at(rendering->fd, offset, target, from_file))
        return rfs_fail_system(error, RFS_ERROR_IO, "cannot read back the text of a large record");
    if (from_file < size)
        memcpy(target + from_file, rendering->text.data + (offset + from_file - rendering->spilled),
               size - from_file);
    return true;
}
