/* A feature's values as text. Rendering must be fast, since it runs over millions of records. The
 * text must not change, since its sizes are saved. */
#pragma once

#include "base/spool.h"
#include "decode/example.h"

void rfs_put_number(GString *out, RfsKind kind, RfsValue value);

/* Appends numbers, one a line. */
void rfs_put_number_lines(RfsSpool *spool, RfsValues values);

typedef struct {
    bool as_list;      /* or else as its only value */
    bool is_raw;       /* bytes are never taken for text or media */
    bool nan_as_null;  /* and the infinities too */
    bool is_text;      /* bytes are always taken for text */
    bool hides_text;   /* text is described as other bytes are, so that all have one JSON type */
    bool hides_binary; /* bytes that are not text are null, for the same purpose */
    bool is_in_csv;    /* its quotes are doubled */
} RfsJsonStyle;

/* `pager` is that of a bytes value, or NULL. */
void rfs_put_json_value(RfsSpool *spool, RfsPager *pager, RfsKind kind, RfsValue value,
                        RfsJsonStyle style);

/* One step of a feature. */
void rfs_put_json_step(RfsSpool *spool, const RfsExample *example, const RfsStep *step,
                       RfsJsonStyle style);

/* All of a feature: its one step, or for a feature list, a list of them. */
void rfs_put_json_feature(RfsSpool *spool, const RfsExample *example, const RfsFeature *feature,
                          RfsJsonStyle style);

/* Doubles each quote in `out` from `start` on. */
void rfs_double_quotes(GString *out, size_t start);
