/* The records of a derived shard, such as the steps of episodes, lie in no file. Each has a saved
 * *plan*, which spells its payload as a row of fragments. A fragment is either a range of the
 * payload of one record of the parent shard, or a few bytes of its own.
 *
 * Otherwise a derived shard is like any other: its index has the offset that each frame would have
 * in a TFRecord file, and its checksum. So a step is verified by reading only that step. */
#pragma once

#include "shard/shard.h"

/* Sections that only the index of a derived shard has. */
enum {
    RFS_SECTION_MATCHES = 13,
    RFS_SECTION_PLANS,
    RFS_SECTION_FIRST_STEPS,
};

typedef struct {
    uint64_t episode;   /* its number in the parent shard */
    RfsRange steps;     /* those of the episode that it holds, which leaves out any padding */
    RfsBytes fragments; /* of a damaged record, the cause as text */
} RfsPlan;

typedef struct {
    uint64_t size;
    const uint8_t *data; /* NULL for a range */
    uint64_t offset;
} RfsFragment;

void rfs_put_fragment(GString *fragments, RfsFragment fragment);

/* Goes through the fragments that make up a range of a payload, cut to that range. */
typedef struct {
    RfsParser fragments;
    uint64_t skipped, left; /* the start and the size of the range */
} RfsFragments;

bool rfs_fragments_next(RfsFragments *fragments, RfsFragment *fragment);

/* Start from a writer and zeros, and add the plan of each record in turn. */
typedef struct {
    RfsWriter *writer;
    GString *page;
    uint64_t first, count;
} RfsPlanWriter;

void rfs_plan_writer_add(RfsPlanWriter *plans, RfsPlan plan);
void rfs_plan_writer_flush(RfsPlanWriter *plans);
void rfs_plan_writer_clear(RfsPlanWriter *plans);

/* Holds on to the last page used. Start from zeros, and use it for one shard. */
typedef struct {
    RfsPagePlace place;
    RfsBlock *page;
    RfsParser rest;
    uint64_t next;
    RfsPlan plan;
    RfsCursor episodes;
    RfsRecord episode;
} RfsPlanCursor;

void rfs_plan_cursor_clear(RfsPlanCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsPlanCursor, rfs_plan_cursor_clear)

/* Sets the cursor's `plan` and `episode` to those of a derived record. */
RFS_MUST_USE bool rfs_plan_find(const RfsRecord *record, RfsPlanCursor *cursor, GError **error);

/* The record in a file that a record was cut from, and the step in it at which it starts. Padding
 * comes from the step that it repeats. A record that is not derived is its own origin. */
RFS_MUST_USE bool rfs_record_origin(const RfsRecord *record, RfsRecord *origin, uint64_t *step,
                                    GError **error);

/* Collects ranges of the frames of one shard, derived or not, to read them unchecked in one
 * request. Start from zeros. */
typedef struct RfsAssembly {
    RfsShard *shard;
    RfsExtent *extents; /* for a shard in a file */
    uint32_t extent_count, extent_room;
    RfsPlanCursor plans;
    struct RfsAssembly *parent;
} RfsAssembly;

/* The extent's offset is in the frame. */
RFS_MUST_USE bool rfs_assembly_add(RfsAssembly *assembly, const RfsRecord *record, RfsExtent part,
                                   GError **error);

/* `is_of_scan` is as for rfs_shard_read(). */
RFS_MUST_USE bool rfs_assembly_read(RfsAssembly *assembly, bool is_of_scan, GError **error);
void rfs_assembly_clear(RfsAssembly *assembly);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsAssembly, rfs_assembly_clear)

/* Copies what `bytes`, at `offset` in a frame, have of a part of that frame. */
static inline void rfs_copy_overlap(RfsExtent part, RfsBytes bytes, uint64_t offset)
{
    uint64_t from = MAX(part.offset, offset);
    uint64_t to = MIN(part.offset + part.size, offset + bytes.size);

    if (from < to)
        memcpy(part.target + (from - part.offset), bytes.data + (from - offset), to - from);
}
