/* The filter on a feature's values. */
#pragma once

#include "view/view.h"

/* `condition` is KEY-OP-VALUE. It is only checked here; the work waits until the view is counted.
 */
RfsView *rfs_view_new_where(RfsView *parent, const char *condition, GError **error);
