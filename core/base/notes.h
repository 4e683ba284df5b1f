/* The warnings and remarks about a collection, and the files that it skipped. Not thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *path;
    char *reason;
} RfsSkipped;

typedef struct {
    GPtrArray *warnings; /* of text */
    GPtrArray *remarks;  /* of text: choices made that the user may want to know of */
    GArray *skipped;     /* of RfsSkipped */
    const char *gap;     /* the first warning that says that records are missing, or NULL */
} RfsNotes;

void rfs_notes_init(RfsNotes *notes);
void rfs_notes_clear(RfsNotes *notes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsNotes, rfs_notes_clear)

void rfs_warn(RfsNotes *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A warning that records are missing. It makes the collection incomplete, unless `is_excused`. */
void rfs_note_gap(RfsNotes *notes, bool is_excused, const char *format, ...) G_GNUC_PRINTF(3, 4);

void rfs_remark(RfsNotes *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
void rfs_skip(RfsNotes *notes, const char *path, const char *reason);

/* Says that the file is in use, so it no longer counts as skipped. */
void rfs_note_side_file(RfsNotes *notes, const char *path);
