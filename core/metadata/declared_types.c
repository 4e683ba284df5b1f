#include "metadata/declared_types.h"

#include "metadata/tfds_features.h"
#include "schema/typing.h"

#define FILE_NAME "features.json"

typedef struct {
    RfsDeclaration declaration;
    const char *path; /* of the first file that has it */
    const char *disputed_by;
} Claim;

typedef struct {
    const RfsSchema *schema;
    GHashTable *claims; /* by key */
    GStringChunk *strings;
    const char *path;
} Collector;

static bool agree(const RfsDeclaration *a, const RfsDeclaration *b)
{
    g_autoptr(GString) first = g_string_new(NULL), second = g_string_new(NULL);

    rfs_put_type_recipe(first, &a->type);
    rfs_put_type_recipe(second, &b->type);
    return g_string_equal(first, second) && a->purpose.sample_rate == b->purpose.sample_rate &&
           a->purpose.class_count == b->purpose.class_count &&
           a->purpose.step_width == b->purpose.step_width;
}

static void mark_sequence(const RfsSchema *schema, const char *path)
{
    size_t size = strlen(path);

    for (RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        key->is_in_sequence |=
            rfs_bytes_start_with(key->stats.key, path) &&
            (!size || key->stats.key.size == size || key->stats.key.data[size] == '/');
}

static void gather(void *data, const char *text, const RfsDeclaration *declaration)
{
    const Collector *collector = data;
    RfsKey *key = rfs_schema_find_plain(collector->schema, text);
    Claim *claim = key ? g_hash_table_lookup(collector->claims, key) : NULL;

    if (declaration->is_sequence) {
        mark_sequence(collector->schema, text);
        return;
    }
    if (claim && !agree(&claim->declaration, declaration))
        claim->disputed_by = collector->path;
    if (claim || !key)
        return;
    claim = g_new(Claim, 1);
    *claim = (Claim){*declaration, collector->path};

    RfsBytes *shape_key = &claim->declaration.type.dims->key;
    if (shape_key->data)
        shape_key->data = (const uint8_t *)g_string_chunk_insert_len(
            collector->strings, (const char *)shape_key->data, (gssize)shape_key->size);
    g_hash_table_insert(collector->claims, key, claim);
}

/* A file counts only if all of it can be understood. */
static void gather_from(Collector *collector, RfsSourcePool *pool, const char *folder,
                        RfsNotes *notes)
{
    g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
    g_autoptr(json_t) root = rfs_load_json(pool, path, notes);
    g_autoptr(GError) error = NULL;

    if (!root)
        return;
    collector->path = g_string_chunk_insert(collector->strings, path);
    if (!rfs_tfds_parse_features(root, NULL, NULL, &error) ||
        !rfs_tfds_parse_features(root, gather, collector, &error))
        rfs_warn(notes, "%s is ignored: %s", path, error->message);
    else
        rfs_note_side_file(notes, path);
}

static void apply(const RfsSchema *schema, RfsKey *key, const Claim *claim, RfsNotes *notes)
{
    const RfsDeclaration *declaration = &claim->declaration;
    g_autoptr(GError) error = NULL;

    key->purpose = declaration->purpose;

    bool holds_files = key->purpose.is_sound && key->stats.values.sounds;
    if (declaration->has_type && key->stats.filled && !holds_files &&
        !rfs_key_set_type(schema, key, declaration->type, FILE_NAME, &error))
        rfs_warn(notes, "%s is wrong about %s: %s", claim->path, key->name, error->message);
}

bool rfs_apply_declared_types(RfsSchema *schema, const GPtrArray *shards, RfsNotes *notes,
                              GError **error)
{
    g_autoptr(GHashTable) claims = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    Collector collector = {schema, claims, strings};
    g_autofree char *folder = NULL;

    for (unsigned i = 0; i < shards->len; i++)
        if (rfs_enter_folder(&folder, shards->pdata[i]))
            gather_from(&collector, ((const RfsShard *)shards->pdata[i])->source->pool, folder,
                        notes);
    for (RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++) {
        const Claim *claim = g_hash_table_lookup(claims, key);

        if (claim && claim->disputed_by && !key->typing)
            return rfs_fail(error, RFS_ERROR_SOURCE,
                            "%s and %s disagree about %s; give the folder that you mean",
                            claim->path, claim->disputed_by, key->name);
        if (claim && !claim->disputed_by)
            apply(schema, key, claim, notes);
    }
    return true;
}
