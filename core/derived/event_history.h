/* What the other values of a run mean for one value of an event file.
 *
 * A job that is resumed from a checkpoint logs some steps again. So within a run and a tag, a value
 * at step S replaces the earlier ones at S or later, as in TensorBoard. Finding those takes a pass
 * over each file, whose result is saved. Once made, a history does not change. */
#pragma once

#include "derived/event_values.h"

RfsEventHistory *rfs_event_history_new(const RfsCutter *cutter, GError **error);
void rfs_event_history_free(RfsEventHistory *history);

/* Whether a later value replaces this one, whose tag has that name. */
bool rfs_value_is_replaced(const RfsEventHistory *history, const RfsRecord *record,
                           const RfsLoggedValue *value, const char *name);

/* The plugin that an earlier file of the shard's run has named for the tag. */
RfsPlugin rfs_inherited_plugin(const RfsEventHistory *history, const RfsShard *shard,
                               const char *name);

/* Appends a shard's run, and all that the other files mean for it. */
void rfs_put_event_history(GString *out, const RfsCutter *cutter, const RfsShard *shard);

/* The shard's folder below the collection's, or "." as in TensorBoard. */
RfsBytes rfs_run_of(const RfsCollection *collection, const RfsShard *shard);
