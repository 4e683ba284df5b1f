/* The first pass over a gzip, zlib or raw deflate file: inflates every member in turn, cuts the
 * result into spans, and finds its way past damage. It uses zlib, since only zlib reports where
 * blocks end. */
#pragma once

#include "codec/codec.h"

/* Deflate in its three wrappings: gzip, zlib, and none, as in a zip archive. */
extern const RfsCodec rfs_codec_gzip, rfs_codec_zlib, rfs_codec_deflate;
