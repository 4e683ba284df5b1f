/* The views that compare records with each other by one key, which must have one kind. Each takes a
 * counted parent. docs/paths.md defines their orders, which can never change. */
#pragma once

#include "view/view.h"

/* See Operator in operators.c. */
RfsView *rfs_apply_sort(RfsView *view, const char *text, GError **error);
RfsView *rfs_apply_stratify(RfsView *view, const char *text, GError **error);
RfsView *rfs_apply_unique(RfsView *view, const char *text, GError **error);
RfsView *rfs_apply_balance(RfsView *view, const char *text, GError **error);
