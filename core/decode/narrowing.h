/* The `narrow` of each decoder. */
#pragma once

#include "decode/decoder.h"

uint64_t rfs_narrow_example(const RfsExample *example, const RfsFeatureFilter *filter,
                            const RfsPayloadSink *sink);

/* Only the entries of an Example's plain features, and only its other fields. */
void rfs_narrow_entries(const RfsExample *example, const RfsFeatureFilter *filter,
                        const RfsPayloadSink *sink);
void rfs_put_other_fields(const RfsExample *example, const RfsPayloadSink *sink);

/* Fields come in the order of their numbers, as writers put them. Unknown ones are left out. */
uint64_t rfs_narrow_message(const RfsExample *example, const RfsFeatureFilter *filter,
                            const RfsPayloadSink *sink);

/* Only marks the branches of a message's tree that would go. */
void rfs_prune_message(const RfsExample *example, const RfsFeatureFilter *filter);
