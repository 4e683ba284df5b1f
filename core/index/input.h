/* A shard's inflated bytes as a stream, for the pass that indexes it. It saves the seek points on
 * the way, and uses them when the search for a record has to step back. */
#pragma once

#include "index/saved.h"
#include "io/inflater.h"
#include "io/stream.h"

typedef struct {
    RfsStream *stream;
    RfsInflater *inflater; /* NULL for a plain shard. Use it only once the stream has ended. */

    RfsSource *source;
    RfsWriter *writer;
    RfsProgress *progress;
    uint64_t reported;
    GString *seek_point;
    RfsBytes newest; /* the span that ends where the inflater stands */
    RfsBlock *earlier;
    uint64_t earlier_start;
} RfsInput;

void rfs_input_init(RfsInput *input, RfsSource *source, RfsCompression compression,
                    RfsWriter *writer, RfsProgress *progress);
void rfs_input_clear(RfsInput *input);
