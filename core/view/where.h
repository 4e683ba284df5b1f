/* The filter on a feature's values. */
#pragma once

#include "view/view.h"

/* `condition` is KEY-OP-VALUE. It is only checked here; the work waits until the view is counted.
 */
RfsView *rfs_view_new_where(RfsView *parent, const char *condition, GError **error);

/* The intact records that have a value of the named key, or else those that have none. */
RfsView *rfs_apply_has(RfsView *view, const char *text, GError **error);
RfsView *rfs_apply_lacks(RfsView *view, const char *text, GError **error);

/* Appends "eq, ne, ...". */
void rfs_put_comparisons(GString *out);
