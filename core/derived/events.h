/* TensorBoard's event files. An Event is an episode, and each value that it logs is a step. */
#pragma once

#include "derived/cutter.h"

extern const RfsEpisodeFormat rfs_episodes_of_events;

/* Whether any shard starts as an event file does. */
RFS_MUST_USE bool rfs_find_events(const RfsCollection *collection, bool *has_events,
                                  GError **error);

/* The same for advice, which must read nothing. It goes by the names, as TensorBoard does. */
bool rfs_seems_to_hold_events(const RfsCollection *collection);

/* What to do about records that have no features. */
const char *rfs_advice_on_decoding(const RfsCollection *collection);
