/* One record as flat features, whatever its decoder. All values point into the payload. */
#pragma once

#include "decode/values.h"

/* What a decoder notes about a key. Statistics keep them. */
enum {
    RFS_MARK_OPAQUE = 1 << 0,   /* a value is no message */
    RFS_MARK_REPEATED = 1 << 1, /* it is a list, however few values it has */
};

/* A key with its one step, or a feature list with any number. */
typedef struct {
    RfsBytes key;
    bool is_sequence;
    uint8_t marks;
    RfsKind kind;   /* of the first step that has one */
    uint32_t count; /* values of that kind, over all steps */
    uint32_t first_step;
    uint32_t step_count;
    uint32_t arrival;
} RfsFeature;

typedef enum {
    RFS_LOOKS_EMPTY,
    RFS_LOOKS_RIGHT, /* it has a field as the decoder's messages have them */
    RFS_LOOKS_WRONG,
} RfsLooks;

typedef struct RfsDecoder RfsDecoder;
typedef struct RfsLeaves RfsLeaves;
typedef struct RfsMessageTree RfsMessageTree;

/* Start from zeros, and reuse it for many payloads. */
typedef struct {
    RfsBytes payload;
    RfsPager *pager; /* of the payload, or NULL */
    RfsLooks looks;
    const char *problem; /* why it looks wrong, if the decoder can say */
    bool has_unknown_fields;
    bool is_tensor;       /* see tensor_records.h */
    RfsFeature *features; /* plain features, then feature lists, each by key */
    uint32_t feature_count;

    /* For decoders. */
    RfsStep *steps;
    uint32_t step_count;
    RfsRun *runs;
    uint32_t run_count;
    uint32_t feature_room, step_room, run_room;
    GStringChunk *copies;
    RfsLeaves *leaves;
    RfsMessageTree *tree;
} RfsExample;

void rfs_example_clear(RfsExample *example);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsExample, rfs_example_clear)

const RfsFeature *rfs_example_find(const RfsExample *example, RfsBytes key, bool is_sequence);

RfsValues rfs_step_values(const RfsExample *example, const RfsStep *step);

/* None if `feature` is NULL. */
RfsValues rfs_feature_values(const RfsExample *example, const RfsFeature *feature);

/* The feature must have one. It is quicker than an iterator. */
RfsValue rfs_feature_first(const RfsExample *example, const RfsFeature *feature);

/* The first value of a plain feature, if it has one of that kind. */
bool rfs_example_first(const RfsExample *example, RfsBytes key, RfsKind kind, RfsValue *value);

/* For decoders: appends to the array `ITEMs`, which has an `ITEM_count` and an `ITEM_room`. */
#define RFS_APPEND(owner, item, ...)                                                               \
    do {                                                                                           \
        if ((owner)->item##_count == (owner)->item##_room) {                                       \
            (owner)->item##_room = 2 * (owner)->item##_room + 16;                                  \
            (owner)->item##s = g_realloc_n((owner)->item##s, (owner)->item##_room,                 \
                                           sizeof(__typeof__(*(owner)->item##s)));                 \
        }                                                                                          \
        (owner)->item##s[(owner)->item##_count++] = __VA_ARGS__;                                   \
    } while (0)

/* Starts on another payload, with no features. */
void rfs_example_begin(RfsExample *example, RfsBytes payload, RfsPager *pager);

/* Part of the payload in a form that stays readable even if that is paged, as keys have to. */
RfsBytes rfs_example_keep(RfsExample *example, RfsBytes bytes);

/* Puts the features in order. Of two with one key, the later to arrive stays. */
void rfs_example_sort(RfsExample *example);
