/* Telling what kind of text a person's file holds. */
#pragma once

#include "lists/text_table.h"

typedef enum {
    RFS_TEXT_LINES,
    RFS_TEXT_CSV,
    RFS_TEXT_TSV,
    RFS_TEXT_JSON,
    RFS_TEXT_OTHER, /* a language that we do not read, such as YAML */
} RfsTextForm;

/* By the extension, in any case. */
RfsTextForm rfs_text_form(const char *path);

static inline char rfs_usual_separator(RfsTextForm form)
{
    return form == RFS_TEXT_TSV ? '\t' : ',';
}

#define RFS_STRUCTURED "markup or code, such as YAML or XML"

/* Whether `text` is clearly that. A line such as [PAD], </s> or `Size: large` is not enough, since
 * a plain list may have those. */
bool rfs_is_structured(const char *text, RfsTextForm form);

/* Reads `text` as a table of that form. Other languages are refused. */
RfsTextTable *rfs_text_table_of_form(const char *text, RfsTextForm form, GError **error);

/* Whether a spreadsheet would run a cell that starts with this character. */
static inline bool rfs_starts_formula(char first)
{
    return first && strchr("=+-@\t\r", first);
}
