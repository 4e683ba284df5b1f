/* Filters that go by record number alone, and so read no record. Each takes a counted parent. */
#pragma once

#include "view/view.h"

RfsView *rfs_view_new_shards(RfsView *parent, RfsRange shards);
RfsView *rfs_view_new_split(RfsView *parent, const RfsSplit *split);
RfsView *rfs_view_new_intact(RfsView *parent);
