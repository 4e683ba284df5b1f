/* A column has one cell of bytes for each record of a shard. This is how cells are paged, and what
 * the cell of a feature holds. */
#pragma once

#include "decode/example.h"
#include "present/media.h"
#include "saved/saved.h"

typedef struct RfsCellWriter RfsCellWriter;

RfsCellWriter *rfs_cell_writer_new(RfsWriter *writer, unsigned section);
void rfs_cell_writer_free(RfsCellWriter *cells);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsCellWriter, rfs_cell_writer_free)

/* Returns a buffer to append the cell of `row` to. Rows ascend; those left out are empty. */
GString *rfs_cell_writer_row(RfsCellWriter *cells, uint64_t row);
void rfs_cell_writer_finish(RfsCellWriter *cells, uint64_t row_count);

/* Finds the `row`th cell of a page. Fails if the page has none. */
bool rfs_page_cell(RfsBytes page, uint64_t row, RfsBytes *cell);

/* A cell holds up to this many values itself. */
#define RFS_CELL_VALUES 32

/* All that listings and filters need to know of one record's feature. */
typedef struct {
    RfsKind kind;
    uint32_t count;
    uint64_t text_size; /* of numbers, one a line */
    RfsBytes extents;   /* of bytes values; see rfs_cell_extent() */
    RfsBytes list;      /* the values themselves if they are few and short, else empty */
} RfsFeatureCell;

typedef struct {
    uint32_t offset, size; /* in the payload */
    RfsMedia media;
} RfsValueExtent;

/* `feature` may be NULL. */
void rfs_put_feature_cell(GString *out, const RfsExample *example, const RfsFeature *feature);

/* Fails if the cell is impossible for a payload of `payload_size` bytes. It takes constant time, so
 * the caller must check each extent that it uses. */
bool rfs_feature_cell_parse(RfsFeatureCell *cell, RfsBytes bytes, uint64_t payload_size);

RfsValueExtent rfs_cell_extent(const RfsFeatureCell *cell, uint32_t index);
