/* A message as protobuf's rules leave it: the last scalar wins, a message that comes twice is
 * merged, one member of a oneof stays, and so does the last entry with each key of a map. */
#pragma once

#include "base/numbers.h"
#include "decode/descriptors.h"

/* One message, or some values of a field. Siblings are in the order of their fields' numbers, and
 * the entries of a map in that of their keys. */
typedef struct {
    const RfsFieldInfo *field;
    uint32_t end;   /* the index of the next branch that is not below this one */
    uint32_t count; /* of values; narrowing keeps a message's new size here */
    RfsRun run;
    RfsValue key;   /* of a map's entry; for values, the bytes of their feature's key */
    bool is_pruned; /* see narrowing.h */
} RfsBranch;

/* Consecutive fields that a message's type does not have. */
typedef struct {
    uint32_t owner; /* 1 more than the index of that message's branch; 0 for the outermost */
    RfsBytes fields;
} RfsUnknownFields;

struct RfsMessageTree {
    RfsBranch *items; /* each before those below it */
    uint32_t item_count, item_room;
    RfsUnknownFields *unknowns; /* by owner */
    uint32_t unknown_count, unknown_room;

    struct RfsOccurrence *occurrences;
    uint32_t occurrence_count, occurrence_room;
};

/* Sets the example's tree, or else its problem. */
bool rfs_message_tree_build(RfsExample *example, const RfsMessageType *type);
void rfs_message_tree_free(RfsMessageTree *tree);

/* NULL if the entry at `index` lacks one. */
const RfsBranch *rfs_entry_value(const RfsMessageTree *tree, uint32_t index);

/* The indexes in `unknowns` of those with that owner. */
RfsRange rfs_unknown_fields_of(const RfsMessageTree *tree, uint32_t owner);
