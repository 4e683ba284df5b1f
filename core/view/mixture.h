/* Views that are made of several others. All of those lead to the root, so to the rest of the
 * program the root is the parent. docs/paths.md defines their orders, which can never change. */
#pragma once

#include "view/view.h"

/* See Operator in operators.c. */
RfsView *rfs_apply_concat(RfsView *view, const char *text, GError **error);
RfsView *rfs_apply_mix(RfsView *view, const char *text, GError **error);
