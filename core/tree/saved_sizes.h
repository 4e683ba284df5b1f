/* Saved sizes, for encodings whose items can be measured only by rendering them. */
#pragma once

#include "tree/file.h"

typedef struct RfsSizes RfsSizes;

RfsSizes *rfs_sizes_new(void);
void rfs_sizes_free(RfsSizes *sizes);

/* A digest of everything in the schema and the options that affects a rendering. */
RfsDigest rfs_sizes_recipe(const RfsView *view, unsigned version);

/* The column that a file's items consult: that of its saved sizes, or its encoding's, or NULL. */
RfsColumn *rfs_file_column(const RfsFile *file);

/* The `measure` of an encoding with saved sizes, unless it has its own. Sizes are measured in the
 * root view. A record that is damaged or cannot be rendered has size 1. */
bool rfs_sizes_measure(const RfsItem *item, uint64_t *size, GError **error);

/* A `measure` for items that contain their record's file name, whose width depends on the view. */
bool rfs_sizes_measure_with_name(const RfsItem *item, uint64_t *size, GError **error);

/* For an encoding that uses the saved sizes of another. */
RfsColumn *rfs_sizes_column_of(const RfsFile *file, const RfsEncoding *encoding);

/* The label's column, if the file is a table of nothing else. It then needs no record. */
RfsColumn *rfs_file_only_column(const RfsFile *file);
