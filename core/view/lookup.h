/* A view's records by the values of one key, which holds integers or bytes. For the whole
 * collection that is the key's dictionary as it is saved. Any other view gets a table. */
#pragma once

#include "view/view.h"

/* It has the positions of its counted parent, and stands for the folder that lists the values. */
RfsView *rfs_apply_by(RfsView *view, const char *text, GError **error);
bool rfs_view_is_lookup(const RfsView *view);

/* Gives the id and the name of each value that the view has, from the id `from` on, until `emit`
 * returns false. */
RFS_MUST_USE bool rfs_lookup_list(RfsView *lookup, uint64_t from,
                                  bool (*emit)(void *data, uint64_t id, const char *name),
                                  void *data, GError **error);

/* The view of the records that have the value with this name. It is never empty. */
RfsView *rfs_lookup_find(RfsView *lookup, const char *name, uint64_t *id, GError **error);
