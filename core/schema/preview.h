/* Features in a few words, for people. The text may hold users' bytes, so escape it. */
#pragma once

#include "schema/schema.h"
#include "shard/record_iterator.h"

typedef struct {
    uint32_t numbers, texts; /* how many values to show */
    size_t text_size;        /* in bytes, of each */
    bool omits_lone_quotes;  /* around the text of a feature that has one value */
} RfsPreview;

/* Appends the first values of a record's feature. Returns false if it has none. */
bool rfs_put_preview(GString *out, const RfsKey *key, const RfsExample *example,
                     RfsPreview preview);

/* Appends what that leaves unsaid, if anything: a shape, a count of values, or an image's size. */
void rfs_put_extent(GString *out, const RfsKey *key, const RfsExample *example, RfsPreview preview);

/* Appends how a key is stored in a collection of so many records, and its role and type. A declared
 * key has its bounds, unless `as_counted` is set and all shards were indexed. */
void rfs_put_key_description(GString *out, const RfsSchema *schema, const RfsKey *key,
                             uint64_t record_count, bool as_counted);

/* Appends up to `most` bytes of text in whole characters, and "..." if there is more. With a pager,
 * `most` must be less than a page. */
void rfs_put_start_of_text(GString *out, RfsPager *pager, RfsBytes text, size_t most);

/* Appends the start of the current record's payload, which must be intact: up to `text_size` bytes
 * if they are text, or else a hex dump of up to `hex_size`. "..." marks a cut. */
RFS_MUST_USE bool rfs_put_payload_preview(GString *out, const RfsRecordIterator *records,
                                          size_t text_size, size_t hex_size, bool *is_text,
                                          GError **error);

/* Whether only that can show the record, because its bytes are no features. */
static inline bool rfs_is_opaque(const RfsRecord *record, const RfsExample *example)
{
    return record->size && !example->feature_count && example->looks != RFS_LOOKS_RIGHT;
}

/* Whether the key has a type, and the record has a value that fits it. */
static inline bool rfs_key_tensor(const RfsKey *key, const RfsExample *example, RfsTensor *tensor)
{
    return key->typing && rfs_tensor_fit(tensor, &key->typing->type, example,
                                         rfs_key_feature(key, example), NULL) == RFS_FIT_OK;
}
