/* The files in which people name their classes. */
#pragma once

#include "base/error.h"
#include "base/notes.h"
#include "base/numbers.h"
#include "storage/source.h"

typedef struct {
    GHashTable *by_label; /* from a label less `first`, as a pointer, to its name or NULL */
    bool is_numbered;     /* the file gives the labels; otherwise they count its lines */
    uint64_t first;       /* the label of the first line; for numbered names, what is added */

    /* For a plain list: why its lines may not all be names, or all its names be lines. */
    unsigned blank_line; /* between two names, or 0 */
    bool may_have_title;
} RfsClassNames;

/* Where the names of some labels are to come from. */
typedef struct {
    RfsSourcePool *pool;
    const GPtrArray *paths;
    bool is_given; /* by the user, so it has to be usable; otherwise it only costs a warning */
} RfsNamesFiles;

/* For labels in this range. It leaves `names` empty if there is no usable file. It fails if files
 * disagree, or if it is in doubt which label a name belongs to. */
RFS_MUST_USE bool rfs_class_names_load(RfsClassNames *names, RfsNamesFiles files, RfsRange labels,
                                       RfsNotes *notes, GError **error);

/* The step of that which reads one file's `text`. Clear `names` even if it fails. */
RFS_MUST_USE bool rfs_class_names_parse(RfsClassNames *names, const char *text, const char *path,
                                        bool is_given, RfsRange labels, GError **error);

/* The labels that have names, as int64_t in no order. Negative ones are left out. */
GArray *rfs_named_labels(const RfsClassNames *names);

/* Warns, unless `count` is 0 or there are no names at all. */
void rfs_warn_of_unnamed(const RfsClassNames *names, RfsNamesFiles files, uint64_t count,
                         uint64_t lowest, RfsNotes *notes);

void rfs_class_names_clear(RfsClassNames *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsClassNames, rfs_class_names_clear)

/* NULL if it has none. */
static inline const char *rfs_class_name(const RfsClassNames *names, uint64_t label)
{
    return names->by_label
               ? g_hash_table_lookup(names->by_label, GSIZE_TO_POINTER(label - names->first))
               : NULL;
}
