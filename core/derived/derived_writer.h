/* Writes the index of a derived shard. Each record is written out, and shown to the same indexer as
 * a record in a file. Only its plan is kept; see shard/assembly.h. */
#pragma once

#include "derived/cutter.h"
#include "index/record_writer.h"
#include "shard/assembly.h"

typedef struct {
    const RfsEpisode *episode; /* set it to the parent's record that the next ones come of */
    RfsMessageWriter message;  /* write the next record here */
    RfsRecordWriter records;

    /* Private. */
    RfsPlanWriter plans;
    void *indexer;
    uint64_t offset;
    GString *fragments, *own_bytes, *payload; /* of one record */
} RfsDerivedWriter;

void rfs_derived_writer_init(RfsDerivedWriter *writer, const RfsShard *shard, RfsWriter *file);
void rfs_derived_writer_clear(RfsDerivedWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsDerivedWriter, rfs_derived_writer_clear)

/* Adds the message, which has these steps of the episode. If it is past a limit, it is damaged. */
RFS_MUST_USE bool rfs_derived_writer_add(RfsDerivedWriter *writer, RfsRange steps, GError **error);
void rfs_derived_writer_add_damaged(RfsDerivedWriter *writer, RfsRange steps, const char *cause);

/* Adds a damaged record for a damaged episode. */
RFS_MUST_USE bool rfs_derived_writer_pass_on_damage(RfsDerivedWriter *writer, GError **error);

void rfs_derived_writer_finish(RfsDerivedWriter *writer);
