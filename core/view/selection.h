/* Filters that go by record number alone, and so read no record. Each takes a counted parent. */
#pragma once

#include "view/view.h"

RfsView *rfs_view_new_shards(RfsView *parent, RfsRange shards);
RfsView *rfs_apply_split(RfsView *view, const char *text, GError **error);
RfsView *rfs_view_new_intact(RfsView *parent);

/* Choosing by value leaves damaged records out. Where one of them may stand for many, that would
 * lose those unseen, so this fails for a view that has such a record. */
RFS_MUST_USE bool rfs_view_check_choosable(RfsView *view, GError **error);
