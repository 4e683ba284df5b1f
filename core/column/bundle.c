#include "column/bundle.h"

#include "base/bytes_table.h"
#include "base/numbers.h"
#include "column/cells.h"
#include "column/record_pass.h"

#define SINGLE_COLUMNS 2
#define BAND_BYTES (2 * RFS_MIB)
#define PAGE_BYTES (16 * RFS_KIB)

/* A page is found by the first row of its band and its first key, and a cell on it by a tag: its
 * key and its row in the band. */
#define KEY_BITS 16
#define KEY_MASK ((1U << KEY_BITS) - 1)
#define ROW_BITS 10
G_STATIC_ASSERT(RFS_MAX_FEATURE_KEYS <= 1 << KEY_BITS);

struct RfsBundle {
    RfsParts *parts;
    RfsBundleCellMaker make;
    const void *data;
    GHashTable *indexes[2]; /* from a key to its index, by is_sequence */
    _Atomic uint8_t singles_built[];
};

typedef struct {
    uint32_t tag;
    uint32_t start, size; /* in the band's cells */
} Entry;

typedef struct {
    const RfsBundle *bundle;
    RfsWriter *writer;
    uint64_t first_row;
    GArray *entries;
    GString *cells;
} Band;

static int compare_tags(const void *a, const void *b)
{
    return rfs_compare(rfs_load32(a), rfs_load32(b));
}

/* A page is the number of cells, their tags, and then a page of cells as in a column. */
static void write_page(const Band *band, uint32_t first_key, const Entry *entries, uint32_t count)
{
    g_autoptr(GString) page = g_string_new(NULL);

    rfs_put32(page, count);
    for (uint32_t i = 0; i < count; i++)
        rfs_put32(page, entries[i].tag);
    rfs_put32(page, count);
    for (uint32_t i = 0, start = 0; i < count; start += entries[i++].size)
        rfs_put32(page, start);
    for (uint32_t i = 0; i < count; i++)
        rfs_put(page, rfs_bytes(band->cells->str + entries[i].start, entries[i].size));
    rfs_writer_add(band->writer, RFS_SECTION_CELLS, band->first_row << KEY_BITS | first_key,
                   rfs_bytes_of_string(page));
}

static void write_band(Band *band)
{
    uint32_t count = band->entries->len, first = 0, first_key = 0;
    size_t size = 0;

    g_array_sort(band->entries, compare_tags);
    const Entry *entries = (const Entry *)band->entries->data;
    for (uint32_t i = 0; i < count; size += 8 + entries[i++].size) {
        if (size < PAGE_BYTES || entries[i].tag >> ROW_BITS == entries[i - 1].tag >> ROW_BITS)
            continue;
        write_page(band, first_key, entries + first, i - first);
        first = i;
        first_key = entries[i].tag >> ROW_BITS;
        size = 0;
    }
    write_page(band, first_key, count ? entries + first : NULL, count - first);
    g_array_set_size(band->entries, 0);
    g_string_truncate(band->cells, 0);
}

/* Each cell that is not empty follows its key's index and its size, 4 bytes each. */
static void make_row(void *data, const RfsRecord *record, const RfsExample *example, GString *out)
{
    const RfsBundle *bundle = ((const Band *)data)->bundle;

    for (uint32_t i = 0; i < example->feature_count; i++) {
        const RfsFeature *feature = &example->features[i];
        size_t start = out->len + 8;
        void *key;

        if (!g_hash_table_lookup_extended(bundle->indexes[feature->is_sequence], &feature->key,
                                          NULL, &key))
            continue;
        rfs_put64(out, GPOINTER_TO_UINT(key));
        bundle->make(bundle->data, GPOINTER_TO_UINT(key), example, feature, out);
        rfs_store32((uint8_t *)out->str + start - 4, (uint32_t)(out->len - start));
        if (out->len == start)
            g_string_truncate(out, start - 8);
    }
}

static void take_row(void *data, uint64_t number, RfsParser *made)
{
    Band *band = data;

    if ((number - band->first_row) >> ROW_BITS ||
        band->cells->len + band->entries->len * sizeof(Entry) >= BAND_BYTES) {
        write_band(band);
        band->first_row = number;
    }
    while (made->rest.size) {
        const uint8_t *head = rfs_take(made, 8).data;
        Entry entry = {rfs_load32(head) << ROW_BITS | (uint32_t)(number - band->first_row),
                       (uint32_t)band->cells->len, rfs_load32(head + 4)};

        rfs_put(band->cells, rfs_take(made, entry.size));
        g_array_append_val(band->entries, entry);
    }
}

static bool build(void *bundle, RfsShard *shard, RfsWriter *writer, RfsProgress *progress,
                  GError **error)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    g_autoptr(GString) cells = g_string_new(NULL);
    Band band = {bundle, writer, 0, entries, cells};

    if (!rfs_pass_over_records(shard, (RfsRecordPass){make_row, take_row, &band}, progress, error))
        return false;
    write_band(&band);
    return true;
}

RfsBundle *rfs_bundle_new(size_t shard_count, const GPtrArray *keys, RfsBytes recipe_of_cells,
                          RfsBundleCellMaker make, const void *data)
{
    RfsBundle *bundle = g_malloc0(sizeof *bundle + shard_count);
    g_autoptr(GString) recipe = g_string_new("bundle");

    *bundle = (RfsBundle){.make = make, .data = data};
    rfs_put_sized(recipe, recipe_of_cells);
    for (int i = 0; i < 2; i++)
        bundle->indexes[i] = rfs_bytes_table_new(NULL);
    for (unsigned i = 0; i < keys->len; i++) {
        RfsKeyStats *key = keys->pdata[i];
        g_hash_table_insert(bundle->indexes[key->is_sequence], &key->key, GUINT_TO_POINTER(i));
        rfs_put_sized(recipe, key->key);
        rfs_put_varint(recipe, key->is_sequence);
    }
    bundle->parts = rfs_parts_new(shard_count, rfs_bytes_of_string(recipe), build, bundle);
    return bundle;
}

void rfs_bundle_free(RfsBundle *bundle)
{
    rfs_parts_free(bundle->parts);
    for (int i = 0; i < 2; i++)
        g_hash_table_unref(bundle->indexes[i]);
    g_free(bundle);
}

RfsParts *rfs_bundle_parts(const RfsBundle *bundle)
{
    return bundle->parts;
}

RfsParts *rfs_bundle_claim_build(RfsBundle *bundle, const RfsShard *shard, RfsParts *single)
{
    _Atomic uint8_t *built = &bundle->singles_built[shard->number];

    if (*built >= SINGLE_COLUMNS) /* which keeps the count from wrapping around */
        return bundle->parts;
    return ++*built > SINGLE_COLUMNS ? bundle->parts : single;
}

RfsBlock *rfs_bundle_page(RfsSaved *part, uint32_t key, uint64_t row, RfsPagePlace *place,
                          GError **error)
{
    RfsPagePlace last; /* of the band */

    if (!rfs_saved_find(part, RFS_SECTION_CELLS, row << KEY_BITS | KEY_MASK, &last, error) ||
        !rfs_saved_find(part, RFS_SECTION_CELLS, (last.first & ~(uint64_t)KEY_MASK) | key, place,
                        error))
        return NULL;
    place->first = last.first >> KEY_BITS;
    place->next = last.next >> KEY_BITS;
    return rfs_saved_page(part, place->index, error);
}

bool rfs_bundle_cell(RfsBytes page, uint32_t key, uint64_t row, RfsBytes *cell)
{
    RfsParser parser = {.rest = page};
    uint64_t count = rfs_take(&parser, 4).size ? rfs_load32(page.data) : 0;
    RfsBytes tags = rfs_take(&parser, 4 * count);
    uint32_t tag = key << ROW_BITS | (uint32_t)row;

    if (parser.failed || row >> ROW_BITS)
        return false;

    const uint8_t *found = bsearch(&tag, tags.data, count, 4, compare_tags);
    *cell = (RfsBytes){0};
    return !found || rfs_page_cell(parser.rest, (uint64_t)(found - tags.data) / 4, cell);
}
