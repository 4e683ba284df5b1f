/* The dataset_info.json of TensorFlow Datasets. */
#pragma once

#include "discovery/candidates.h"
#include "storage/source.h"

/* The usual names of shards. */
#define RFS_TFDS_TEMPLATE "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"

/* Sets what such a file declares of each candidate. Where a search has found shards that the file
 * lists, it skips the other files in their folders, as TFDS would. It notes the shards that are
 * missing, and the splits that are absent. */
void rfs_tfds_apply(RfsSourcePool *pool, GArray *candidates, RfsNotes *notes);
