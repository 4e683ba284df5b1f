#include "view/dictionary.h"

#include <math.h>

#define SIGN ((uint64_t)1 << 63)

struct RfsDictionaries {
    size_t count;
    RfsDictionary *_Atomic slots[]; /* for each key and reading; NULL until its first use */
};

RfsDictionaries *rfs_dictionaries_new(const RfsCollection *collection)
{
    size_t count = collection->schema ? collection->schema->key_count * RFS_READING_COUNT : 0;
    RfsDictionaries *dictionaries = g_malloc0(sizeof *dictionaries + count * sizeof(void *));

    dictionaries->count = count;
    return dictionaries;
}

void rfs_dictionaries_free(RfsDictionaries *dictionaries)
{
    for (size_t i = 0; i < dictionaries->count; i++)
        g_free(dictionaries->slots[i]);
    g_free(dictionaries);
}

static bool load_facts(RfsDictionary *dictionary, GError **error)
{
    g_autoptr(RfsBlock) page = rfs_saved_load(&dictionary->saved, RFS_DICTIONARY_FACTS, error);

    if (!page)
        return false;

    RfsParser facts = {rfs_block_bytes(page)};
    dictionary->count = (uint32_t)rfs_take_up_to(&facts, RFS_MAX_SORTED);
    dictionary->is_ordered = rfs_take_up_to(&facts, 1);
    dictionary->has_nan = rfs_take_up_to(&facts, dictionary->count > 0);
    return !facts.failed || rfs_fail_malformed(error, &dictionary->saved);
}

typedef struct {
    const RfsDictionary *model;
    RfsDictionary *_Atomic *slot;
} Opening;

static bool open_dictionary(void *data, GError **error)
{
    const Opening *opening = data;

    if (*opening->slot)
        return true;

    g_autofree RfsDictionary *dictionary = g_new(RfsDictionary, 1);
    g_autoptr(GString) recipe = g_string_new("dictionary");
    *dictionary = *opening->model;

    const RfsCollection *collection = dictionary->collection;
    if (!rfs_collection_index(collection, collection->shards, error))
        return false;
    rfs_put_shards_recipe(recipe, collection->shards);
    rfs_put_varint(recipe, dictionary->reading << 1 | dictionary->key->stats.is_sequence);
    rfs_put(recipe, dictionary->key->stats.key);
    dictionary->saved =
        (RfsSaved){collection->index_folder, &collection->all_sources,
                   rfs_digest(rfs_bytes_of_string(recipe)), rfs_build_dictionary, dictionary};
    if (!load_facts(dictionary, error))
        return false;
    *opening->slot = g_steal_pointer(&dictionary);
    return true;
}

RfsKey *rfs_find_comparable(const RfsView *view, const char *name, GError **error)
{
    RfsKey *key = rfs_view_find_key(view, name, error);

    if (key && !rfs_key_kind(key))
        return rfs_fail_null(error, RFS_ERROR_PATH, "%s has %s", name,
                             key->stats.filled ? "values of several kinds" : "no values");
    return key;
}

RfsDictionary *rfs_dictionary_get(const RfsView *view, RfsKey *key, RfsReading reading,
                                  GError **error)
{
    const RfsCollection *collection = view->collection;
    RfsDictionary model = {collection, key, key->stats.max_count > 1 ? reading : RFS_READS_FIRST};
    size_t index = (size_t)(key - collection->schema->keys) * RFS_READING_COUNT + model.reading;
    RfsDictionary *_Atomic *slot = &rfs_view_dictionaries(view)->slots[index];

    if (!*slot && !rfs_cache_run_exclusively(rfs_view_cache(view), (const void *)slot,
                                             open_dictionary, &(Opening){&model, slot}, error))
        return NULL;
    return *slot;
}

static bool move_cursor(RfsDictionary *dictionary, RfsDictionaryCursor *cursor, unsigned section,
                        uint64_t row, GError **error)
{
    if (cursor->page && row >= cursor->place.first && row < cursor->place.next)
        return true;
    rfs_dictionary_cursor_clear(cursor);
    cursor->page = rfs_saved_page_at(&dictionary->saved, section, row, &cursor->place, error);
    return cursor->page;
}

static bool read_number(RfsDictionary *dictionary, RfsDictionaryCursor *cursor, unsigned section,
                        uint64_t row, uint64_t bound, uint32_t *number, GError **error)
{
    if (!move_cursor(dictionary, cursor, section, row, error))
        return false;
    row -= cursor->place.first;
    return (row < cursor->page->size / 4 &&
            (*number = rfs_load32(cursor->page->data + 4 * row)) < bound) ||
           rfs_fail_malformed(error, &dictionary->saved);
}

bool rfs_dictionary_id(RfsDictionary *dictionary, RfsDictionaryCursor *cursor, uint64_t number,
                       uint32_t *id, GError **error)
{
    return read_number(dictionary, cursor, RFS_DICTIONARY_IDS, number, dictionary->count + 1, id,
                       error);
}

bool rfs_dictionary_record(RfsDictionary *dictionary, RfsDictionaryCursor *cursor, uint64_t place,
                           uint32_t *number, GError **error)
{
    return read_number(dictionary, cursor, RFS_DICTIONARY_RECORDS, place,
                       dictionary->collection->count, number, error);
}

bool rfs_dictionary_term(RfsDictionary *dictionary, RfsDictionaryCursor *cursor, uint32_t id,
                         RfsTerm *term, GError **error)
{
    RfsParser cell = {0};

    if (!move_cursor(dictionary, cursor, RFS_DICTIONARY_TERMS, id, error))
        return false;
    cell.failed =
        !rfs_page_cell(rfs_block_bytes(cursor->page), id - cursor->place.first, &cell.rest);
    term->places.start = rfs_take_up_to(&cell, RFS_MAX_SORTED);
    term->places.end = term->places.start + rfs_take_up_to(&cell, dictionary->collection->count);
    term->is_cut = rfs_take_up_to(&cell, 1);
    term->bytes = cell.rest;
    return (!cell.failed &&
            (rfs_key_kind(dictionary->key) == RFS_KIND_BYTES || term->bytes.size == 8)) ||
           rfs_fail_malformed(error, &dictionary->saved);
}

bool rfs_dictionary_find(RfsDictionary *dictionary, RfsValue value, uint32_t *id, GError **error)
{
    RfsKind kind = rfs_key_kind(dictionary->key);
    uint64_t number = kind == RFS_KIND_BYTES ? 0 : GUINT64_TO_BE(rfs_sortable(kind, value));
    RfsBytes wanted = kind == RFS_KIND_BYTES ? value.bytes : rfs_bytes(&number, sizeof number);
    g_auto(RfsDictionaryCursor) cursor = {0};

    for (uint32_t low = 0, high = dictionary->count; low < high;) {
        RfsTerm term;

        if (!rfs_dictionary_term(dictionary, &cursor, *id = low + (high - low) / 2, &term, error))
            return false;

        int order = rfs_bytes_compare(term.bytes, wanted);
        if (!order && !term.is_cut)
            return true;
        *(order < 0 ? &low : &high) = *id + (order < 0);
    }
    *id = dictionary->count;
    return true;
}

uint64_t rfs_sortable(RfsKind kind, RfsValue value)
{
    if (kind == RFS_KIND_INT64 || kind == RFS_KIND_UINT64)
        return value.natural ^ (kind == RFS_KIND_INT64 ? SIGN : 0);

    RfsValue wide = {.precise = (kind == RFS_KIND_FLOAT ? value.real : value.precise) + 0.0};
    return isnan(wide.precise)   ? UINT64_MAX
           : wide.natural & SIGN ? ~wide.natural
                                 : wide.natural | SIGN;
}

RfsValue rfs_term_integer(RfsKind kind, const RfsTerm *term)
{
    return (RfsValue){.natural = rfs_sortable(kind, (RfsValue){.natural = GUINT64_FROM_BE(
                                                                   rfs_load64(term->bytes.data))})};
}
