/* Names that are numbers. */
#pragma once

#include "base/numbers.h"
#include "base/text.h"
#include "present/media.h"
#include "tree/file.h"

/* Digits in the names of a folder of `count` things. */
static inline unsigned rfs_name_width(uint64_t count)
{
    return count > 100000000 ? rfs_digit_count(count - 1) : 8;
}

/* Digits in the number of one of a record's `count` values. It is the same for all records, unless
 * the key is declared with no bound. */
static inline unsigned rfs_value_width(const RfsKey *key, uint64_t count)
{
    uint64_t most =
        key->stats.max_bytes_count == RFS_ANY_COUNT ? count : key->stats.max_bytes_count;
    return most > 1000 ? rfs_digit_count(most - 1) : 3;
}

static inline void rfs_put_extension(GString *name, RfsMedia media)
{
    rfs_put_text(name, ".");
    rfs_put_text(name, rfs_media_extension(media));
}

/* Appends the name of a record's file in images/ or audio/, for the metadata files that refer to
 * it. Returns false if the record has no file. `presenter` is NULL if the values are encoded files
 * already. */
bool rfs_put_record_file_name(GString *out, const RfsItem *item, const RfsKey *key,
                              const RfsPresenter *presenter);
