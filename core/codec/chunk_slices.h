/* Reading the slices of large chunks in any order; see chunk_stream.h. Thread-safe. */
#pragma once

#include "codec/codec.h"

RfsBlock *rfs_load_chunk_slice(RfsSource *source, RfsSpanPiece piece, GError **error);

uint64_t rfs_chunk_run_up(RfsBytes seek_point);
RfsBlock *rfs_hold_chunk_streams(RfsSource *source, RfsBytes seek_point);
