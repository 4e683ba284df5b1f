#include "parquet/column_chunk.h"

#include "syntax/thrift.h"

/* A definition level counts the optional and repeated fields on a leaf's path that are present.
 * Every field is optional, and a list adds a repeated one. So from a list's own level, this one
 * says that it is empty, and the next that it has an element. */
enum {
    EMPTY = 1,
    ELEMENT = 2
};

static void close_run(RfsLevels *levels)
{
    if (!levels->run)
        return;
    levels->size += 1 + rfs_divide_up(g_bit_storage(2 * levels->run), 7);
    if (levels->out) {
        rfs_put_varint(levels->out, 2 * levels->run);
        *rfs_extend(levels->out, 1) = levels->level;
    }
    levels->run = 0;
}

static inline void add_levels(RfsLevels *levels, unsigned level, uint64_t count)
{
    if (count && level != levels->level) {
        close_run(levels);
        levels->level = (uint8_t)level;
    }
    levels->run += count;
}

static void add_entries(RfsColumnChunk *chunk, unsigned repetition, unsigned definition,
                        uint64_t count)
{
    add_levels(&chunk->repetitions, repetition, count);
    add_levels(&chunk->definitions, definition, count);
    chunk->entries += count;
}

/* The innermost list. It is null at level `base`, and its values repeat at `depth`. */
static void add_list(RfsColumnChunk *chunk, unsigned repetition, unsigned base, unsigned depth,
                     uint64_t length)
{
    add_entries(chunk, repetition, base + (length > 1 ? ELEMENT + 1 : length ? EMPTY : 0), 1);
    if (length > 2)
        add_entries(chunk, depth, base + ELEMENT + 1, length - 2);
}

static void add_flat_list(RfsColumnChunk *chunk, unsigned base, RfsParser *lengths)
{
    uint64_t length = rfs_take_up_to(lengths, UINT32_MAX);
    bool is_first = true;

    if (!lengths->rest.size)
        add_list(chunk, 0, base, 1, length);
    for (bool are_values = false; lengths->rest.size; are_values = !are_values) {
        uint64_t count = rfs_take_up_to(lengths, RFS_MAX_FIELDS);
        bool starts_row = is_first && count;

        add_entries(chunk, 0, base + ELEMENT + are_values, starts_row);
        add_entries(chunk, 1, base + ELEMENT + are_values, count - starts_row);
        is_first &= !count;
    }
}

static void add_steps(RfsColumnChunk *chunk, unsigned base, RfsParser *pairs)
{
    unsigned repetition = 0;

    if (!pairs->rest.size)
        add_entries(chunk, 0, base + EMPTY, 1);
    while (pairs->rest.size) {
        uint64_t length = rfs_take_up_to(pairs, UINT32_MAX);
        for (uint64_t left = rfs_take_up_to(pairs, RFS_MAX_RECORD_SIZE); left;
             left--, repetition = 1)
            add_list(chunk, repetition, base + ELEMENT, 2, length);
    }
}

bool rfs_column_chunk_add(RfsColumnChunk *chunk, const RfsLeaf *leaf, uint64_t row,
                          const RfsOutlinePart *part)
{
    RfsParser lengths = {part->lengths};

    if (row < chunk->rows)
        return false;
    if (row > chunk->rows)
        add_entries(chunk, 0, 0, row - chunk->rows);
    chunk->rows = row + 1;
    chunk->values_size += part->values_size;
    if (leaf->depth == 2)
        add_steps(chunk, leaf->is_member, &lengths);
    else if (leaf->depth == 1)
        add_flat_list(chunk, leaf->is_member, &lengths);
    else
        add_entries(chunk, 0, leaf->is_member + (rfs_take_up_to(&lengths, 2) > 0), 1);
    return !lengths.failed;
}

static void put_header(GString *out, uint64_t page_size, uint64_t entries)
{
    RfsThrift header = {out};

    rfs_thrift_integer(&header, 1, RFS_THRIFT_I32, 0); /* a data page of version 1 */
    rfs_thrift_integer(&header, 2, RFS_THRIFT_I32, page_size);
    rfs_thrift_integer(&header, 3, RFS_THRIFT_I32, page_size);

    RfsThrift page = rfs_thrift_struct(&header, 5);
    rfs_thrift_integer(&page, 1, RFS_THRIFT_I32, entries);
    rfs_thrift_integer(&page, 2, RFS_THRIFT_I32, RFS_PARQUET_PLAIN);
    rfs_thrift_integer(&page, 3, RFS_THRIFT_I32, RFS_PARQUET_RLE);
    rfs_thrift_integer(&page, 4, RFS_THRIFT_I32, RFS_PARQUET_RLE);
    rfs_thrift_end(&page);
    rfs_thrift_end(&header);
}

static void put_levels(GString *out, const RfsLevels *levels)
{
    if (!levels->out)
        return;
    rfs_put32(out, (uint32_t)levels->size);
    rfs_put(out, rfs_bytes_of_string(levels->out));
}

uint64_t rfs_column_chunk_finish(RfsColumnChunk *chunk, const RfsLeaf *leaf, uint64_t row_count,
                                 GString *out)
{
    size_t start = out->len;

    add_entries(chunk, 0, 0, row_count - chunk->rows);
    close_run(&chunk->repetitions);
    close_run(&chunk->definitions);

    uint64_t page_size = (leaf->depth ? 4 + chunk->repetitions.size : 0) + 4 +
                         chunk->definitions.size + chunk->values_size;
    put_header(out, page_size, chunk->entries);

    uint64_t size = out->len - start + page_size;
    if (leaf->depth)
        put_levels(out, &chunk->repetitions);
    put_levels(out, &chunk->definitions);
    return size;
}
