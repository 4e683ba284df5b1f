/* The values that one TensorBoard Event logs. */
#pragma once

#include "derived/cutter.h"

/* Saved files hold these numbers. */
typedef enum {
    RFS_PLUGIN_UNNAMED,
    RFS_PLUGIN_SCALARS,
    RFS_PLUGIN_IMAGES,
    RFS_PLUGIN_TEXT,
    RFS_PLUGIN_OTHER,
} RfsPlugin;

typedef struct {
    RfsPager *pager;
    RfsValue wall_time;
    int64_t step;
    uint32_t index; /* in its Event */
    RfsBytes tag;
    RfsPlugin plugin; /* writers may name it only with a tag's first value */
    RfsBytes fields;  /* of the Summary.Value */
} RfsLoggedValue;

typedef bool (*RfsValueVisitor)(void *data, const RfsLoggedValue *value, GError **error);

/* Fails with RFS_ERROR_DAMAGE, before it shows any value, for a record that is no Event. */
RFS_MUST_USE bool rfs_visit_logged_values(const RfsEpisode *episode, RfsValueVisitor visit,
                                          void *data, GError **error);

/* A tag as the key of a table. */
char *rfs_tag_text(const RfsLoggedValue *value);

/* What a value holds. `pictures` and `text` have no kind if it has none. */
typedef struct {
    bool has_number;
    RfsValue number; /* a double */
    RfsValues pictures, text;
} RfsLoggedContent;

/* `plugin` is the one that its tag has. */
RfsLoggedContent rfs_logged_content(const RfsLoggedValue *value, RfsPlugin plugin);

/* The kinds of value that have no column. Saved files hold these numbers. */
typedef enum {
    RFS_UNSHOWN_HISTOGRAMS,
    RFS_UNSHOWN_AUDIO,
    RFS_UNSHOWN_HPARAMS,
    RFS_UNSHOWN_PR_CURVES,
    RFS_UNSHOWN_OTHER,
    RFS_UNSHOWN_KIND_COUNT,
} RfsUnshownKind;

/* The bit of its kind, for a value with no content. It is 0 if an earlier value told the kind. */
unsigned rfs_unshown_bit(const RfsLoggedValue *value, RfsPlugin plugin);
const char *rfs_unshown_name(RfsUnshownKind kind);
