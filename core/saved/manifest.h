/* The manifest of a collection: all that its start would otherwise read from each shard and each
 * index, in one file.
 *
 * It is a table of notes. Each is found by a digest of all that it depends on, so a stale one is
 * simply not found. Those who make the notes give them their form. Thread-safe. */
#pragma once

#include "saved/saved.h"

#define RFS_PUBLISHED_MANIFEST "manifest.rfs"

typedef enum {
    RFS_MANIFEST_OWN,        /* of an ordinary index folder, for the files as they are here */
    RFS_MANIFEST_PUBLISHED,  /* for any copy of them; it is only read */
    RFS_MANIFEST_PUBLISHING, /* the same, while it is made */
} RfsManifestUse;

/* Gives the folder its manifest. `decoding` is all that shapes the indexes, and `sources` names the
 * collection. It starts out empty unless there is a sound one, but a published one must be sound.
 */
RFS_MUST_USE bool rfs_manifest_load(RfsIndexFolder *index_folder, RfsBytes decoding,
                                    RfsBytes sources, GError **error);

/* Writes it if it has changed, no more readable than `source`. One that is not being published is
 * only a shortcut, so that fails in silence, and is then dropped to save memory. */
RFS_MUST_USE bool rfs_manifest_save(RfsIndexFolder *index_folder, const RfsSource *source,
                                    GError **error);

/* From then on, no note is found or kept. Not thread-safe, and neither is saving. */
void rfs_manifest_drop(RfsIndexFolder *index_folder);

RfsManifestUse rfs_manifest_use(const RfsIndexFolder *index_folder);

/* The data is NULL if there is no such note. It lasts until that note is replaced or saved. */
RfsBytes rfs_manifest_find(RfsIndexFolder *index_folder, RfsDigest key);
void rfs_manifest_note(RfsIndexFolder *index_folder, RfsDigest key, RfsBytes note);

/* Says that the files have changed, so that only the notes that this process uses are saved. */
void rfs_manifest_outdate(RfsIndexFolder *index_folder);
