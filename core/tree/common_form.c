#include "tree/common_form.h"

#include "schema/forms.h"
#include "schema/typing.h"
#include "view/view_shards.h"
#include "view/walk.h"

typedef struct {
    RfsPattern whole, row;
    bool has_gaps;
} Survey;

static void add(RfsPattern *pattern, RfsForm form)
{
    if (pattern->state == RFS_PATTERN_UNSEEN)
        *pattern = (RfsPattern){RFS_PATTERN_HOLDS, form};
    rfs_form_merge(&pattern->form, &form);
}

typedef struct {
    const RfsFile *file;
    const GPtrArray *shards;
} Scope;

static bool survey_shard(const RfsFile *file, const RfsShard *shard, Survey *survey, GError **error)
{
    const RfsCollection *collection = file->view->collection;
    uint64_t first = rfs_collection_number(collection, shard, 0);
    g_auto(RfsWalk) walk = rfs_walk(rfs_view_root(file->view), first + shard->count);
    g_auto(RfsColumnCursor) cursor = {0};

    for (uint64_t position = first; position < walk.end; position++) {
        RfsRecord record;
        RfsFormCell cell;

        if (!rfs_walk_record(&walk, position, &record, error) ||
            !rfs_record_form(collection->schema, file->key, &record, &cursor, &cell, error))
            return false;
        survey->has_gaps |= cell.fit == RFS_FIT_ABSENT;
        if (cell.fit == RFS_FIT_OK)
            add(&survey->whole, cell.form);
        if (cell.fit == RFS_FIT_OK && rfs_form_rows(&cell.form))
            add(&survey->row, rfs_form_row(cell.form));
    }
    return true;
}

static RfsBlock *make_survey(void *data, GError **error)
{
    const Scope *scope = data;
    const RfsFile *file = scope->file;
    const RfsCollection *collection = file->view->collection;
    RfsColumn *forms = rfs_forms_column(collection->schema, file->key);
    Survey survey = {{.form = file->key->typing->form},
                     {.form = rfs_form_row(file->key->typing->form)}};

    if (!rfs_collection_index(collection, scope->shards, error) ||
        (forms && !rfs_column_prepare_all(forms, scope->shards, error)))
        return NULL;
    for (unsigned i = 0; i < scope->shards->len; i++)
        if (!survey_shard(file, scope->shards->pdata[i], &survey, error))
            return NULL;
    return rfs_block_new_copy(rfs_view_cache(file->view), rfs_bytes(&survey, sizeof survey), error);
}

/* Views of the same shards share it. */
static bool survey_shards(const RfsFile *file, const GPtrArray *shards, Survey *survey,
                          GError **error)
{
    static const RfsBlockKind surveys = {make_survey, .is_costly = true};
    RfsDigest members = rfs_digest(rfs_bytes(shards->pdata, shards->len * sizeof *shards->pdata));
    RfsCacheKey key = {&surveys, rfs_view_root(file->view)->owner,
                       (uint64_t)(file->key - file->view->collection->schema->keys),
                       rfs_load64(members.bytes)};
    g_autoptr(RfsBlock) block =
        rfs_cache_get(rfs_view_cache(file->view), key, &(Scope){file, shards}, error);

    if (block)
        *survey = *(const Survey *)block->data;
    return block;
}

/* If the view's shards have no row, the others tell the shape of its empty array. */
static bool find_survey(const RfsFile *file, Survey *survey, GError **error)
{
    const RfsCollection *collection = file->view->collection;
    g_autoptr(GPtrArray) shards = rfs_view_shards(file->view, error);

    if (!shards || !survey_shards(file, shards, survey, error))
        return false;
    return survey->row.state != RFS_PATTERN_UNSEEN || collection->bounds ||
           survey_shards(file, collection->shards, survey, error);
}

static bool take_form(RfsFile *file, const RfsForm *form, const char *parts, const char *remedy,
                      GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    file->form = *form;
    rfs_put_form_text(text, form);
    return rfs_form_is_fixed(form) ||
           rfs_fail(error, RFS_ERROR_PATH, "the %s of %s differ: they are %s; %s", parts,
                    file->key->name, text->str, remedy);
}

bool rfs_find_stacked_form(RfsFile *file, GError **error)
{
    Survey survey;

    file->form = file->key->typing->form;
    if (rfs_typing_is_uniform(file->key->typing))
        return true;
    if (!find_survey(file, &survey, error))
        return false;
    if (survey.has_gaps)
        return rfs_fail(error, RFS_ERROR_PATH, "some records have no %s; try joined.npy",
                        file->key->name);
    return take_form(file, &survey.whole.form, "tensors", "try joined.npy", error);
}

bool rfs_find_row_form(RfsFile *file, GError **error)
{
    Survey survey;

    file->form = rfs_form_row(file->key->typing->form);
    return rfs_form_is_fixed(&file->form) ||
           (find_survey(file, &survey, error) &&
            take_form(file, &survey.row.form, "rows", "each record has a file of its own", error));
}

static uint32_t array_length(const RfsKey *key, const RfsKeyStats *stats, uint64_t sound_records)
{
    return stats && rfs_key_kind(key) > RFS_KIND_BYTES && stats->min_count == stats->max_count &&
                   rfs_key_is_in_all(stats, sound_records)
               ? (uint32_t)stats->max_count
               : 0;
}

uint32_t rfs_known_array_length(const RfsCollection *collection, const RfsKey *key)
{
    return array_length(key, &key->stats, collection->count - collection->damaged_count);
}

static RfsBlock *make_array_lengths(void *view, GError **error)
{
    const RfsSchema *schema = ((RfsView *)view)->collection->schema;
    g_autoptr(GPtrArray) shards = rfs_view_shards(view, error);
    g_autoptr(RfsStats) stats = shards ? rfs_view_stats(view, error) : NULL;
    g_autoptr(GString) lengths = g_string_new(NULL);
    uint64_t sound_records = 0;

    if (!stats)
        return NULL;
    for (unsigned i = 0; i < shards->len; i++)
        sound_records += rfs_shard_sound_count(((const RfsShard *)shards->pdata[i])->info);
    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        rfs_put32(lengths,
                  array_length(key, rfs_stats_find(stats, key->stats.key, key->stats.is_sequence),
                               sound_records));
    return rfs_block_new_copy(rfs_view_cache(view), rfs_bytes_of_string(lengths), error);
}

bool rfs_find_array_length(RfsView *view, const RfsKey *key, uint32_t *length, GError **error)
{
    static const RfsBlockKind kind = {make_array_lengths, .is_costly = true};
    const RfsCollection *collection = view->collection;

    *length = rfs_known_array_length(collection, key);
    if (*length || rfs_key_kind(key) <= RFS_KIND_BYTES || (!view->parent && !collection->bounds))
        return true;

    g_autoptr(RfsBlock) lengths = rfs_view_table(view, &kind, error);
    if (lengths)
        *length =
            rfs_load32(lengths->data + sizeof *length * (size_t)(key - collection->schema->keys));
    return lengths;
}
