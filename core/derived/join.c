#include "derived/join.h"

#include "base/text.h"
#include "collection/meaning.h"
#include "decode/narrowing.h"
#include "derived/derived_writer.h"
#include "derived/episode_pass.h"
#include "derived/join_table.h"

#include <inttypes.h>

#define JOIN_VERSION 1
#define MATCHES_PAGE_SIZE (64 * RFS_KIB)

typedef struct {
    RfsCollection *parent;
    RfsJoinTable *table;
    RfsSource *sources; /* see RfsDerivation */
} Join;

static void free_join(void *data)
{
    Join *join = data;

    g_clear_pointer(&join->table, rfs_join_table_free);
    rfs_collection_free(join->parent);
    g_free(join->sources);
    g_free(join);
}

typedef struct {
    const RfsJoinTable *table;
    RfsDerivedWriter *records;

    /* The row of each record that has one. The last page is the first that is not full. */
    GString *matches;
    uint64_t page_count;

    const RfsExample *example; /* at hand */
    unsigned row;
} Builder;

static const RfsJoinColumn *column_at(const Builder *builder, unsigned index)
{
    return &g_array_index(builder->table->columns, RfsJoinColumn, index);
}

static bool stays(const void *data, RfsBytes key, bool is_sequence)
{
    const Builder *builder = data;

    for (unsigned i = 0; i < builder->table->columns->len; i++)
        if (rfs_bytes_equal(column_at(builder, i)->key, key))
            return !rfs_join_value(builder->table, builder->row, column_at(builder, i),
                                   builder->example, &(RfsValue){0});
    return true;
}

static void borrow(void *message, RfsBytes portion, bool is_old)
{
    rfs_message_borrow(message, portion);
}

static void put_joined(const Builder *builder, RfsMessageWriter *message)
{
    RfsPayloadSink sink = {borrow, message};
    RfsValue value;

    rfs_message_open(message, 1);
    rfs_narrow_entries(builder->example, &(RfsFeatureFilter){stays, builder, true}, &sink);
    for (unsigned i = 0; i < builder->table->columns->len; i++) {
        const RfsJoinColumn *column = column_at(builder, i);

        if (rfs_join_value(builder->table, builder->row, column, builder->example, &value))
            rfs_message_put_entry(message, column->key, column->kind, &value);
    }
    rfs_message_close(message);
    rfs_put_other_fields(builder->example, &sink);
}

static void flush_matches(Builder *builder)
{
    rfs_writer_add(builder->records->records.writer, RFS_SECTION_MATCHES, builder->page_count++,
                   rfs_bytes_of_string(builder->matches));
    g_string_truncate(builder->matches, 0);
}

static bool add_record(void *data, const RfsEpisode *episode, GHashTable **state, GError **error)
{
    Builder *builder = data;
    RfsDerivedWriter *records = builder->records;

    records->episode = episode;
    if (!(builder->example = episode->example))
        return rfs_derived_writer_pass_on_damage(records, error);
    rfs_message_begin(&records->message);
    if ((builder->row = rfs_join_row(builder->table, episode->example))) {
        put_joined(builder, &records->message);
        rfs_put32(builder->matches, builder->row);
    } else {
        rfs_message_borrow(&records->message, episode->example->payload);
    }
    if (builder->matches->len == MATCHES_PAGE_SIZE)
        flush_matches(builder);
    return rfs_derived_writer_add(records, (RfsRange){0, 1}, error);
}

static bool build_index(const void *data, RfsShard *shard, RfsWriter *writer, RfsProgress *progress,
                        GError **error)
{
    const Join *join = data;
    g_autoptr(GString) matches = g_string_new(NULL);
    g_auto(RfsDerivedWriter) records;
    Builder builder = {join->table, &records, matches};

    rfs_derived_writer_init(&records, shard, writer);
    if (!rfs_pass_over_episodes(join->parent, shard->parent, add_record, &builder, progress, error))
        return false;
    flush_matches(&builder);
    rfs_derived_writer_finish(&records);
    return true;
}

typedef struct {
    RfsCollection *joined;
    RfsProgress progress;
} Opening;

static bool open_shard(void *data, size_t index, GError **error)
{
    Opening *opening = data;
    const Join *join = opening->joined->state;
    RfsShard *parent = rfs_collection_shard(join->parent, index);
    RfsSource *source = &join->sources[index];
    g_autoptr(GString) recipe = g_string_new("join");

    memcpy(source, parent->source, sizeof *source);
    source->access = rfs_access_meet(source->access, join->table->access);
    rfs_put_varint(recipe, JOIN_VERSION);
    rfs_put_digest(recipe, &parent->index.name);
    rfs_put_digest(recipe, &parent->index.content);
    rfs_put_digest(recipe, &join->table->digest);

    RfsDerivation derivation = {rfs_digest(rfs_bytes_of_string(recipe)), build_index, join, source};
    return (opening->joined->shards->pdata[index] =
                rfs_shard_derive(parent, &derivation, &opening->progress, error));
}

static bool open_shards(RfsCollection *joined, GError **error)
{
    const GPtrArray *shards = joined->parent->shards;
    Opening opening = {joined, {joined->context, "joining"}};

    g_ptr_array_set_size(joined->shards, (int)shards->len);
    for (size_t i = 0; i < shards->len; i++)
        opening.progress.total += ((const RfsShard *)shards->pdata[i])->size;

    bool ok = rfs_scan_in_parallel(joined->context, shards->len, open_shard, &opening, error);
    rfs_progress_end(&opening.progress);
    return ok;
}

typedef struct {
    bool *is_matched; /* for each row */
    unsigned row_count, rows;
    uint64_t records;
} Matches;

static bool count_matches(RfsShard *shard, Matches *matches, GError **error)
{
    RfsPagePlace place;

    for (size_t number = 0, size = MATCHES_PAGE_SIZE; size == MATCHES_PAGE_SIZE; number++) {
        g_autoptr(RfsBlock) page =
            rfs_saved_page_at(&shard->index, RFS_SECTION_MATCHES, number, &place, error);

        if (!page)
            return false;
        size = place.first == number ? page->size : 0;
        for (size_t at = 0; at + 4 <= size; at += 4, matches->records++) {
            uint32_t row = rfs_load32(page->data + at);

            if (row >= matches->row_count)
                return rfs_fail_malformed(error, &shard->index);
            matches->rows += !matches->is_matched[row];
            matches->is_matched[row] = true;
        }
    }
    return true;
}

/* The first few records cannot show that none matches. */
static bool report_matches(RfsCollection *joined, const RfsJoinTable *table, GError **error)
{
    unsigned count = rfs_row_count(table->table) - 1;
    g_autofree bool *is_matched = g_new0(bool, count + 1);
    Matches matches = {is_matched, count + 1};

    for (size_t i = 0; i < joined->shards->len; i++)
        if (!count_matches(rfs_collection_shard(joined, i), &matches, error))
            return false;
    if (!matches.records && !joined->context->options.head)
        return rfs_fail(error, RFS_ERROR_SOURCE, "no record has the %s of any row",
                        table->key->name);

    g_autoptr(GString) rows = g_string_new(NULL);
    rfs_put_quantity(rows, count, "row");
    rfs_remark(&joined->notes,
               "%s matches %" PRIu64 " of the %" PRIu64 " records; %u of its %s matched none",
               table->path, matches.records, joined->count, count - matches.rows, rows->str);
    return true;
}

/* It takes over `parent`, and adds the table's cost to `*spent`. */
static RfsCollection *join_table(RfsCollection *parent, const char *option, uint64_t *spent,
                                 GError **error)
{
    static const RfsDerivedKind kind = {.free_state = free_join};
    Join *join = g_new(Join, 1);

    *join = (Join){parent, .sources = g_new(RfsSource, parent->shards->len)};

    g_autoptr(RfsCollection) joined = rfs_collection_new_derived(parent, &kind, join);
    RfsNotes none = joined->notes;
    joined->notes = parent->notes;
    parent->notes = none;
    if (!(join->table = rfs_join_table_read(parent, option, *spent, error)) ||
        !open_shards(joined, error) || !rfs_collection_number_records(joined, error) ||
        !report_matches(joined, join->table, error))
        return NULL;
    *spent += join->table->cost;
    joined->all_sources.access = rfs_access_meet(joined->all_sources.access, join->table->access);
    joined->has_damage |= parent->has_damage;
    rfs_note_side_file(&joined->notes, join->table->path);
    rfs_collection_count_splits(joined);
    return g_steal_pointer(&joined);
}

RfsCollection *rfs_open_and_join(const RfsOptions *options, char *const *sources, GError **error)
{
    g_autoptr(RfsCollection) collection = rfs_collection_open(options, sources, error);
    uint64_t spent = 0;

    for (char **option = options->joins; collection && option && *option; option++) {
        collection = join_table(collection, *option, &spent, error);
        if (!collection)
            g_prefix_error(error, "--join %s: ", *option);
        else if (!(option[1] ? rfs_find_keys : rfs_find_meaning)(collection, error))
            return NULL;
    }
    return g_steal_pointer(&collection);
}
