#pragma once

#include "discovery/discovery.h"

/* Notes what looks wrong about open shards, though none of it is damage: a shard that ends early,
 * and other records among Examples. `shards` are those of `discoveries`. */
void rfs_check_shards(const GArray *discoveries, const GPtrArray *shards, RfsNotes *notes);
