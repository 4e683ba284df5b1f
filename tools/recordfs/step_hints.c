#include "step_hints.h"

#include "base/text.h"
#include "column/record_pass.h"
#include "console.h"
#include "derived/cut.h"
#include "derived/episode_pass.h"
#include "derived/event_values.h"
#include "derived/events.h"
#include "shard/record_iterator.h"

#define MAX_NAMED 8
#define MAX_UNASKED_DOWNLOAD (256 * RFS_MIB)
#define MAX_SAMPLE (16 * RFS_MIB)
#define MAX_SAMPLED_EPISODES 32
#define MAX_COMPARED_KEYS 1000

static bool is_cheap_to_read(const RfsCollection *collection)
{
    uint64_t download = 0;

    for (size_t i = 0; i < collection->shards->len; i++) {
        const RfsSource *source = rfs_collection_shard(collection, i)->source;
        download += source->object ? source->size : 0;
    }
    return !collection->is_lazy && download <= MAX_UNASKED_DOWNLOAD;
}

static void put_step_keys(GString *out, const RfsSchema *schema)
{
    size_t count = 0;

    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        if (key->has_steps && count++ < MAX_NAMED)
            g_string_append_printf(out, "%s%s", count > 1 ? ", " : "", key->name);
    if (count > MAX_NAMED)
        g_string_append_printf(out, " and %zu more", count - MAX_NAMED);
}

static void print_unshown(unsigned kinds)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (RfsUnshownKind kind = 0; kind < RFS_UNSHOWN_KIND_COUNT; kind++)
        if (kinds >> kind & 1)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", rfs_unshown_name(kind));
    if (kinds)
        console_print("note: steps/ has no column for these values, so their rows have only the "
                      "tag and the step: %s",
                      text->str);
}

static bool print_count(RfsCutter *cutter, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    RfsStepCount steps;

    if (!rfs_count_steps(cutter, is_cheap_to_read(cutter->episodes), &steps, error))
        return false;
    if (steps.count == UINT64_MAX)
        rfs_put_text(text, "steps/count counts them; they are");
    else
        rfs_put_decimal(text, steps.count, 0);
    if (cutter->format == &rfs_episodes_of_events)
        rfs_put_text(text, " in steps/all.csv, one for each value that TensorBoard would show");
    else
        put_step_keys(g_string_append(text, " in steps/, of "), cutter->episodes->schema);
    console_print("steps: %s", text->str);
    print_unshown((unsigned)steps.unshown);
    return true;
}

/* Such as an embedding or a pose. */
static bool is_vector(const RfsKey *key)
{
    return !rfs_key_has_kind(key, RFS_KIND_BYTES) && key->stats.min_count == key->stats.max_count;
}

static bool have_like_lengths(const RfsKeyStats *a, const RfsKeyStats *b)
{
    return a->records == b->records && a->filled == b->filled && a->min_count == b->min_count &&
           a->max_count == b->max_count;
}

/* The largest set of lists whose lengths the statistics cannot tell apart. */
static GPtrArray *find_like_lists(const RfsSchema *schema)
{
    const RfsKey *end = schema->keys + MIN(schema->key_count, MAX_COMPARED_KEYS);
    GPtrArray *best = g_ptr_array_new();

    for (const RfsKey *key = schema->keys; key < end; key++) {
        g_autoptr(GPtrArray) like = g_ptr_array_new();

        if (key->stats.max_count <= 1 || is_vector(key))
            continue;
        for (const RfsKey *other = schema->keys; other < end; other++)
            if (have_like_lengths(&key->stats, &other->stats))
                g_ptr_array_add(like, (void *)other);
        if (like->len > best->len) {
            g_ptr_array_unref(best);
            best = g_steal_pointer(&like);
        }
    }
    return best;
}

static uint32_t length_of(const RfsKey *key, const RfsExample *example)
{
    const RfsFeature *feature = rfs_key_feature(key, example);
    return feature ? feature->count : 0;
}

/* Keeps the lists that are as long as the first in the first records. */
static bool compare_lengths(const RfsCollection *collection, GPtrArray *lists, GError **error)
{
    uint64_t seen = 0;

    for (size_t i = 0; i < collection->shards->len; i++) {
        RfsShard *shard = rfs_collection_shard(collection, i);
        g_auto(RfsRecordIterator) records =
            rfs_records_of_shard(shard, (RfsRange){0, shard->count});

        while (lists->len > 1 && seen < MAX_SAMPLE && rfs_records_next(&records)) {
            seen += records.record->frame_size;
            for (unsigned j = lists->len; records.example && j-- > 1;)
                if (length_of(lists->pdata[j], records.example) !=
                    length_of(lists->pdata[0], records.example))
                    g_ptr_array_remove_index(lists, j);
        }
        if (!rfs_records_check(&records, error))
            return false;
    }
    return true;
}

static bool suggest_steps(const RfsCollection *collection, GError **error)
{
    g_autoptr(GPtrArray) lists = find_like_lists(collection->schema);
    g_autoptr(GString) options = g_string_new(NULL);

    if (lists->len < 2)
        return true;

    const RfsKeyStats *first = &((const RfsKey *)lists->pdata[0])->stats;
    if (first->min_count < first->max_count && !compare_lengths(collection, lists, error))
        return false;
    for (unsigned i = 0; i < MIN(lists->len, MAX_NAMED); i++)
        g_string_append_printf(options, " --steps %s", ((const RfsKey *)lists->pdata[i])->name);
    if (lists->len > 1)
        console_print("note: these lists have equal lengths; for steps/ and windows, give%s%s",
                      options->str, lists->len > MAX_NAMED ? " and so on, or a glob" : "");
    return true;
}

/* A trial of the steps on the first episodes. */
typedef struct {
    const RfsCutter *usual;
    RfsCutter *narrowed; /* it divides only features that have agreed so far */
    uint64_t episodes, failures, bytes;
} Trial;

static RfsTrack *track_at(const RfsCutter *cutter, unsigned index)
{
    return &g_array_index(cutter->tracks, RfsTrack, index);
}

static bool can_cut(const RfsCutter *cutter, const RfsEpisode *episode)
{
    return cutter->format->cut(cutter, episode, NULL, &(RfsStepSink){0}, NULL);
}

/* Divides the track `first`, and each other of the `divisions` that agrees with it. Returns how
 * many that makes. */
static unsigned divide_like(RfsCutter *cutter, const RfsDivision *divisions, unsigned first,
                            const RfsEpisode *episode)
{
    unsigned count = 0, total = cutter->tracks->len;

    for (unsigned i = 0; i < total; i++)
        track_at(cutter, i)->division = RFS_DIVISION_NONE;
    for (unsigned i = 0; i < total; i++) {
        RfsTrack *track = track_at(cutter, (first + i) % total);

        track->division = divisions[(first + i) % total];
        if (track->division && !can_cut(cutter, episode))
            track->division = RFS_DIVISION_NONE;
        count += track->division != RFS_DIVISION_NONE;
    }
    return count;
}

static void keep_most_that_agree(RfsCutter *cutter, const RfsEpisode *episode)
{
    g_autofree RfsDivision *divisions = g_new0(RfsDivision, cutter->tracks->len);
    unsigned best = 0, most = 0, tries = 0;

    for (unsigned i = 0; i < cutter->tracks->len; i++)
        divisions[i] = track_at(cutter, i)->division;
    for (unsigned i = 0; i < cutter->tracks->len && tries < MAX_NAMED; i++) {
        unsigned count = divisions[i] ? divide_like(cutter, divisions, i, episode) : 0;

        tries += divisions[i] != RFS_DIVISION_NONE;
        best = count > most ? i : best;
        most = MAX(most, count);
    }
    divide_like(cutter, divisions, best, episode);
}

static bool try_episode(void *data, const RfsRecord *record, const RfsExample *example)
{
    Trial *trial = data;
    RfsEpisode episode = {record, example};

    trial->failures += !can_cut(trial->usual, &episode);
    if (trial->narrowed->tracks->len <= MAX_COMPARED_KEYS && !can_cut(trial->narrowed, &episode))
        keep_most_that_agree(trial->narrowed, &episode);
    trial->bytes += record->size;
    return ++trial->episodes == MAX_SAMPLED_EPISODES || trial->bytes > MAX_SAMPLE;
}

static void suggest_narrowed(const RfsCutter *narrowed)
{
    g_autoptr(GString) options = g_string_new(NULL);

    for (unsigned i = 0; narrowed->tracks->len <= MAX_COMPARED_KEYS && i < narrowed->tracks->len;
         i++)
        if (track_at(narrowed, i)->division)
            g_string_append_printf(options, " --steps %s", track_at(narrowed, i)->from->name);
    console_print("note: the lists differ in length, so steps/ cannot be read%s%s",
                  options->len ? "; for those that agree, give" : "", options->str);
}

/* With no record at hand, only the features of one sequence are known to agree. */
static bool is_one_sequence(const RfsSchema *schema)
{
    const char *first = NULL;

    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++) {
        first = first || !key->has_steps ? first : key->name;
        if (key->has_steps && strncmp(key->name, first, strcspn(first, ".") + 1) != 0)
            return false;
    }
    return true;
}

/* An odd episode that cannot be cut is damage, and no reason to advise against steps. */
static bool try_steps(const RfsCutter *cutter, bool *are_readable, GError **error)
{
    const RfsCollection *episodes = cutter->episodes;

    if (cutter->format == &rfs_episodes_of_events || episodes->is_lazy) {
        *are_readable = !episodes->is_lazy || episodes->context->options.steps ||
                        is_one_sequence(episodes->schema);
        return true;
    }

    g_autoptr(RfsCutter) narrowed = rfs_cutter_new(episodes, cutter->cut, error);
    Trial trial = {cutter, narrowed};
    if (!narrowed || !rfs_seek_records(episodes->shards, try_episode, &trial, error))
        return false;
    *are_readable = !trial.failures || 2 * trial.failures < trial.episodes;
    if (!*are_readable)
        suggest_narrowed(narrowed);
    return true;
}

bool print_steps(const RfsCollection *collection, bool *are_readable, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(RfsCutter) cutter = rfs_cutter_new(collection, (RfsCut){.shift = 1}, &cause);

    *are_readable = false;
    if (cutter)
        return try_steps(cutter, are_readable, error) &&
               (!*are_readable || print_count(cutter, error));
    if (cause->code != RFS_ERROR_PATH)
        return rfs_fail_with(error, &cause);
    return !collection->schema || collection->boxes || collection->is_lazy ||
           suggest_steps(collection, error);
}
