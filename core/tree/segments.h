/* What one record adds to a file: generated text, with ranges of the record spliced into it. */
#pragma once

#include "base/bytes.h"

typedef struct {
    uint64_t at;           /* in the text */
    uint32_t offset, size; /* in the record's frame */
} RfsSplice;

/* Append to `text` directly. */
typedef struct {
    GString *text;
    GString *splices; /* an array of RfsSplice */
    uint64_t spliced_size;
} RfsSegments;

static inline RfsSegments rfs_segments(void)
{
    return (RfsSegments){g_string_new(NULL), g_string_new(NULL)};
}

static inline void rfs_segments_clear(RfsSegments *segments)
{
    g_string_free(segments->text, true);
    g_string_free(segments->splices, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsSegments, rfs_segments_clear)

static inline RfsSegments *rfs_segments_reset(RfsSegments *segments)
{
    segments->text->len = segments->splices->len = segments->spliced_size = 0;
    return segments;
}

static inline void rfs_segments_splice(RfsSegments *segments, uint32_t offset, uint32_t size)
{
    RfsSplice splice = {segments->text->len, offset, size};

    rfs_put(segments->splices, rfs_bytes(&splice, sizeof splice));
    segments->spliced_size += size;
}

static inline uint64_t rfs_segments_size(const RfsSegments *segments)
{
    return segments->text->len + segments->spliced_size;
}
