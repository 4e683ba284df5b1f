/* The files that tell TFDS what a view's features are: features.json and those of class names. */
#pragma once

#include "lists/json_table.h"
#include "view/view.h"

/* Appends each file with rfs_put_side_file(). The view must be counted. */
RFS_MUST_USE bool rfs_put_tfds_side_files(GString *out, RfsView *view, GError **error);

/* Appends the name and then the content, each with its size. */
void rfs_put_side_file(GString *out, const char *name, RfsBytes content);
void rfs_put_json_file(GString *out, const char *name, const json_t *json);

/* The file of this name that lies beside the shards. NULL unless all of them have the same. */
json_t *rfs_load_common_json(const RfsCollection *collection, const char *name);
