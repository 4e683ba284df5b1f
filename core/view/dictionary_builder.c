#include "base/cancel.h"
#include "saved/sorter.h"
#include "view/dictionary.h"
#include "view/parallel_pass.h"

#define NUMBERS_PER_PAGE 4096
#define CUT_TERM_SIZE (RFS_CUT_TERM_HEAD + sizeof(RfsDigest))

/* Each value of each record is sorted as a pair of a term and the record's number. This bit of the
 * number says that the term is cut, and puts it after an uncut one with the same bytes. */
#define IS_CUT ((uint32_t)RFS_MAX_SORTED)

G_STATIC_ASSERT(RFS_MAX_TERM <= RFS_MAX_SORT_KEY);

typedef struct {
    const RfsDictionary *dictionary;
    RfsColumn *column;
    RfsSorter *by_term;
} Collecting;

static void add_to_digest(GChecksum *checksum, RfsKind kind, RfsPager *pager, RfsValue value)
{
    uint64_t number = kind == RFS_KIND_BYTES ? value.bytes.size : rfs_sortable(kind, value);

    rfs_digest_add(checksum, rfs_bytes(&number, sizeof number));
    while (kind == RFS_KIND_BYTES && value.bytes.size)
        rfs_digest_add(checksum, rfs_pager_take(pager, &value.bytes));
}

static bool add_value(RfsSorterInput *input, uint32_t record, const RfsValues *values,
                      RfsValue value, GError **error)
{
    uint8_t term[CUT_TERM_SIZE];

    if (values->kind != RFS_KIND_BYTES)
        return rfs_sorter_add_number(input, rfs_sortable(values->kind, value), UINT64_MAX, record,
                                     error);
    if (value.bytes.size <= RFS_MAX_TERM)
        return rfs_sorter_add(input, (RfsPair){value.bytes, record}, error);

    GChecksum *checksum = rfs_digest_begin();
    memcpy(term, value.bytes.data, RFS_CUT_TERM_HEAD);
    add_to_digest(checksum, values->kind, values->pager, value);
    RfsDigest digest = rfs_digest_end(checksum);
    memcpy(term + RFS_CUT_TERM_HEAD, &digest, sizeof digest);
    return rfs_sorter_add(input, (RfsPair){rfs_bytes(term, sizeof term), record | IS_CUT}, error);
}

static bool add_values(RfsSorterInput *input, uint32_t record, RfsValues values, RfsReading reading,
                       GError **error)
{
    RfsValue value;

    if (reading != RFS_READS_WHOLE_LIST) {
        for (bool wants = true; wants && rfs_values_next(&values, &value);
             wants = reading == RFS_READS_EACH)
            if (!add_value(input, record, &values, value, error))
                return false;
        return true;
    }

    GChecksum *checksum = rfs_digest_begin();
    while (rfs_values_next(&values, &value))
        add_to_digest(checksum, values.kind, values.pager, value);
    RfsDigest digest = rfs_digest_end(checksum);
    return rfs_sorter_add(input, (RfsPair){rfs_bytes(&digest, sizeof digest), record | IS_CUT},
                          error);
}

static bool check_limit(uint64_t count, GError **error)
{
    return count <= RFS_MAX_SORTED ||
           rfs_fail(error, RFS_ERROR_LIMIT, "sorting is limited to 2^31 records and values");
}

static bool collect_range(void *data, RfsRange range, GError **error)
{
    const Collecting *collecting = data;
    const RfsDictionary *dictionary = collecting->dictionary;
    g_auto(RfsSorterInput) input = {collecting->by_term};
    g_auto(RfsColumnCursor) cells = {0};
    g_auto(RfsCursor) index = {0};
    RfsRecord record;
    RfsValues values;

    for (uint64_t number = range.start; number < range.end; number++) {
        if ((number % 256 == 0 && !rfs_keep_going(error)) ||
            !rfs_collection_locate(dictionary->collection, number, &index, &record, error) ||
            !rfs_column_values(collecting->column, &record, &cells, &values, error))
            return false;
        if (!values.kind)
            continue;
        if (values.kind != rfs_key_kind(dictionary->key))
            return rfs_fail_malformed(error, &record.shard->index);
        if (!add_values(&input, (uint32_t)number, values, dictionary->reading, error) ||
            !rfs_pager_check(values.pager, error))
            return false;
    }
    rfs_sorter_input_clear(&input);
    return check_limit(rfs_sorter_count(collecting->by_term), error);
}

/* A section that is an array of numbers. */
typedef struct {
    RfsWriter *writer;
    unsigned section;
    uint64_t count;
    uint32_t page[NUMBERS_PER_PAGE];
} Numbers;

static void write_numbers(const Numbers *numbers, size_t count)
{
    if (count)
        rfs_writer_add(numbers->writer, numbers->section, numbers->count - count,
                       rfs_bytes(numbers->page, count * sizeof *numbers->page));
}

static void put_number(Numbers *numbers, uint32_t number)
{
    numbers->page[numbers->count++ % NUMBERS_PER_PAGE] = number;
    if (numbers->count % NUMBERS_PER_PAGE == 0)
        write_numbers(numbers, NUMBERS_PER_PAGE);
}

static void finish_numbers(const Numbers *numbers)
{
    write_numbers(numbers, numbers->count % NUMBERS_PER_PAGE);
}

typedef struct {
    const RfsDictionary *dictionary;
    RfsCellWriter *terms;
    Numbers records, ids;
    RfsSorterInput by_record; /* pairs of a record and its id; no sorter if there are no ids */

    uint32_t term_count;
    bool is_ordered;

    /* The latest term, whose cell is written once all its records are known. */
    RfsTerm term;
    uint8_t term_bytes[RFS_MAX_TERM];
    uint32_t last_record;
} Output;

static bool are_in_doubt(RfsTerm a, RfsTerm b)
{
    return (a.is_cut || b.is_cut) && MIN(a.bytes.size, b.bytes.size) > RFS_CUT_TERM_HEAD &&
           memcmp(a.bytes.data, b.bytes.data, RFS_CUT_TERM_HEAD) == 0;
}

static void end_term(Output *output)
{
    if (!output->term_count)
        return;

    GString *cell = rfs_cell_writer_row(output->terms, output->term_count - 1);
    rfs_put_varint(cell, output->term.places.start);
    rfs_put_varint(cell, output->records.count - output->term.places.start);
    rfs_put_varint(cell, output->term.is_cut);
    rfs_put(cell, output->term.bytes);
}

static void begin_term(Output *output, RfsTerm term)
{
    output->is_ordered &= !are_in_doubt(output->term, term);
    memcpy(output->term_bytes, term.bytes.data, term.bytes.size);
    output->term = (RfsTerm){
        rfs_bytes(output->term_bytes, term.bytes.size), term.is_cut, {output->records.count}};
    output->term_count++;
}

static bool put_value(void *data, RfsPair pair, GError **error)
{
    Output *output = data;
    RfsTerm term = {pair.key, pair.value & IS_CUT};
    uint32_t record = pair.value & ~IS_CUT;

    if (!output->term_count || term.is_cut != output->term.is_cut ||
        rfs_bytes_compare(term.bytes, output->term.bytes) != 0) {
        end_term(output);
        begin_term(output, term);
    } else if (record == output->last_record) {
        return true;
    }
    output->last_record = record;
    put_number(&output->records, record);
    return !output->by_record.sorter ||
           rfs_sorter_add_number(&output->by_record, record, output->dictionary->collection->count,
                                 output->term_count - 1, error);
}

static void write_facts(const Output *output, RfsWriter *writer)
{
    g_autoptr(GString) facts = g_string_new(NULL);
    RfsKind kind = rfs_key_kind(output->dictionary->key);
    bool holds_floats = kind == RFS_KIND_FLOAT || kind == RFS_KIND_DOUBLE;

    rfs_put_varint(facts, output->term_count);
    rfs_put_varint(facts, output->is_ordered);
    rfs_put_varint(facts, holds_floats && rfs_load64(output->term_bytes) == UINT64_MAX);
    rfs_writer_add(writer, RFS_DICTIONARY_FACTS, 0, rfs_bytes_of_string(facts));
}

/* Writes all but the ids. */
static bool write_terms(Output *output, RfsWriter *writer, const char *what, GError **error)
{
    const RfsDictionary *dictionary = output->dictionary;
    const RfsCollection *collection = dictionary->collection;
    g_autoptr(RfsCellWriter) terms = rfs_cell_writer_new(writer, RFS_DICTIONARY_TERMS);
    g_autoptr(RfsSorter) by_term = rfs_sorter_new(collection->index_folder, what);
    Collecting collecting = {dictionary, rfs_schema_column(collection->schema, dictionary->key),
                             by_term};

    output->terms = terms;
    if (!check_limit(collection->count, error) ||
        !rfs_column_prepare_all(collecting.column, collection->shards, error) ||
        !rfs_parallel_pass(collection->context, "sorting", collection->count, collect_range,
                           &collecting, error) ||
        !rfs_sorter_drain(by_term, put_value, output, error))
        return false;
    end_term(output);
    rfs_cell_writer_finish(terms, output->term_count);
    finish_numbers(&output->records);
    write_facts(output, writer);
    return true;
}

/* The records that were passed over have no value. */
static void skip_to_record(Output *output, uint64_t record)
{
    while (output->ids.count < record)
        put_number(&output->ids, output->term_count);
}

static bool put_id(void *output, RfsPair pair, GError **error)
{
    skip_to_record(output, rfs_pair_number(pair));
    put_number(&((Output *)output)->ids, pair.value);
    return true;
}

static bool write_ids(Output *output, GError **error)
{
    if (!rfs_sorter_drain(output->by_record.sorter, put_id, output, error))
        return false;
    skip_to_record(output, output->dictionary->collection->count);
    finish_numbers(&output->ids);
    return true;
}

bool rfs_build_dictionary(void *data, RfsWriter *writer, RfsProgress *progress, GError **error)
{
    const RfsDictionary *dictionary = data;
    g_autofree char *what = g_strconcat("sorting the values of ", dictionary->key->name, NULL);
    g_autoptr(RfsSorter) by_record =
        dictionary->reading == RFS_READS_EACH
            ? NULL
            : rfs_sorter_new(dictionary->collection->index_folder, what);
    g_autofree Output *output = g_new(Output, 1);

    *output =
        (Output){dictionary, .records = {writer, RFS_DICTIONARY_RECORDS},
                 .ids = {writer, RFS_DICTIONARY_IDS}, .by_record = {by_record}, .is_ordered = true};
    bool has_terms = write_terms(output, writer, what, error);
    rfs_sorter_input_clear(&output->by_record);
    return has_terms && (!by_record || write_ids(output, error));
}
