/* Flattening a nested message. Its leaves come in any order, each under a path of names, and those
 * with one path become one feature. Paths are remembered, since the next record has the same. */
#pragma once

#include "decode/example.h"

typedef struct RfsLeafPath RfsLeafPath;

struct RfsLeafPath {
    RfsBytes key;
    uint8_t marks;      /* for its feature; they last from record to record */
    uint64_t last_seen; /* for the decoder's own use */

    uint64_t record;
    uint32_t feature;
    const RfsLeafPath *list; /* of messages, in which each has at most one value of this leaf */

    /* If it is such a list itself. */
    uint64_t list_record;
    uint32_t element_count;
};

void rfs_leaves_begin(RfsExample *example);
void rfs_leaves_free(RfsLeaves *leaves);

/* Lengthens the current path by a name. Fails, with the example's problem, past the limit. */
bool rfs_leaves_enter(RfsExample *example, RfsBytes name);

/* Going back is setting the size that the path had. */
size_t rfs_leaves_path_size(const RfsExample *example);
void rfs_leaves_leave(RfsExample *example, size_t path_size);

/* Counts one more message of the list at the current path, and returns that list. */
const RfsLeafPath *rfs_leaves_add_element(RfsExample *example);

/* Adds values under the current path. Those of another kind than its first are left out. Gives
 * NULL once the record has more keys than a collection may. `list` is NULL, unless this is the one
 * value that the list's latest message has of the leaf. */
RfsLeafPath *rfs_leaves_add(RfsExample *example, RfsRun run, uint32_t count,
                            const RfsLeafPath *list);

/* A number that no earlier call returned, and never 0. */
uint64_t rfs_leaves_new_stamp(RfsExample *example);

void rfs_leaves_finish(RfsExample *example);

/* Where a feature's values belong in a list of messages, of which some lack the field. */
typedef struct {
    uint32_t count;          /* of messages; 0 if none lacks it, or it is in no such list */
    const uint32_t *indexes; /* of the message that each value is in */
} RfsSlots;

RfsSlots rfs_feature_slots(const RfsExample *example, const RfsFeature *feature);

/* Leaves the example without features, and returns false. `problem` must be static. */
bool rfs_example_refuse(RfsExample *example, const char *problem);

#define RFS_NOT_PROTOBUF "it is not valid protobuf"
#define RFS_TOO_DEEP "it is past the limit of 100 levels of nested messages"
#define RFS_TOO_MANY_FIELDS "it is past the limit of 2^22 fields in a record"
