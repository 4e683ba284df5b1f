/* What the records of one key show about its type. The indexing pass gathers it for each shard, and
 * the results are merged. Each guess is dropped at the first record that contradicts it, so most
 * keys cost nothing after a few records. */
#pragma once

#include "decode/example.h"
#include "tensor/form.h"

typedef enum {
    RFS_PATTERN_UNSEEN,
    RFS_PATTERN_HOLDS,
    RFS_PATTERN_FAILS,
} RfsPatternState;

/* A form that many records share. For bytes, it is the form of each value as a TensorProto. For a
 * feature list of numbers, it is the form of each step. For a short list of integers, its dims are
 * those integers. */
typedef struct {
    RfsPatternState state;
    RfsForm form;
} RfsPattern;

/* How a value's length can relate to the product of a shape. */
typedef enum {
    RFS_RATIO_1,
    RFS_RATIO_2,
    RFS_RATIO_3,
    RFS_RATIO_4,
    RFS_RATIO_8,
    RFS_RATIO_BASE64,
    RFS_RATIO_COUNT,
} RfsRatio;

typedef struct {
    RfsPattern pattern;
    uint32_t misfits[RFS_RATIO_COUNT]; /* a bit for each rule that a record has broken */
} RfsEvidence;

void rfs_evidence_add(RfsEvidence *evidence, const RfsExample *example, const RfsFeature *feature);
void rfs_put_evidence(GString *out, const RfsEvidence *evidence);
void rfs_evidence_merge(RfsEvidence *evidence, RfsParser *saved);

#define RFS_MAX_NEIGHBOUR_KEY 256

/* A *rule* guesses which other features give a key's shape. These are their keys. They point into
 * the struct, so do not move it. */
typedef struct {
    RfsBytes keys[3];
    unsigned count;
    char room[3][RFS_MAX_NEIGHBOUR_KEY];
} RfsNeighbours;

/* Finds the keys of the likeliest rule that no record has broken. Fails if there is none. */
bool rfs_evidence_neighbours(const RfsEvidence *evidence, RfsBytes key, RfsRatio ratio,
                             RfsNeighbours *neighbours);

/* Finds the keys of the height and the width, if each value has three bytes for each pixel. */
bool rfs_evidence_rgb_neighbours(const RfsEvidence *evidence, RfsBytes key,
                                 RfsNeighbours *neighbours);
