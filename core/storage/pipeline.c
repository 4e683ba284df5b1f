#include "storage/pipeline.h"

#include "base/cancel.h"
#include "base/limits.h"
#include "storage/downloads.h"
#include "storage/extents.h"

#define MAX_IN_FLIGHT 16
#define SMALLEST (512 * RFS_KIB)
#define LARGEST (8 * RFS_MIB)

typedef struct {
    RfsSource front;
    RfsSource *source;
    RfsCancel cancel; /* of its fetches */
    const RfsCancel *reader_cancel;
    _Atomic bool is_closing;
    RfsLane lane;
    GQueue parts;  /* of Part, in order and without gaps */
    uint64_t next; /* where the last ends */
} Pipeline;

typedef struct {
    Pipeline *pipeline;
    uint64_t offset;
    RfsBlock *block;
    RfsJob job;
    bool is_finished;
    GError *error;
} Part;

static bool is_abandoned(void *data)
{
    const Pipeline *pipeline = data;
    const RfsCancel *reader = pipeline->reader_cancel;

    return pipeline->is_closing ||
           (reader && reader->is_abandoned && reader->is_abandoned(reader->data));
}

static bool fetch(void *data, size_t index, GError **error)
{
    Part *part = data;

    return rfs_source_read(part->pipeline->source, part->offset, part->block->data,
                           part->block->size, error);
}

static void free_part(void *data)
{
    Part *part = data;

    if (!part->is_finished)
        rfs_job_drop(&part->job);
    rfs_block_unref(part->block);
    g_clear_error(&part->error);
    g_free(part);
}

static bool order_ahead(Pipeline *pipeline, uint64_t offset, GError **error)
{
    const RfsSource *source = pipeline->source;
    uint64_t window =
        MIN(offset, rfs_context_budget(source->context) / source->context->open_pipelines);
    uint64_t size = CLAMP(window / MAX_IN_FLIGHT, SMALLEST, LARGEST);

    while (pipeline->next < source->size && pipeline->parts.length < MAX_IN_FLIGHT &&
           (pipeline->next <= offset || pipeline->next + size - offset <= window)) {
        RfsBlock *block =
            rfs_block_new(source->context->cache, MIN(size, source->size - pipeline->next), error);
        if (!block)
            return false;

        Part *part = g_new(Part, 1);
        *part = (Part){pipeline, pipeline->next, block};
        part->job = (RfsJob){fetch, part, 1, RFS_DEMAND, &pipeline->lane, &pipeline->cancel};
        rfs_job_start(source->context->threads, &part->job);
        g_queue_push_tail(&pipeline->parts, part);
        pipeline->next += block->size;
    }
    return true;
}

/* Fills the front of `*rest`. What lies behind the parts is read by itself. */
static bool read_some(Pipeline *pipeline, RfsExtent *rest, GError **error)
{
    Part *part;

    while ((part = g_queue_peek_head(&pipeline->parts)) &&
           part->offset + part->block->size <= rest->offset)
        free_part(g_queue_pop_head(&pipeline->parts));
    pipeline->next = part ? pipeline->next : MAX(pipeline->next, rest->offset);
    if (rest->offset < (part ? part->offset : pipeline->next) ||
        rest->offset >= pipeline->source->size) {
        RfsExtent all = *rest;
        rest->size = 0;
        return rfs_read_extents(pipeline->source, &all, 1, error);
    }
    if (!order_ahead(pipeline, rest->offset, error))
        return false;
    part = g_queue_peek_head(&pipeline->parts);
    if (!part->is_finished)
        part->is_finished = rfs_job_finish(&part->job, &part->error) || part->error;
    if (part->error) {
        g_propagate_error(error, g_error_copy(part->error));
        return false;
    }
    rfs_keep_download(pipeline->source, part->offset, rfs_block_bytes(part->block));

    size_t skipped = rest->offset - part->offset,
           size = MIN(rest->size, part->block->size - skipped);
    *rest = (RfsExtent){rest->offset + size, rest->size - size,
                        mempcpy(rest->target, part->block->data + skipped, size)};
    return true;
}

static bool read_extents(RfsSource *pipeline, RfsExtent *extents, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        for (RfsExtent rest = extents[i]; rest.size;)
            if (!read_some((Pipeline *)pipeline, &rest, error))
                return false;
    return true;
}

static const RfsStorage pipelined = {read_extents};

RfsSource *rfs_pipeline_open(RfsSource *source)
{
    if (source->storage->advise) /* then the kernel reads ahead */
        return source;

    Pipeline *pipeline = g_new(Pipeline, 1);
    *pipeline = (Pipeline){
        {source->context, source->pool, &pipelined, source->object, source->path, source->size},
        source,
        {is_abandoned, pipeline},
        rfs_cancel_get(),
        .lane = {MAX_IN_FLIGHT}};
    source->context->open_pipelines++;
    return &pipeline->front;
}

void rfs_pipeline_close(RfsSource *source)
{
    Pipeline *pipeline = (Pipeline *)source;

    if (source->storage != &pipelined)
        return;
    pipeline->is_closing = true;
    g_queue_clear_full(&pipeline->parts, free_part);
    source->context->open_pipelines--;
    g_free(pipeline);
}
