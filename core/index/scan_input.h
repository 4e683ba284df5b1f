/* A shard's inflated bytes as a stream, for the pass that indexes it. It saves the seek points on
 * the way, and uses them when the search for a record has to step back. */
#pragma once

#include "codec/codec.h"
#include "saved/saved.h"
#include "storage/stream.h"

/* Where the spans go that a pass comes by, so that later reads find them. */
typedef struct {
    RfsDiskCache *cache; /* NULL for nowhere */
    const RfsDigest *shard;
} RfsSpanKeeper;

typedef struct {
    RfsStream *stream;
    RfsUnpacker *unpacker; /* NULL for a plain shard. Use it only once the stream has ended. */

    RfsSpanKeeper keeper; /* its user may set this and the next before reading */
    bool takes_crc;
    uint32_t crc; /* the CRC-32 of the stream, once that has ended */

    uint64_t crc_end;
    RfsSource *original, *source;
    RfsWriter *writer;
    RfsProgress *progress;
    uint64_t reported;
    GString *seek_point;
    RfsBytes newest; /* the span that ends where the unpacker stands */
    RfsBlock *earlier;
    uint64_t earlier_start;
    GString *unkept; /* the start of a plain shard's next span */
    uint64_t unkept_start;
} RfsScanInput;

void rfs_scan_input_init(RfsScanInput *input, RfsSource *source, RfsCompression compression,
                         RfsWriter *writer, RfsProgress *progress);
void rfs_scan_input_clear(RfsScanInput *input);
