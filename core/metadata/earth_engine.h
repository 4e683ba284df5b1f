/* The shapes of the patches that Earth Engine exports. Its mixer file gives their size. */
#pragma once

#include "schema/schema.h"

/* Gives the shape (height, width) to each numeric key that has no type yet and always holds that
 * many values. For a longer one it only suggests a type. */
void rfs_apply_mixer_files(RfsSchema *schema, const GPtrArray *shards, RfsNotes *notes);
