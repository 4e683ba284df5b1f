/* hash-KEY-Apct..Bpct: a cut by a hash of each record, which holds when data is added. */
#pragma once

#include "view/view.h"

/* See Operator in operators.c. */
RfsView *rfs_apply_hash(RfsView *view, const char *text, GError **error);
