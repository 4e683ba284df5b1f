#include "summary/summary.h"

#include "base/text.h"
#include "parquet/leaf_columns.h"
#include "summary/totals.h"
#include "syntax/json_layout.h"
#include "view/view_shards.h"
#include "view/walk.h"

#define VERSION 1 /* of the JSON; raise it whenever that changes */
#define SAVED_FROM RFS_MIB

/* If the table is refused, the advice must be enough for the counts that follow it too. */
static bool check_table_room(const RfsView *view, uint64_t size, GError **error)
{
    const RfsSchema *schema = view->collection->schema;
    uint64_t counts_size = 0;

    if (rfs_cache_check_table(rfs_view_cache(view), size, RFS_SUMMARIZING, NULL))
        return true;
    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        counts_size += rfs_view_shows(view, key) ? rfs_key_summary_limit(schema, key) : 0;
    return rfs_cache_check_table(rfs_view_cache(view), MAX(size, counts_size), RFS_SUMMARIZING,
                                 error);
}

static bool find_contents(RfsContents *contents, RfsView *view, GError **error)
{
    *contents = (RfsContents){view, .copies = 1};
    for (; !view->is_ascending && view->type->copies; view = view->parent)
        contents->copies *= view->type->copies(view);
    for (contents->ascending = view; !contents->ascending->is_ascending;)
        contents->ascending = contents->ascending->parent;
    if (contents->ascending == view)
        return true;

    uint64_t size = 8 * contents->ascending->count;
    if (!check_table_room(contents->view, size, error) ||
        !(contents->table =
              rfs_block_new_table(rfs_view_cache(view), size, RFS_SUMMARIZING, error)))
        return false;

    g_auto(RfsWalk) walk = rfs_walk(view, view->count);
    walk.ancestor = contents->ascending;
    for (uint64_t position = 0, place; position < walk.end; position++) {
        if (!rfs_walk_number(&walk, position, &place, error))
            return false;
        ((uint64_t *)contents->table->data)[place]++;
    }
    return true;
}

static void clear_contents(RfsContents *contents)
{
    g_clear_pointer(&contents->table, rfs_block_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsContents, clear_contents)

static bool put_summary(GString *out, const RfsContents *contents, GError **error)
{
    const RfsSchema *schema = contents->view->collection->schema;
    g_auto(RfsViewTotals) totals = {0};
    g_autoptr(GString) name = g_string_new(NULL);

    if (!rfs_add_up(&totals, contents, error))
        return false;
    rfs_put_text(out, "{");
    rfs_json_count_member(out, RFS_JSON_OUTER, "count", contents->view->count);
    if (totals.damaged)
        rfs_json_count_member(out, RFS_JSON_OUTER, "damaged", totals.damaged);
    rfs_json_member(out, RFS_JSON_OUTER, "features", "{");
    for (size_t i = 0; i < schema->key_count; i++) {
        if (!rfs_view_shows(contents->view, &schema->keys[i]))
            continue;
        rfs_put_column_name(g_string_truncate(name, 0), schema, &schema->keys[i]);
        rfs_json_start_item(out, RFS_JSON_INNER);
        rfs_put_json_string(out, rfs_bytes_of_string(name));
        rfs_put_key_summary(g_string_append(out, ": "), &totals.keys[i], schema, &schema->keys[i]);
    }
    rfs_put_text(out, "\n  }\n}\n");
    return true;
}

static bool build(void *contents, RfsWriter *writer, RfsProgress *progress, GError **error)
{
    g_autoptr(GString) json = g_string_new(NULL);

    if (!put_summary(json, contents, error))
        return false;
    rfs_writer_add(writer, 0, 0, rfs_bytes_of_string(json));
    return true;
}

/* Views with the same records share it, however they were reached. */
static bool find_name(const RfsContents *contents, RfsDigest *name, GError **error)
{
    const RfsView *view = contents->view;
    const RfsSchema *schema = view->collection->schema;
    g_auto(RfsWalk) walk = rfs_walk(contents->ascending, contents->ascending->count);
    g_autoptr(GString) recipe = g_string_new("summary");
    g_autoptr(GChecksum) checksum = rfs_digest_begin();
    g_autoptr(GPtrArray) shards = view->collection->is_lazy
                                      ? rfs_view_shards(contents->view, error)
                                      : g_ptr_array_ref(view->collection->shards);

    if (!shards || !rfs_collection_index(view->collection, shards, error))
        return false;
    rfs_put_varint(recipe, VERSION << 1 | schema->nan_as_null);
    rfs_put_shards_recipe(recipe, shards);
    rfs_put_sized(recipe, view->kept ? view->kept->identity : (RfsBytes){0});
    rfs_put_digest(recipe, &schema->decoder->lessons);
    for (size_t i = 0; i < schema->key_count; i++)
        rfs_put_varint(recipe, rfs_key_is_text(schema, &schema->keys[i]) |
                                   schema->keys[i].stats.is_declared << 1 |
                                   schema->keys[i].stats.is_string << 2);
    for (uint64_t place = 0, number, last = 0; place < walk.end; place++) {
        if (!rfs_copies_at(contents, place))
            continue;
        if (!rfs_walk_number(&walk, place, &number, error))
            return false;
        rfs_put_varint(recipe, number - last);
        rfs_put_varint(recipe, rfs_copies_at(contents, place));
        last = number;
        if (recipe->len > RFS_MIB) {
            rfs_digest_add(checksum, rfs_bytes_of_string(recipe));
            g_string_truncate(recipe, 0);
        }
    }
    rfs_digest_add(checksum, rfs_bytes_of_string(recipe));
    *name = rfs_digest_end(g_steal_pointer(&checksum));
    return true;
}

RfsBlock *rfs_summarize(RfsView *view, GError **error)
{
    const RfsCollection *collection = view->collection;
    g_auto(RfsContents) contents = {0};
    RfsSaved saved = {collection->index_folder, &collection->all_sources, .build = build,
                      .data = &contents};

    if (!find_contents(&contents, view, error))
        return NULL;
    if (view->count < SAVED_FROM / rfs_collection_frame_size(collection)) {
        g_autoptr(GString) json = g_string_new(NULL);
        return put_summary(json, &contents, error)
                   ? rfs_block_new_copy(rfs_view_cache(view), rfs_bytes_of_string(json), error)
                   : NULL;
    }
    return find_name(&contents, &saved.name, error) ? rfs_saved_load(&saved, 0, error) : NULL;
}
