/* tfds/ and tfds-N/: a view as a data set of TensorFlow Datasets. */
#pragma once

#include "tree/folder.h"

/* `suffix` is what follows "tfds" in the folder's name, and `frames` is the encoding of the view's
 * all.tfrecord. It measures the view, and fails if TFDS could not read the result. */
RfsFolder *rfs_tfds_folder_new(RfsTree *tree, RfsView *view, const char *suffix,
                               const RfsEncoding *frames, GError **error);

/* Whether a file of this name would be taken for a part of that folder, if that is such a one. */
bool rfs_tfds_would_take(const RfsFolder *folder, const char *name);
