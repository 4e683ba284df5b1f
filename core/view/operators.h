/* The grammar of operators in paths. Each has one spelling: numbers take no leading zeros. */
#pragma once

#include "view/view.h"

/* Whether `name` starts with an operator's word, however wrong the rest may be. */
bool rfs_is_operator(const char *name);

/* Applies such an operator. This counts `view`, but leaves a new filter uncounted. */
RfsView *rfs_view_apply(RfsView *view, const char *name, GError **error);

/* Appends the forms of all operators, for an error message. */
void rfs_put_operator_forms(GString *out);
