#include "storage/stream.h"

#include "base/cancel.h"
#include "base/crc.h"

#define FILL_SIZE (512 * RFS_KIB)

/* A block is filled from RFS_STREAM_MAX_PEEK on. The room before that takes the unread tail of the
 * other buffer, so that a peek across the seam is still contiguous. */
typedef struct {
    RfsBlock *block;
    uint64_t offset;
    RfsBytes bytes;
    bool is_last;
    GError *error;
} Buffer;

struct RfsStream {
    RfsContext *context;
    RfsStreamFill fill;
    void *input;
    const RfsCancel *cancel;
    Buffer current, standby;
    GError *error;

    RfsJob filling; /* which owns `standby` until it is finished */
    RfsLane lane;
    bool is_filling;
};

RfsStream *rfs_stream_new(RfsContext *context, RfsStreamFill fill, void *input)
{
    RfsStream *stream = g_new(RfsStream, 1);

    *stream = (RfsStream){context, fill, input, .cancel = rfs_cancel_get(), .lane = {1}};
    return stream;
}

static void fill_standby(RfsStream *stream)
{
    Buffer *buffer = &stream->standby;
    size_t size = FILL_SIZE;

    g_clear_error(&buffer->error);
    if (!buffer->block)
        buffer->block =
            rfs_block_new(stream->context->cache, RFS_STREAM_MAX_PEEK + FILL_SIZE, &buffer->error);
    if (!buffer->block)
        return;

    uint8_t *target = buffer->block->data + RFS_STREAM_MAX_PEEK;
    if (rfs_keep_going(&buffer->error) &&
        stream->fill(stream->input, buffer->offset, target, &size, &buffer->error)) {
        buffer->bytes = rfs_bytes(target, size);
        buffer->is_last = size < FILL_SIZE;
    }
}

static bool run_fill(void *stream, size_t index, GError **error)
{
    fill_standby(stream);
    return true;
}

static void start_fill(RfsStream *stream, uint64_t offset)
{
    stream->standby.offset = offset;
    stream->filling = (RfsJob){run_fill, stream, 1, RFS_DEMAND, &stream->lane, stream->cancel};
    stream->is_filling = true;
    rfs_job_start(stream->context->threads, &stream->filling);
}

/* Returns whether a fill was started and has run. */
static bool await_fill(RfsStream *stream)
{
    bool was_filling = stream->is_filling;

    stream->is_filling = false;
    return was_filling && rfs_job_finish(&stream->filling, NULL);
}

void rfs_stream_free(RfsStream *stream)
{
    if (stream->is_filling)
        rfs_job_drop(&stream->filling);
    g_clear_pointer(&stream->current.block, rfs_block_unref);
    g_clear_pointer(&stream->standby.block, rfs_block_unref);
    g_clear_error(&stream->standby.error);
    g_clear_error(&stream->error);
    g_free(stream);
}

static RfsBytes bytes_from(const Buffer *buffer, uint64_t offset)
{
    if (offset < buffer->offset || offset - buffer->offset >= buffer->bytes.size)
        return (RfsBytes){0};
    size_t skipped = offset - buffer->offset;
    return rfs_bytes(buffer->bytes.data + skipped, buffer->bytes.size - skipped);
}

/* Makes the current buffer one that starts at or before `offset` and reaches further. */
static void advance(RfsStream *stream, uint64_t offset)
{
    RfsBytes tail = bytes_from(&stream->current, offset);
    uint64_t wanted = offset + tail.size;
    bool is_ready = await_fill(stream) && wanted >= stream->standby.offset &&
                    wanted - stream->standby.offset < FILL_SIZE;

    if (!is_ready) {
        stream->standby.offset = wanted;
        fill_standby(stream);
    }
    if (stream->standby.error) {
        stream->error = g_steal_pointer(&stream->standby.error);
        return;
    }

    Buffer next = stream->standby;
    next.offset -= tail.size;
    next.bytes = rfs_bytes(next.bytes.data - tail.size, next.bytes.size + tail.size);
    if (tail.size)
        memcpy(next.block->data + RFS_STREAM_MAX_PEEK - tail.size, tail.data, tail.size);
    stream->standby = stream->current;
    stream->current = next;
    if (!next.is_last)
        start_fill(stream, next.offset + next.bytes.size);
}

RfsBytes rfs_stream_peek(RfsStream *stream, uint64_t offset, size_t size)
{
    while (!stream->error) {
        RfsBytes bytes = bytes_from(&stream->current, offset);
        if (bytes.size >= size || (stream->current.is_last && offset >= stream->current.offset))
            return bytes;
        advance(stream, offset);
    }
    return (RfsBytes){0};
}

RfsBytes rfs_stream_peek_line(RfsStream *stream, uint64_t offset)
{
    RfsBytes bytes = rfs_stream_peek(stream, offset, 1);
    const uint8_t *newline = bytes.size ? memchr(bytes.data, '\n', bytes.size) : NULL;

    return newline ? rfs_bytes(bytes.data, (size_t)(newline + 1 - bytes.data)) : bytes;
}

uint64_t rfs_stream_pass(RfsStream *stream, uint64_t offset, uint64_t size, uint32_t *crc,
                         uint8_t *copy)
{
    uint64_t done = 0;

    while (done < size) {
        RfsBytes bytes = rfs_stream_peek(stream, offset + done, 1);
        if (!bytes.size)
            break;
        bytes.size = MIN(bytes.size, size - done);
        if (crc)
            *crc = rfs_crc(*crc, bytes);
        if (copy)
            memcpy(copy + done, bytes.data, bytes.size);
        done += bytes.size;
    }
    return done;
}

void rfs_stream_resume(RfsStream *stream)
{
    await_fill(stream);
    stream->current.is_last = false;
}

bool rfs_stream_check(RfsStream *stream, GError **error)
{
    if (stream->error)
        g_propagate_error(error, g_error_copy(stream->error));
    return !stream->error;
}
