/* The distinct values of a label. A saved set lets a mount list its classes without a pass over
 * every record. */
#pragma once

#include "decode/example.h"

/* A label is the bytes of a text, or the 8 little-endian bytes of an integer. */
static inline RfsBytes rfs_label_of(RfsKind kind, const RfsValue *value)
{
    return kind == RFS_KIND_BYTES ? value->bytes : rfs_bytes(&value->integer, 8);
}

typedef struct RfsLabelSet RfsLabelSet;

RfsLabelSet *rfs_label_set_new(void);
void rfs_label_set_free(RfsLabelSet *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsLabelSet, rfs_label_set_free)

/* `feature` may be NULL. Floats and negative integers are no labels. */
void rfs_label_set_add(RfsLabelSet *labels, const RfsExample *example, const RfsFeature *feature);

/* The same in two steps, of which the first needs no set. */
void rfs_put_label(GString *out, const RfsExample *example, const RfsFeature *feature);
void rfs_label_set_take(RfsLabelSet *labels, RfsParser *parser);

void rfs_put_label_set(GString *out, const RfsLabelSet *labels);

/* Adds what rfs_put_label_set() wrote. Fails if that is malformed. */
bool rfs_label_set_merge(RfsLabelSet *labels, RfsBytes page);

/* Borrowed RfsBytes in byte order, or NULL if the values were too many to be classes. */
GPtrArray *rfs_label_set_sorted(const RfsLabelSet *labels);

/* Adds any label, also a negative one. */
void rfs_label_set_insert(RfsLabelSet *labels, RfsBytes label);
bool rfs_label_set_has(const RfsLabelSet *labels, RfsBytes label);
