#include "view/lookup.h"

#include "base/text.h"
#include "present/value_text.h"
#include "syntax/safe_name.h"
#include "view/arithmetic.h"
#include "view/buckets.h"
#include "view/dictionary.h"
#include "view/parallel_pass.h"

#include <limits.h>

#define EMPTY_NAME "~"
#define ID_MARK "~~" /* in the name of a value that is too long, between its start and its id */

typedef struct {
    RfsView view;
    RfsKey *key;
} Lookup;

static const RfsViewType lookup_type = {rfs_map_to_itself, .copies = rfs_view_one_copy,
                                        .keeps_order = true};

RfsView *rfs_apply_by(RfsView *view, const char *text, GError **error)
{
    RfsKey *key = rfs_find_comparable(view, text, error);

    if (!key)
        return NULL;
    if (rfs_key_kind(key) == RFS_KIND_FLOAT || rfs_key_kind(key) == RFS_KIND_DOUBLE)
        return rfs_fail_null(error, RFS_ERROR_PATH, "%s holds floats, for which there is where",
                             text);

    Lookup *lookup = rfs_view_derive(view, &lookup_type, sizeof *lookup, view->count);
    lookup->key = key;
    return &lookup->view;
}

bool rfs_view_is_lookup(const RfsView *view)
{
    return view->type == &lookup_type;
}

static RfsDictionary *dictionary_of(const RfsView *lookup, GError **error)
{
    return rfs_dictionary_get(lookup, ((const Lookup *)lookup)->key, RFS_READS_EACH, error);
}

static bool number_of(const void *data, uint64_t number, RfsScoreCursors *cursors, uint32_t *score,
                      GError **error)
{
    *score = (uint32_t)number;
    return true;
}

/* Adds a pair of a record and an id for each value of each record. */
static bool invert(RfsDictionary *dictionary, RfsSorter *by_record, GError **error)
{
    const RfsCollection *collection = dictionary->collection;
    g_auto(RfsDictionaryCursor) terms = {0}, records = {0};
    g_auto(RfsSorterInput) input = {by_record};
    RfsTerm term = {0};

    if (dictionary->count &&
        !rfs_dictionary_term(dictionary, &terms, dictionary->count - 1, &term, error))
        return false;

    g_auto(RfsProgress) progress = {collection->context, "sorting", term.places.end};
    for (uint32_t id = 0, number; id < dictionary->count; id++) {
        if (!rfs_dictionary_term(dictionary, &terms, id, &term, error))
            return false;
        for (uint64_t place = term.places.start; place < term.places.end; place++)
            if (!rfs_pass_step(&progress, place, error) ||
                !rfs_dictionary_record(dictionary, &records, place, &number, error) ||
                !rfs_sorter_add_number(&input, number, collection->count, id, error))
                return false;
    }
    return true;
}

typedef struct {
    RfsBucketCursor copies; /* the view's positions, in a bucket for each record */
    RfsSorterInput by_id;
    uint32_t id_count;
} Join;

static bool add_copies(void *data, RfsPair record_and_id, GError **error)
{
    Join *join = data;
    RfsRange places;
    uint32_t position;

    if (!rfs_bucket_places(&join->copies, rfs_pair_number(record_and_id), &places, error))
        return false;
    for (uint64_t place = places.start; place < places.end; place++)
        if (!rfs_bucket_position(&join->copies, place, &position, error) ||
            !rfs_sorter_add_number(&join->by_id, record_and_id.value, join->id_count, position,
                                   error))
            return false;
    return true;
}

/* Adds a pair of an id and a position for each value of each of the view's records. */
static bool join_values(RfsView *lookup, RfsDictionary *dictionary, RfsSorter *by_id,
                        GError **error)
{
    RfsScorer scorer = {number_of, NULL, (uint32_t)lookup->collection->count,
                        .reads_nothing = true};
    g_autoptr(RfsBuckets) copies = rfs_sort_into_buckets(lookup, scorer, error);
    g_autoptr(RfsSorter) by_record = rfs_view_sorter(lookup);
    Join join = {{copies}, {by_id}, dictionary->count};
    bool is_joined = copies && invert(dictionary, by_record, error) &&
                     rfs_sorter_drain(by_record, add_copies, &join, error);

    rfs_bucket_cursor_clear(&join.copies);
    rfs_sorter_input_clear(&join.by_id);
    return is_joined;
}

static RfsBlock *build_table(void *data, GError **error)
{
    RfsView *lookup = data;
    RfsDictionary *dictionary = dictionary_of(lookup, error);

    if (!dictionary)
        return NULL;
    if (dictionary->reading != RFS_READS_EACH)
        return rfs_sort_into_buckets(lookup, rfs_id_scorer(dictionary, false), error);

    /* Records have several values, so the dictionary has no id for each record. */
    g_autoptr(RfsSorter) by_id = rfs_view_sorter(lookup);
    return join_values(lookup, dictionary, by_id, error)
               ? rfs_buckets_new(lookup, by_id, dictionary->count, error)
               : NULL;
}

static const RfsBlockKind tables = {build_table, .is_costly = true, .clear = rfs_buckets_clear};

/* The values of a lookup. Start from zeros. */
typedef struct {
    RfsDictionary *dictionary;
    RfsBlock *table; /* NULL for the whole collection */
    RfsBucketCursor buckets;
    RfsDictionaryCursor cursor;
    GString *name;
} Values;

static void clear_values(Values *values)
{
    rfs_bucket_cursor_clear(&values->buckets);
    g_clear_pointer(&values->table, rfs_block_unref);
    rfs_dictionary_cursor_clear(&values->cursor);
    g_string_free(values->name, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Values, clear_values)

static bool open_values(Values *values, RfsView *lookup, GError **error)
{
    values->name = g_string_new(NULL);
    if (!(values->dictionary = dictionary_of(lookup, error)))
        return false;
    if (rfs_view_is_whole(lookup))
        return true;
    values->buckets.buckets = values->table = rfs_view_table(lookup, &tables, error);
    return values->table;
}

static void put_name(GString *out, RfsKind kind, const RfsTerm *term, uint32_t id)
{
    if (kind != RFS_KIND_BYTES) {
        rfs_put_number(out, kind, rfs_term_integer(kind, term));
    } else if (!term->bytes.size) {
        rfs_put_text(out, EMPTY_NAME);
    } else if (term->is_cut || !rfs_put_spelled(out, term->bytes, NAME_MAX)) {
        rfs_put_spelled(g_string_truncate(out, 0),
                        rfs_bytes(term->bytes.data, MIN(term->bytes.size, RFS_CUT_TERM_HEAD)),
                        NAME_MAX);
        rfs_put_decimal(g_string_append(out, ID_MARK), id, 0);
    }
}

/* Sets the name, and gives the places of the value's records in the table or else in the
 * dictionary. */
static bool look_at(Values *values, uint32_t id, RfsRange *places, GError **error)
{
    RfsTerm term;

    g_string_truncate(values->name, 0);
    if (values->table) {
        if (!rfs_bucket_places(&values->buckets, id, places, error))
            return false;
        if (places->start == places->end)
            return true;
    }
    if (!rfs_dictionary_term(values->dictionary, &values->cursor, id, &term, error))
        return false;
    *places = values->table ? *places : term.places;
    put_name(values->name, rfs_key_kind(values->dictionary->key), &term, id);
    return true;
}

bool rfs_lookup_list(RfsView *lookup, uint64_t from,
                     bool (*emit)(void *data, uint64_t id, const char *name), void *data,
                     GError **error)
{
    g_auto(Values) values = {0};
    RfsRange places = {0};

    if (!open_values(&values, lookup, error))
        return false;
    for (uint64_t id = from; id < values.dictionary->count; id++) {
        if (!look_at(&values, (uint32_t)id, &places, error))
            return false;
        if (places.start < places.end && !emit(data, id, values.name->str))
            break;
    }
    return true;
}

typedef struct {
    RfsView view;
    uint64_t first_place;
} Found;

static bool map_found(RfsView *view, uint64_t *positions, size_t count, GError **error)
{
    g_auto(Values) values = {0};

    if (!open_values(&values, view->parent, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t place = ((Found *)view)->first_place + positions[i];
        uint32_t position;

        if (values.table ? !rfs_bucket_position(&values.buckets, place, &position, error)
                         : !rfs_dictionary_record(values.dictionary, &values.cursor, place,
                                                  &position, error))
            return false;
        positions[i] = position;
    }
    return true;
}

static bool parse_value(const RfsKey *key, char *name, RfsValue *value, GError **error)
{
    RfsKind kind = rfs_key_kind(key);

    if (kind == RFS_KIND_BYTES)
        return rfs_unspell(name + (strcmp(name, EMPTY_NAME) == 0), &value->bytes, error);
    return (kind == RFS_KIND_INT64
                ? g_ascii_string_to_signed(name, 10, INT64_MIN, INT64_MAX, &value->integer, NULL)
                : g_ascii_string_to_unsigned(name, 10, 0, UINT64_MAX, &value->natural, NULL)) ||
           rfs_fail(error, RFS_ERROR_PATH, "%s holds integers", key->name);
}

RfsView *rfs_lookup_find(RfsView *lookup, const char *name, uint64_t *id, GError **error)
{
    static const RfsViewType type = {map_found, .keeps_order = true};
    g_autofree char *text = g_strdup(name);
    const char *digits = strstr(name, ID_MARK);
    bool has_id = digits && rfs_eat(&digits, ID_MARK) && rfs_eat_digits(&digits, id);
    g_auto(Values) values = {0};
    RfsRange places = {0};
    uint32_t found = 0;
    RfsValue value;

    if (!open_values(&values, lookup, error) ||
        (!has_id && (!parse_value(values.dictionary->key, text, &value, error) ||
                     !rfs_dictionary_find(values.dictionary, value, &found, error))))
        return NULL;
    *id = has_id ? *id : found;
    if (*id < values.dictionary->count && !look_at(&values, (uint32_t)*id, &places, error))
        return NULL;
    if (places.start == places.end || (has_id && strcmp(name, values.name->str) != 0))
        return rfs_fail_null(error, RFS_ERROR_PATH, "no record of this view has that value of %s",
                             values.dictionary->key->name);

    Found *view = rfs_view_derive(lookup, &type, sizeof *view, places.end - places.start);
    view->first_place = places.start;
    return &view->view;
}
