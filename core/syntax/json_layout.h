/* The punctuation of JSON that people read, such as info.json. Each call looks at the end of `out`
 * to see whether a comma is due, so there is no state to keep. */
#pragma once

#include "syntax/json_string.h"

/* Where an item goes: on the current line, or on a line of its own at this depth. */
typedef enum {
    RFS_JSON_INLINE,
    RFS_JSON_OUTER,
    RFS_JSON_INNER,
} RfsJsonPlace;

/* Starts an element of a list, or a member of an object. */
void rfs_json_start_item(GString *out, RfsJsonPlace place);

/* Each starts a member. `json` is its value, or the start of that. */
void rfs_json_member(GString *out, RfsJsonPlace place, const char *name, const char *json);
void rfs_json_count_member(GString *out, RfsJsonPlace place, const char *name, uint64_t count);
void rfs_json_text_member(GString *out, RfsJsonPlace place, const char *name, const char *text);

/* Ends a list whose elements are RFS_JSON_INNER. */
void rfs_json_end_list(GString *out);
