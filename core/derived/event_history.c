#include "derived/event_history.h"

#include "derived/episode_pass.h"

/* A value whose step is not above that of the one before it, or the first of its tag. */
typedef struct {
    uint64_t record;
    uint32_t index;
    int64_t step;
} Restart;

/* One tag in one file. */
typedef struct {
    char *name;
    RfsPlugin plugin; /* the last that the file names */

    /* Those that no later one goes back to or beyond, so their steps ascend too. */
    GArray *restarts;
    int64_t last_step;

    /* From the other files of the run. */
    RfsPlugin inherited;
    const Restart *next_restart; /* the lowest in a later file, or NULL */
} Tag;

typedef struct {
    RfsShard *shard;
    GPtrArray *tags;
    GHashTable *by_name;
} File;

struct RfsEventHistory {
    const RfsCutter *cutter;
    RfsProgress progress;
    size_t count;
    File files[]; /* for each shard */
};

static void free_tag(void *data)
{
    Tag *tag = data;

    g_free(tag->name);
    g_array_unref(tag->restarts);
    g_free(tag);
}

static File new_file(RfsShard *shard)
{
    return (File){shard, g_ptr_array_new_with_free_func(free_tag),
                  g_hash_table_new(g_str_hash, g_str_equal)};
}

static void clear_file(File *file)
{
    g_hash_table_unref(file->by_name);
    g_ptr_array_unref(file->tags);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(File, clear_file)

static Tag *tag_named(File *file, const char *name)
{
    Tag *tag = g_hash_table_lookup(file->by_name, name);

    if (tag)
        return tag;
    tag = g_new(Tag, 1);
    *tag = (Tag){g_strdup(name), .restarts = g_array_new(false, false, sizeof(Restart))};
    g_ptr_array_add(file->tags, tag);
    g_hash_table_insert(file->by_name, tag->name, tag);
    return tag;
}

static const Restart *restart_at(const Tag *tag, unsigned index)
{
    return &g_array_index(tag->restarts, Restart, index);
}

typedef struct {
    const RfsCutter *cutter;
    File *file;
    uint64_t record;
} Survey;

static bool note_value(void *data, const RfsLoggedValue *value, GError **error)
{
    const Survey *survey = data;
    g_autofree char *name = rfs_tag_text(value);
    Tag *tag = tag_named(survey->file, name);
    unsigned kept = tag->restarts->len;

    if (!kept || value->step <= tag->last_step) {
        while (kept && restart_at(tag, kept - 1)->step >= value->step)
            kept--;
        g_array_append_vals(g_array_set_size(tag->restarts, kept),
                            &(Restart){survey->record, value->index, value->step}, 1);
    }
    tag->last_step = value->step;
    tag->plugin = value->plugin ? value->plugin : tag->plugin;
    return true;
}

/* A record that is no Event gets its error when it is cut. */
static bool note_event(void *data, const RfsEpisode *episode, GHashTable **state, GError **error)
{
    Survey *survey = data;

    survey->record = episode->record->number;
    bool is_event G_GNUC_UNUSED =
        episode->example && rfs_visit_logged_values(episode, note_value, survey, NULL);
    return true;
}

static void put_tag(GString *out, const Tag *tag)
{
    rfs_put_sized(out, rfs_bytes_of_text(tag->name));
    rfs_put_varint(out, tag->plugin);
    rfs_put_varint(out, tag->restarts->len);
    for (unsigned i = 0; i < tag->restarts->len; i++) {
        rfs_put_varint(out, restart_at(tag, i)->record);
        rfs_put_varint(out, restart_at(tag, i)->index);
        rfs_put_varint(out, (uint64_t)restart_at(tag, i)->step);
    }
}

static void take_tag(RfsParser *parser, File *file)
{
    RfsBytes bytes = rfs_take_sized(parser);
    g_autofree char *name = g_strndup(bytes.size ? (const char *)bytes.data : "", bytes.size);
    Tag *tag = tag_named(file, name);

    tag->plugin = (RfsPlugin)rfs_take_up_to(parser, RFS_PLUGIN_OTHER);
    for (uint64_t left = rfs_take_up_to(parser, parser->rest.size); left; left--) {
        Restart restart = {rfs_take_varint(parser)};

        restart.index = (uint32_t)rfs_take_up_to(parser, UINT32_MAX);
        restart.step = (int64_t)rfs_take_varint(parser);
        g_array_append_val(tag->restarts, restart);
    }
    if (!tag->restarts->len)
        rfs_parser_fail(parser);
}

static bool build(void *data, RfsWriter *writer, RfsProgress *progress, GError **error)
{
    const Survey *model = data;
    g_auto(File) file = new_file(model->file->shard);
    g_autoptr(GString) page = g_string_new(NULL);

    if (!rfs_pass_over_episodes(model->cutter->episodes, file.shard, note_event,
                                &(Survey){model->cutter, &file}, NULL, error))
        return false;
    rfs_put_varint(page, file.tags->len);
    for (unsigned i = 0; i < file.tags->len; i++)
        put_tag(page, file.tags->pdata[i]);
    rfs_writer_add(writer, 0, 0, rfs_bytes_of_string(page));
    return true;
}

static bool load_file(void *data, size_t index, GError **error)
{
    RfsEventHistory *history = data;
    File *file = &history->files[index];
    const RfsShard *shard = file->shard;
    g_autoptr(GString) recipe = g_string_new("restarts");

    rfs_put_digest(recipe, &shard->index.name);
    rfs_put_digest(recipe, &shard->index.content);

    RfsSaved saved = {shard->index.index_folder, shard->source,
                      rfs_digest(rfs_bytes_of_string(recipe)), build,
                      &(Survey){history->cutter, file}};
    g_autoptr(RfsBlock) page = rfs_saved_load(&saved, 0, error);
    if (!page)
        return false;

    RfsParser parser = {rfs_block_bytes(page)};
    for (uint64_t left = rfs_take_up_to(&parser, page->size); left && !parser.failed; left--)
        take_tag(&parser, file);
    rfs_progress_advance(&history->progress, shard->size);
    return !parser.failed || rfs_fail_malformed(error, &saved);
}

static char *key_in_run(const RfsEventHistory *history, const File *file, const Tag *tag)
{
    RfsBytes run = rfs_run_of(history->cutter->episodes, file->shard);
    return g_strdup_printf("%zu %.*s%s", run.size, (int)run.size, run.data, tag->name);
}

static int compare_paths(const void *first, const void *second)
{
    const File *a = *(File *const *)first, *b = *(File *const *)second;
    return strcmp(a->shard->source->path, b->shard->source->path);
}

/* The names of a run's files start with the time, so they sort as they were written. */
static void link_files(RfsEventHistory *history)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GHashTable) plugins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) lowest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < history->count; i++)
        g_ptr_array_add(files, &history->files[i]);
    g_ptr_array_sort(files, compare_paths);
    for (unsigned i = 0; i < files->len; i++) {
        const File *early = files->pdata[i], *late = files->pdata[files->len - 1 - i];

        for (unsigned j = 0; j < early->tags->len; j++) {
            Tag *tag = early->tags->pdata[j];
            char *key = key_in_run(history, early, tag);

            tag->inherited = GPOINTER_TO_UINT(g_hash_table_lookup(plugins, key));
            g_hash_table_insert(plugins, key,
                                GUINT_TO_POINTER(tag->plugin ? tag->plugin : tag->inherited));
        }
        for (unsigned j = 0; j < late->tags->len; j++) {
            Tag *tag = late->tags->pdata[j];
            char *key = key_in_run(history, late, tag);
            const Restart *own = restart_at(tag, 0), *next = g_hash_table_lookup(lowest, key);

            tag->next_restart = next;
            g_hash_table_insert(lowest, key, (void *)(next && next->step < own->step ? next : own));
        }
    }
}

RfsEventHistory *rfs_event_history_new(const RfsCutter *cutter, GError **error)
{
    const RfsCollection *logs = cutter->episodes;
    RfsEventHistory *history = g_malloc(sizeof *history + logs->shards->len * sizeof(File));

    *history = (RfsEventHistory){cutter, {logs->context, "reading logs"}, logs->shards->len};
    for (size_t i = 0; i < history->count; i++) {
        history->files[i] = new_file(rfs_collection_shard(logs, i));
        history->progress.total += history->files[i].shard->size;
    }

    bool ok = rfs_scan_in_parallel(logs->context, history->count, load_file, history, error);
    rfs_progress_end(&history->progress);
    if (!ok) {
        rfs_event_history_free(history);
        return NULL;
    }
    link_files(history);
    return history;
}

void rfs_event_history_free(RfsEventHistory *history)
{
    for (size_t i = 0; i < history->count; i++)
        clear_file(&history->files[i]);
    g_free(history);
}

static const Tag *find_tag(const RfsEventHistory *history, const RfsShard *shard, const char *name)
{
    return g_hash_table_lookup(history->files[shard->number].by_name, name);
}

bool rfs_value_is_replaced(const RfsEventHistory *history, const RfsRecord *record,
                           const RfsLoggedValue *value, const char *name)
{
    const Tag *tag = find_tag(history, record->shard, name);
    unsigned later = 0;

    if (!tag)
        return false;
    for (unsigned high = tag->restarts->len; later < high;) {
        unsigned middle = later + (high - later) / 2;
        const Restart *restart = restart_at(tag, middle);

        if (restart->record == record->number ? restart->index <= value->index
                                              : restart->record < record->number)
            later = middle + 1;
        else
            high = middle;
    }
    return (later < tag->restarts->len && restart_at(tag, later)->step <= value->step) ||
           (tag->next_restart && tag->next_restart->step <= value->step);
}

RfsPlugin rfs_inherited_plugin(const RfsEventHistory *history, const RfsShard *shard,
                               const char *name)
{
    const Tag *tag = find_tag(history, shard, name);
    return tag ? tag->inherited : RFS_PLUGIN_UNNAMED;
}

void rfs_put_event_history(GString *out, const RfsCutter *cutter, const RfsShard *shard)
{
    const GPtrArray *tags = cutter->history->files[shard->number].tags;

    rfs_put_sized(out, rfs_run_of(cutter->episodes, shard));
    rfs_put_varint(out, tags->len);
    for (unsigned i = 0; i < tags->len; i++) {
        const Tag *tag = tags->pdata[i];

        rfs_put_varint(out, tag->inherited << 1 | (tag->next_restart != NULL));
        if (tag->next_restart)
            rfs_put_varint(out, (uint64_t)tag->next_restart->step);
    }
}

RfsBytes rfs_run_of(const RfsCollection *collection, const RfsShard *shard)
{
    const char *below = shard->source->path + strlen(collection->folder);
    const char *slash = strrchr(below, '/');

    return slash ? rfs_bytes(below, (size_t)(slash - below)) : rfs_bytes_of_text(".");
}
