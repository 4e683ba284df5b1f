/* A few streams of each chunk are kept in the cache, so that a reader who goes forward unpacks the
 * chunk once. Tasks that read ahead ask for slices a little out of order. So the last slices that a
 * stream passes over are kept too. */
#include "codec/chunk_slices.h"

#include "codec/chunk_stream.h"
#include "storage/read_buffer.h"

#define MAX_STREAMS 4
#define PASSED_SHARE_OF_MEMORY 16

/* Most recently used first. */
typedef struct {
    RfsChunkStream *streams[MAX_STREAMS];
} Streams;

typedef struct {
    RfsSource *source;
    uint64_t file;  /* tells the file from all others */
    uint64_t chunk; /* its offset */
    uint32_t wanted;
    Streams *kept;
    RfsBlock *slice;
} Request;

static RfsBlock *new_streams(void *cache, GError **error)
{
    return rfs_block_new_copy(cache, rfs_bytes(&(Streams){0}, sizeof(Streams)), error);
}

static void clear_streams(RfsBlock *block)
{
    for (int i = 0; i < MAX_STREAMS; i++)
        g_clear_pointer(&((Streams *)block->data)->streams[i], rfs_chunk_stream_free);
}

static RfsBlock *hand_over(void *slice, GError **error)
{
    return g_steal_pointer((RfsBlock **)slice);
}

static RfsCacheKey key_of_passed(const Request *request, uint32_t slice)
{
    static const RfsBlockKind passed = {hand_over};
    return (RfsCacheKey){&passed, request->file, request->chunk, slice};
}

static RfsChunkStream *open_stream(const Request *request, GError **error)
{
    g_auto(RfsReadBuffer) input = {request->source};
    RfsChunkStream *stream = NULL;
    RfsChunkHeader header;
    RfsBytes bytes;

    if (!rfs_read_buffer_peek(&input, request->chunk, RFS_CHUNK_HEADER_REACH, &bytes, error))
        return NULL;
    if (rfs_parse_chunk_header(request->chunk, bytes, &header) <= RFS_HEADER_REPAIRED &&
        !rfs_chunk_stream_open(request->source, &header, &stream, error))
        return NULL;
    return stream ? stream : rfs_fail_null(error, RFS_ERROR_DAMAGE, "it is no such chunk");
}

/* Takes out the one that is nearest before the wanted slice, or else opens one. */
static RfsChunkStream *take_stream(const Request *request, GError **error)
{
    RfsChunkStream **best = NULL;

    for (RfsChunkStream **each = request->kept->streams;
         each < request->kept->streams + MAX_STREAMS; each++)
        if (*each && rfs_chunk_stream_position(*each) <= request->wanted &&
            (!best || rfs_chunk_stream_position(*each) > rfs_chunk_stream_position(*best)))
            best = each;
    return best ? g_steal_pointer(best) : open_stream(request, error);
}

static void keep_stream(Streams *kept, RfsChunkStream *stream)
{
    for (int i = 0; stream && i < MAX_STREAMS; i++) {
        RfsChunkStream *displaced = kept->streams[i];

        kept->streams[i] = stream;
        stream = displaced;
    }
    g_clear_pointer(&stream, rfs_chunk_stream_free);
}

/* Leaves the stream's next slice in the request. */
static bool unpack_next(Request *request, RfsChunkStream *stream, GError **error)
{
    RfsCache *cache = request->source->context->cache;
    size_t size;

    if (rfs_chunk_stream_has_ended(stream))
        return rfs_fail(error, RFS_ERROR_DAMAGE, "the chunk ends early");
    if ((!request->slice && !(request->slice = rfs_block_new(cache, RFS_SPAN_SIZE, error))) ||
        !rfs_chunk_stream_next(stream, request->source, request->slice->data, &size, error))
        return false;
    if (size == RFS_SPAN_SIZE)
        return true;

    g_autoptr(RfsBlock) roomy = request->slice;
    return (request->slice = rfs_block_new_copy(cache, rfs_bytes(roomy->data, size), error));
}

static bool unpack_wanted(void *data, GError **error)
{
    Request *request = data;
    const RfsContext *context = request->source->context;
    uint64_t most_passed = context->options.memory / PASSED_SHARE_OF_MEMORY / RFS_SPAN_SIZE;
    g_autoptr(RfsBlock) passed =
        rfs_cache_find(context->cache, key_of_passed(request, request->wanted));

    if (passed) {
        rfs_block_retire(passed);
        return (request->slice =
                    rfs_block_new_copy(context->cache, rfs_block_bytes(passed), error));
    }

    g_autoptr(RfsChunkStream) stream = take_stream(request, error);
    if (!stream)
        return false;
    for (uint32_t at = rfs_chunk_stream_position(stream); at <= request->wanted; at++) {
        if (!unpack_next(request, stream, error))
            return false;
        if (at == request->wanted || request->wanted - at > most_passed)
            continue;
        if (!(passed = rfs_cache_get(context->cache, key_of_passed(request, at), &request->slice,
                                     error)))
            return false;
        g_clear_pointer(&passed, rfs_block_unref);
    }
    if (!rfs_chunk_stream_has_ended(stream))
        keep_stream(request->kept, g_steal_pointer(&stream));
    return true;
}

static RfsBlock *get_streams(RfsSource *source, uint64_t chunk, GError **error)
{
    static const RfsBlockKind streams = {new_streams, .clear = clear_streams};
    RfsCache *cache = source->context->cache;
    uint64_t file = rfs_load64(rfs_digest(rfs_bytes_of_text(source->path)).bytes);

    return rfs_cache_get(cache, (RfsCacheKey){&streams, file, chunk}, cache, error);
}

RfsBlock *rfs_load_chunk_slice(RfsSource *source, RfsSpanPiece piece, GError **error)
{
    RfsCache *cache = source->context->cache;
    g_autoptr(RfsBlock) kept = get_streams(source, piece.offset, error);

    if (!kept)
        return NULL;

    Request request = {source, kept->key.owner, piece.offset, piece.packed_size & ~RFS_SLICE_FLAG,
                       (Streams *)kept->data};
    g_autoptr(GError) cause = NULL;
    if (rfs_cache_run_exclusively(cache, kept, unpack_wanted, &request, &cause))
        return request.slice;
    g_clear_pointer(&request.slice, rfs_block_unref);
    if (cause->code == RFS_ERROR_DAMAGE)
        return rfs_fail_null(error, RFS_ERROR_DAMAGE,
                             "%s has changed: it no longer inflates as it did", source->path);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* NULL unless the span is a slice. */
static const RfsSpanPiece *slice_at(RfsBytes seek_point)
{
    const RfsSpanPiece *piece = (const RfsSpanPiece *)seek_point.data;

    return seek_point.size >= sizeof *piece && piece->packed_size & RFS_SLICE_FLAG ? piece : NULL;
}

uint64_t rfs_chunk_run_up(RfsBytes seek_point)
{
    const RfsSpanPiece *slice = slice_at(seek_point);

    return slice ? (slice->packed_size & ~RFS_SLICE_FLAG) * RFS_SPAN_SIZE : 0;
}

RfsBlock *rfs_hold_chunk_streams(RfsSource *source, RfsBytes seek_point)
{
    const RfsSpanPiece *slice = slice_at(seek_point);

    return slice ? get_streams(source, slice->offset, NULL) : NULL;
}
