#include "base/notes.h"

static void clear_skipped(void *element)
{
    RfsSkipped *skipped = element;

    g_free(skipped->path);
    g_free(skipped->reason);
}

void rfs_notes_init(RfsNotes *notes)
{
    notes->gap = NULL;
    notes->warnings = g_ptr_array_new_with_free_func(g_free);
    notes->remarks = g_ptr_array_new_with_free_func(g_free);
    notes->skipped = g_array_new(false, false, sizeof(RfsSkipped));
    g_array_set_clear_func(notes->skipped, clear_skipped);
}

void rfs_notes_clear(RfsNotes *notes)
{
    g_ptr_array_unref(notes->warnings);
    g_ptr_array_unref(notes->remarks);
    g_array_unref(notes->skipped);
}

void rfs_warn(RfsNotes *notes, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(notes->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void rfs_note_gap(RfsNotes *notes, bool is_excused, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(notes->warnings, text);
    if (!is_excused && !notes->gap)
        notes->gap = text;
}

void rfs_remark(RfsNotes *notes, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(notes->remarks, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void rfs_skip(RfsNotes *notes, const char *path, const char *reason)
{
    RfsSkipped skipped = {g_strdup(path), g_strdup(reason)};
    g_array_append_val(notes->skipped, skipped);
}

void rfs_note_side_file(RfsNotes *notes, const char *path)
{
    g_autofree char *whole =
        strstr(path, "://") ? g_strdup(path) : g_canonicalize_filename(path, NULL);

    for (unsigned i = notes->skipped->len; i--;)
        if (strcmp(g_array_index(notes->skipped, RfsSkipped, i).path, whole) == 0)
            g_array_remove_index(notes->skipped, i);
}
