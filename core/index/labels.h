/* The distinct values of a label. A saved set lets a mount list its classes without a pass over
 * every record. */
#pragma once

#include "format/example.h"

/* A label is the bytes of a text, or the 8 little-endian bytes of an integer. */
static inline RfsBytes rfs_label_of(RfsKind kind, const RfsValue *value)
{
    return kind == RFS_KIND_BYTES ? value->bytes : rfs_bytes(&value->integer, 8);
}

typedef struct RfsLabels RfsLabels;

RfsLabels *rfs_labels_new(void);
void rfs_labels_free(RfsLabels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsLabels, rfs_labels_free)

/* `feature` may be NULL. Floats and negative integers are no labels. */
void rfs_labels_add(RfsLabels *labels, const RfsExample *example, const RfsFeature *feature);

void rfs_put_labels(GString *out, const RfsLabels *labels);

/* Adds what rfs_put_labels() wrote. Fails if that is malformed. */
bool rfs_labels_merge(RfsLabels *labels, RfsBytes page);

/* Borrowed RfsBytes in byte order, or NULL if the values were too many to be classes. */
GPtrArray *rfs_labels_sorted(const RfsLabels *labels);
