/* The columns of all keys in one saved file for each shard, so that one pass builds them all.
 *
 * Rows are cut into bands, and a band into pages by key. A key's cells in a band are on one page,
 * which it shares with its neighbours if they are few, and empty cells take no room. So reading one
 * key costs little more than its own column would, however many keys there are. */
#pragma once

#include "column/key_stats.h"
#include "column/parts.h"

typedef struct RfsBundle RfsBundle;

/* Appends the cell of a feature, whose key is number `key`. */
typedef void (*RfsBundleCellMaker)(const void *data, uint32_t key, const RfsExample *example,
                                   const RfsFeature *feature, GString *cell);

/* A key is known by its index in `keys`, which are RfsKeyStats and borrowed, as `data` is. */
RfsBundle *rfs_bundle_new(size_t shard_count, const GPtrArray *keys, RfsBytes recipe_of_cells,
                          RfsBundleCellMaker make, const void *data);
void rfs_bundle_free(RfsBundle *bundle);

RfsParts *rfs_bundle_parts(const RfsBundle *bundle);

/* Counts a wish to build one key's column for a shard, and returns what to build. That is `single`
 * the first few times. Then more will likely follow, and it is the bundle. Thread-safe. */
RfsParts *rfs_bundle_claim_build(RfsBundle *bundle, const RfsShard *shard, RfsParts *single);

/* The page with the key's cell of `row`. `place` gets the rows of its band. */
RfsBlock *rfs_bundle_page(RfsSaved *part, uint32_t key, uint64_t row, RfsPagePlace *place,
                          GError **error);

/* `row` counts from the start of the band. Fails if the page is malformed. */
bool rfs_bundle_cell(RfsBytes page, uint32_t key, uint64_t row, RfsBytes *cell);
