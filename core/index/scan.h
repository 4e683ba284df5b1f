/* The one pass over a shard that builds its index. */
#pragma once

#include "container/container.h"
#include "index/scan_input.h"
#include "index/shard_info.h"

/* Lets a higher room learn from the payloads, and add pages to the index, without a second pass. */
typedef struct {
    void *(*begin)(RfsWriter *writer, const RfsDecoder *decoder);

    /* Takes intact records in order. If a pager fails, so does the scan. */
    void (*add)(void *state, uint64_t record, const RfsFrame *frame);

    /* Writes its pages and fills in its part of `info`, whose count is final. */
    void (*finish)(void *state, RfsShardInfo *info);
    void (*free)(void *state);
} RfsScanListener;

typedef struct {
    RfsSource *source;
    const RfsContainer *container;
    RfsCompression compression;
    bool verify;
    const RfsDecoder *decoder;
    const RfsScanListener *listener;
    uint64_t most_records; /* or 0 for all */
    bool is_growing;       /* so an unfinished last record is left out */
    unsigned lead;         /* bytes before the first record */
    RfsSpanKeeper keeper;
} RfsScanRequest;

/* Damage is no failure: it goes into the index. Failures are read errors, a record past the size
 * limit, and a file that is rewritten meanwhile. */
RFS_MUST_USE bool rfs_scan(const RfsScanRequest *request, RfsWriter *writer, RfsProgress *progress,
                           GError **error);
