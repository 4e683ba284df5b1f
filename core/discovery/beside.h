/* The files that lie beside shards and describe them. */
#pragma once

#include "base/notes.h"
#include "lists/json_table.h"
#include "shard/shard.h"

/* Sets `*folder`, which the caller frees, to the one with the shard's side files, and returns
 * whether that is a change. */
bool rfs_enter_folder(char **folder, const RfsShard *shard);

/* Whether it exists, and no --exclude matches it. */
bool rfs_has_side_file(RfsSourcePool *pool, const char *path);

/* NULL if there is no such file, or with a warning if it is no JSON. `notes` may be NULL. */
json_t *rfs_load_json(RfsSourcePool *pool, const char *path, RfsNotes *notes);

static inline const char *rfs_json_text(const json_t *object, const char *key,
                                        const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

/* Each gives the paths of such files in all the shards' folders. The first is for TFDS's file of
 * the names of a key's classes. */
GPtrArray *rfs_find_labels_files(const GPtrArray *shards, RfsBytes key);
GPtrArray *rfs_find_label_maps(const GPtrArray *shards);
