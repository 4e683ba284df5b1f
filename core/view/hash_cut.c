#include "view/hash_cut.h"

#include "base/crc.h"
#include "base/text.h"
#include "view/scores.h"
#include "view/tabled.h"

#include <inttypes.h>

#define BUCKET_COUNT 100

typedef struct {
    RfsTabled tabled; /* with no key, the whole payload counts */
    RfsRange buckets;
} HashCut;

/* Users' held-out sets stay the same only as long as this never changes. */
static bool has_bucket(const HashCut *cut, uint32_t crc)
{
    uint64_t bucket = rfs_mix(crc) % BUCKET_COUNT;
    return bucket >= cut->buckets.start && bucket < cut->buckets.end;
}

static uint32_t crc_of_first(RfsValues *values)
{
    RfsValue value;
    uint32_t crc = 0;

    if (!rfs_values_next(values, &value))
        return crc;
    if (values->kind == RFS_KIND_BYTES) {
        while (value.bytes.size)
            crc = rfs_crc(crc, rfs_pager_take(values->pager, &value.bytes));
        return crc;
    }

    char digits[sizeof "-9223372036854775808"];
    if (values->kind == RFS_KIND_UINT64)
        g_snprintf(digits, sizeof digits, "%" PRIu64, value.natural);
    else
        g_snprintf(digits, sizeof digits, "%" PRId64, value.integer);
    return rfs_crc(crc, rfs_bytes_of_text(digits));
}

/* The index's checksum of a line covers its newline too, which is taken out again. */
static uint32_t crc_of_payload(const RfsRecord *record)
{
    const RfsContainer *container = record->shard->container;
    uint32_t crc = rfs_crc_unmask(record->checksum);
    size_t framing = container->header_size + container->footer_size;

    return record->frame_size > record->size + framing ? rfs_crc_undo(crc, container->terminator)
                                                       : crc;
}

static RfsColumn *column_of(const RfsTabled *tabled)
{
    return tabled->key ? rfs_schema_column(tabled->view.collection->schema, tabled->key) : NULL;
}

static bool test_record(const void *data, uint64_t number, RfsScoreCursors *cursors,
                        uint32_t *score, GError **error)
{
    const HashCut *cut = data;
    RfsColumn *column = column_of(&cut->tabled);
    const RfsCollection *collection = cut->tabled.view.collection;
    RfsValues values = {0};
    RfsRecord record;

    if (!column && !rfs_collection_is_cut(collection)) /* so that a join moves no record */
        collection = rfs_collection_root(collection);
    if (!rfs_collection_locate(collection, number, &cursors->index, &record, error) ||
        (column && !rfs_column_values(column, &record, cursors->columns, &values, error)))
        return false;

    uint32_t crc = column ? crc_of_first(&values) : crc_of_payload(&record);
    *score = !record.damage && has_bucket(cut, crc);
    return rfs_pager_check(values.pager, error);
}

static RfsBlock *build_bitmap(const RfsTabled *tabled, GError **error)
{
    return rfs_filter_by_score(tabled->view.parent,
                               (RfsScorer){test_record, tabled, 1, column_of(tabled)}, error);
}

static bool eat_percent(const char **text, uint64_t *percent)
{
    return !g_ascii_isdigit(**text) ||
           (rfs_eat_number(text, percent) && rfs_eat(text, "pct") && *percent <= BUCKET_COUNT);
}

static RfsKey *find_hashable(const RfsView *view, const char *name, GError **error)
{
    RfsKey *key = rfs_view_find_key(view, name, error);

    if (key && (rfs_key_has_kind(key, RFS_KIND_FLOAT) || rfs_key_has_kind(key, RFS_KIND_DOUBLE)))
        return rfs_fail_null(error, RFS_ERROR_PATH,
                             "%s holds floats, and only bytes and integers can be hashed", name);
    return key;
}

RfsView *rfs_apply_hash(RfsView *view, const char *text, GError **error)
{
    const char *dash = strrchr(text, '-'), *range = dash ? dash + 1 : text;
    g_autofree char *name = dash ? g_strndup(text, (size_t)(dash - text)) : NULL;
    RfsRange buckets = {0, BUCKET_COUNT};
    RfsKey *key = NULL;

    if (!eat_percent(&range, &buckets.start) || !rfs_eat(&range, "..") ||
        !eat_percent(&range, &buckets.end) || *range)
        return NULL;
    if (buckets.start > buckets.end)
        return rfs_fail_null(error, RFS_ERROR_PATH, "the range runs backwards");
    if (name && !(key = find_hashable(view, name, error)))
        return NULL;

    HashCut *cut = rfs_view_new_filter(view, build_bitmap, key, sizeof *cut);
    cut->buckets = buckets;
    return &cut->tabled.view;
}
