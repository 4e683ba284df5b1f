#include "codec/chunk_file.h"

#include "base/limits.h"
#include "codec/array_record.h"

#include <inttypes.h>

#define READ_AHEAD (256 * RFS_KIB)

void rfs_chunk_file_init(RfsChunkFile *file, RfsSource *source)
{
    *file = (RfsChunkFile){{source, READ_AHEAD}, {source->context->cache}};
}

void rfs_chunk_file_clear(RfsChunkFile *file)
{
    rfs_read_buffer_clear(&file->input);
    rfs_chunk_decoder_clear(&file->decoder);
    g_clear_pointer(&file->data, rfs_block_unref);
    g_clear_pointer(&file->listed, g_array_unref);
}

bool rfs_chunk_file_read_header(RfsChunkFile *file, uint64_t offset, RfsChunkHeader *header,
                                RfsHeaderState *state, GError **error)
{
    RfsBytes bytes;

    if (!rfs_read_buffer_peek(&file->input, offset, RFS_CHUNK_HEADER_REACH, &bytes, error))
        return false;
    *state = rfs_parse_chunk_header(offset, bytes, header);
    if (*state <= RFS_HEADER_REPAIRED && header->end > file->input.source->size)
        *state = RFS_HEADER_CUT;
    file->has_flaw |= *state == RFS_HEADER_REPAIRED;
    return true;
}

bool rfs_chunk_is_past_limit(const RfsChunkHeader *header)
{
    return header->data_size > RFS_MAX_CHUNK_SIZE ||
           rfs_chunk_frames_size(header) > RFS_MAX_CHUNK_SIZE;
}

static bool read_data(RfsChunkFile *file, const RfsChunkHeader *header, RfsBytes *data,
                      bool *is_intact, GError **error)
{
    size_t size = header->data_end - header->start;
    RfsBytes bytes;

    if (!rfs_read_buffer_peek(&file->input, header->start, size, &bytes, error) ||
        !rfs_make_room(file->decoder.cache, &file->data, size, 0, error))
        return false;
    bytes.size = size;
    file->has_flaw |= rfs_has_bad_block_header(header->start, bytes);

    RfsParser chunk = {rfs_without_block_headers(header->start, bytes, file->data->data)};
    rfs_take(&chunk, RFS_CHUNK_HEADER_SIZE);
    *data = chunk.rest;
    *is_intact = rfs_riegeli_hash(*data) == header->data_hash;
    return true;
}

bool rfs_chunk_file_hash(RfsChunkFile *file, const RfsChunkHeader *header, bool *is_intact,
                         GError **error)
{
    size_t skipped = 0; /* of the chunk's header */
    RfsHighwayHash hash;

    rfs_riegeli_hash_begin(&hash);
    for (uint64_t at = header->start, size; at < header->data_end; at += size) {
        size = MIN(RFS_RIEGELI_BLOCK_SIZE - at % RFS_RIEGELI_BLOCK_SIZE, header->data_end - at);

        RfsParser block = {0};
        if (!rfs_read_buffer_peek(&file->input, at, size, &block.rest, error))
            return false;
        block.rest.size = size;
        file->has_flaw |= rfs_has_bad_block_header(at, block.rest);
        if (at % RFS_RIEGELI_BLOCK_SIZE == 0)
            rfs_take(&block, RFS_BLOCK_HEADER_SIZE);
        skipped += rfs_take(&block, MIN(RFS_CHUNK_HEADER_SIZE - skipped, block.rest.size)).size;
        rfs_highway_add(&hash, block.rest);
    }
    *is_intact = rfs_highway_end(&hash) == header->data_hash;
    return true;
}

bool rfs_chunk_file_unpack(RfsChunkFile *file, const RfsChunkHeader *header, RfsBlock **frames,
                           size_t kept, bool *is_intact, GError **error)
{
    size_t size = rfs_chunk_frames_size(header);
    g_autoptr(GError) cause = NULL;
    RfsBytes data;

    if (!read_data(file, header, &data, is_intact, error))
        return false;
    if (!*is_intact)
        return true;
    if (data.size && !rfs_chunk_compression_is_known(data))
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s: the chunk at byte %" PRIu64 " has the unknown compression 0x%02x",
                        file->input.source->path, header->start, data.data[0]);
    *is_intact = rfs_chunk_check_claim(&file->decoder, data, header->values_size, &cause) &&
                 rfs_make_room(file->decoder.cache, frames, kept + size, kept, &cause) &&
                 rfs_chunk_decode(&file->decoder, data, (*frames)->data + kept, size, &cause);
    return *is_intact || cause->code == RFS_ERROR_DAMAGE || rfs_fail_with(error, &cause);
}

/* For a look at a chunk out of turn. `*frames` is empty unless it is simple and intact. They lie in
 * `*block`. */
static bool look_at(RfsChunkFile *file, uint64_t offset, RfsBlock **block, RfsBytes *frames,
                    GError **error)
{
    bool had_flaw = file->has_flaw, is_intact = false;
    RfsChunkHeader header;
    RfsHeaderState state;

    if (!rfs_chunk_file_read_header(file, offset, &header, &state, error))
        return false;
    if (state <= RFS_HEADER_REPAIRED && header.type == RFS_CHUNK_SIMPLE &&
        !rfs_chunk_is_past_limit(&header) &&
        !rfs_chunk_file_unpack(file, &header, block, 0, &is_intact, error))
        return false;
    *frames = is_intact ? rfs_bytes((*block)->data, rfs_chunk_frames_size(&header)) : (RfsBytes){0};
    file->has_flaw = had_flaw;
    return true;
}

static bool seek_postscript(RfsChunkFile *file, GError **error)
{
    uint64_t size = file->input.source->size;
    g_autoptr(RfsBlock) block = NULL;
    RfsBytes frames;

    if (file->has_sought_postscript || size % RFS_RIEGELI_BLOCK_SIZE)
        return true;
    if (!look_at(file, size - RFS_RIEGELI_BLOCK_SIZE, &block, &frames, error))
        return false;
    file->footer_offset = MIN(rfs_postscript_footer_offset(frames), size);
    file->has_sought_postscript = true;
    return true;
}

bool rfs_chunk_file_is_footer(RfsChunkFile *file, uint64_t offset, bool *is_footer, GError **error)
{
    if (!seek_postscript(file, error))
        return false;
    *is_footer = file->footer_offset && file->base + file->footer_offset == offset;
    return true;
}

static bool read_footer(RfsChunkFile *file, GError **error)
{
    g_autoptr(RfsBlock) block = NULL;
    RfsBytes frames = {0};

    if (file->listed)
        return true;
    if (!seek_postscript(file, error) ||
        (file->footer_offset &&
         !look_at(file, file->base + file->footer_offset, &block, &frames, error)))
        return false;
    file->listed = g_array_new(false, false, sizeof(RfsListedChunk));
    rfs_footer_list_chunks(frames, file->listed);
    return true;
}

bool rfs_count_by_footer(RfsSource *source, bool *has_footer, uint64_t *count, GError **error)
{
    RfsChunkFile file;

    rfs_chunk_file_init(&file, source);

    bool ok = read_footer(&file, error);
    *has_footer = file.footer_offset;
    *count = 0;
    for (unsigned i = 0; ok && i < file.listed->len; i++)
        *count += MIN(g_array_index(file.listed, RfsListedChunk, i).count, RFS_MAX_CHUNK_RECORDS);
    rfs_chunk_file_clear(&file);
    return ok;
}

static int compare_listed(const void *a, const void *b)
{
    return rfs_compare(((const RfsListedChunk *)a)->offset, ((const RfsListedChunk *)b)->offset);
}

static bool skip_by_footer(RfsChunkFile *file, uint64_t offset, uint64_t *next, uint64_t *count)
{
    const RfsListedChunk *chunks = (const RfsListedChunk *)file->listed->data;
    unsigned i;

    if (!g_array_binary_search(file->listed, &(RfsListedChunk){offset - file->base}, compare_listed,
                               &i))
        return false;

    uint64_t end = i + 1 < file->listed->len ? chunks[i + 1].offset : file->footer_offset;
    *next = file->base + end;
    *count = chunks[i].count;
    return end > chunks[i].offset && end <= file->footer_offset && *count &&
           *count <= MIN(end - chunks[i].offset, RFS_MAX_CHUNK_RECORDS);
}

/* Finds the first chunk after the lost one that a block header vouches for. `*is_next` says whether
 * it is known that no other lies between them. */
static bool skip_by_blocks(RfsChunkFile *file, uint64_t offset, uint64_t *next, bool *is_next,
                           GError **error)
{
    *next = file->input.source->size;
    *is_next = false;
    for (uint64_t block = rfs_round_up(offset, RFS_RIEGELI_BLOCK_SIZE); block < *next;
         block += RFS_RIEGELI_BLOCK_SIZE) {
        uint64_t start, end;
        RfsBytes bytes;

        if (!rfs_read_buffer_peek(&file->input, block, RFS_BLOCK_HEADER_SIZE, &bytes, error))
            return false;
        if (rfs_parse_block_header(block, bytes, &start, &end) && end > block) {
            *is_next = start == offset;
            *next = MIN(start > offset ? start : end, *next);
            break;
        }
    }
    return true;
}

/* Looks for a header at every byte before `*next`. A signature would be that of a whole file that
 * is stored inside a record, whose chunks must not be taken for ours. */
static bool skip_by_search(RfsChunkFile *file, uint64_t offset, uint64_t *next, GError **error)
{
    RfsChunkHeader header;
    RfsBytes bytes;

    for (uint64_t at = offset + RFS_CHUNK_HEADER_SIZE; at < *next; at++) {
        if (!rfs_read_buffer_peek(&file->input, at, RFS_CHUNK_HEADER_REACH, &bytes, error))
            return false;
        if (rfs_find_chunk_header(at, bytes, &header)) {
            *next = header.type == RFS_CHUNK_SIGNATURE ? *next : at;
            break;
        }
    }
    return true;
}

bool rfs_chunk_file_skip_lost(RfsChunkFile *file, uint64_t offset, uint64_t *next, uint64_t *count,
                              GError **error)
{
    bool is_next;

    if (!read_footer(file, error))
        return false;
    if (skip_by_footer(file, offset, next, count))
        return true;
    *count = 1;
    return skip_by_blocks(file, offset, next, &is_next, error) &&
           (is_next || skip_by_search(file, offset, next, error));
}
