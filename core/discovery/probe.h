/* Telling what a file is from its content. */
#pragma once

#include "shard/shard.h"

/* Looks at the first and last few bytes of a file that has its source and container, and sets its
 * compression and sample. For a remote file with a version, the result is saved. */
RFS_MUST_USE bool rfs_probe(RfsShardFile *file, RfsIndexFolder *index_folder, RfsIdentity *identity,
                            GError **error);

/* For an unclear file that has to be a shard: inflates some of it, to tell damage from a sound
 * archive of something else. It may change the compression. */
RFS_MUST_USE bool rfs_probe_further(RfsShardFile *file, RfsIdentity *identity, GError **error);

/* Gives the first RFS_HEAD_SIZE bytes of a file that has been probed, inflated. */
RFS_MUST_USE bool rfs_read_head(const RfsShardFile *file, GString *head, GError **error);

/* The identity of a file that may well hold records, but is of a kind that is not read. */
RfsIdentity rfs_unreadable(const char *what);

/* Whether a remote file's path and headers are enough to know it by. */
bool rfs_has_version(const RfsSource *source);

/* The sample that probing gives a file which has a portable path. */
RFS_MUST_USE bool rfs_sample_ends(RfsSource *source, RfsDigest *sample, GError **error);

/* The compression and the identity, as they are saved. Taking returns whether all was there, since
 * earlier releases saved less. */
void rfs_put_finding(GString *out, const RfsShardFile *file, const RfsIdentity *identity);
bool rfs_take_finding(RfsParser *parser, RfsShardFile *file, RfsIdentity *identity);
