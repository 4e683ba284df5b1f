/* The classes of a collection: the labels that occur or are declared, each with the name of its
 * folder. */
#pragma once

#include "lists/class_names.h"
#include "schema/schema.h"

typedef struct {
    RfsBytes label; /* see rfs_label_of() */
    char *folder;
    char *sort_key; /* the folder with _ for each byte outside ASCII */
} RfsClass;

typedef struct {
    RfsClass *all; /* in the order of their folders, so that the index is the id tools assign */
    size_t count;
    RfsKind kind;
    bool is_one_hot;     /* a label is the place of the 1 among a record's values */
    RfsClassNames names; /* of integer labels */

    RfsLabelSet *labels;
    GHashTable *by_label, *by_folder;
    GString *name_list; /* made on first use */
} RfsClasses;

/* The distinct values of the label that the indexes have. Negative ones are not among them. */
RfsLabelSet *rfs_load_labels(RfsContext *context, const GPtrArray *shards, const RfsSchema *schema,
                             GError **error);

/* Takes over `labels`, and adds those that are declared. It sets `*classes` to NULL if there are
 * none or too many. */
RFS_MUST_USE bool rfs_classes_load(const RfsSchema *schema, RfsLabelSet *labels,
                                   RfsNamesFiles names_files, RfsNotes *notes, RfsClasses **classes,
                                   GError **error);
void rfs_classes_free(RfsClasses *classes);

/* A JSON list of distinct names for the integer labels from 0 up, as Hugging Face's ClassLabel has
 * them. It is empty text if the labels are too high for that, or negative. It is made once, and
 * lasts as long as the classes. Thread-safe. */
RfsBytes rfs_classes_name_list(RfsClasses *classes);

/* The place of the first value that is not 0, or -1. */
int64_t rfs_hot_place(RfsValues values);

/* The class of a record with these label values, or NULL. */
const RfsClass *rfs_classes_of(const RfsClasses *classes, RfsValues values);
const RfsClass *rfs_classes_find(const RfsClasses *classes, const char *folder);
