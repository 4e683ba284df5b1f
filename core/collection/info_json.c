#include "collection/info_json.h"

#include "base/text.h"
#include "syntax/json_layout.h"

/* Each member of the outer object, and each element of its lists, has a line of its own. */

static void begin_object(GString *out)
{
    rfs_json_start_item(out, RFS_JSON_INNER);
    rfs_put_text(out, "{");
}

/* What only a scan can tell is null. */
static void put_if_known(GString *out, RfsJsonPlace place, const char *name, uint64_t count,
                         bool is_known)
{
    if (is_known)
        rfs_json_count_member(out, place, name, count);
    else
        rfs_json_member(out, place, name, "null");
}

static void put_counts(GString *out, const RfsCollection *collection)
{
    rfs_json_count_member(out, RFS_JSON_OUTER, "count", collection->count);
    put_if_known(out, RFS_JSON_OUTER, "bytes", collection->payload_bytes,
                 !collection->are_bytes_a_guess);
    put_if_known(out, RFS_JSON_OUTER, "damaged", collection->damaged_count, !collection->is_lazy);
}

static void put_shards(GString *out, const RfsCollection *collection)
{
    rfs_json_member(out, RFS_JSON_OUTER, "shards", "[");
    for (size_t i = 0; i < collection->shards->len; i++) {
        const RfsShard *shard = rfs_collection_file_shard(collection, i);
        begin_object(out);
        rfs_json_text_member(out, RFS_JSON_INLINE, "path", shard->source->path);
        rfs_json_count_member(out, RFS_JSON_INLINE, "records", shard->count);
        rfs_json_text_member(out, RFS_JSON_INLINE, "compression",
                             rfs_codec(shard->compression)->name);
        rfs_json_text_member(out, RFS_JSON_INLINE, "split", collection->split_names[i]);
        rfs_put_text(out, "}");
    }
    rfs_json_end_list(out);
}

static void put_splits(GString *out, const RfsCollection *collection)
{
    rfs_json_member(out, RFS_JSON_OUTER, "splits", "{");
    for (unsigned i = 0; i < collection->splits->len; i++) {
        const RfsSplit *split = &g_array_index(collection->splits, RfsSplit, i);
        rfs_json_count_member(out, RFS_JSON_INLINE, split->name, split->count);
    }
    rfs_put_text(out, "}");
}

static void put_form(GString *out, const RfsForm *form)
{
    rfs_json_text_member(out, RFS_JSON_INLINE, "dtype",
                         form && form->dtype ? rfs_dtypes[form->dtype].name : NULL);
    rfs_json_member(out, RFS_JSON_INLINE, "shape", "");
    if (!form || form->rank == RFS_ANY_RANK) {
        rfs_put_text(out, "null");
        return;
    }
    rfs_put_text(out, "[");
    for (unsigned i = 0; i < form->rank; i++)
        g_string_append_printf(out, "%s%d", i ? ", " : "", form->dims[i]);
    rfs_put_text(out, "]");
}

static void put_key_counts(GString *out, const RfsKeyStats *key)
{
    RfsKeyCounts counts = key->was_counted
                              ? key->counted
                              : (RfsKeyCounts){key->records, key->min_count, key->max_count};
    bool is_known = !key->is_declared || key->was_counted || !key->may_lack;

    rfs_json_member(out, RFS_JSON_INLINE, "lengths", "{");
    put_if_known(out, RFS_JSON_INLINE, "min", counts.min_count, is_known);
    put_if_known(out, RFS_JSON_INLINE, "max", counts.max_count, is_known);
    rfs_put_text(out, "}");
    put_if_known(out, RFS_JSON_INLINE, "records", counts.records, is_known);
}

static void put_key(GString *out, const RfsKey *key)
{
    begin_object(out);
    rfs_json_member(out, RFS_JSON_INLINE, "key", "");
    rfs_put_json_string(out, key->stats.key);
    rfs_json_text_member(out, RFS_JSON_INLINE, "path_name", key->name);
    rfs_json_member(out, RFS_JSON_INLINE, "kinds", "[");
    for (RfsKind kind = RFS_KIND_NONE; kind < RFS_KIND_COUNT; kind++) {
        if (!rfs_key_has_kind(key, kind))
            continue;
        rfs_json_start_item(out, RFS_JSON_INLINE);
        rfs_put_json_text(out, rfs_kind_name(kind));
    }
    rfs_put_text(out, "]");
    put_key_counts(out, &key->stats);
    rfs_json_member(out, RFS_JSON_INLINE, "sequence", key->stats.is_sequence ? "true" : "false");
    put_form(out, key->typing ? &key->typing->form : NULL);
    rfs_put_text(out, "}");
}

static void put_features(GString *out, const RfsSchema *schema)
{
    rfs_json_member(out, RFS_JSON_OUTER, "features", "[");
    for (size_t i = 0; schema && i < schema->key_count; i++)
        put_key(out, &schema->keys[i]);
    rfs_json_end_list(out);
    rfs_json_text_member(out, RFS_JSON_OUTER, "image",
                         schema && schema->image ? schema->image->name : NULL);
    rfs_json_text_member(out, RFS_JSON_OUTER, "label",
                         schema && schema->label ? schema->label->name : NULL);
    rfs_json_text_member(out, RFS_JSON_OUTER, "audio",
                         schema && schema->audio ? schema->audio->name : NULL);
    rfs_json_member(out, RFS_JSON_OUTER, "steps", "[");
    for (size_t i = 0; schema && i < schema->key_count; i++) {
        if (!schema->keys[i].has_steps)
            continue;
        rfs_json_start_item(out, RFS_JSON_INNER);
        rfs_put_json_text(out, schema->keys[i].name);
    }
    rfs_json_end_list(out);
}

static void put_classes(GString *out, const RfsClasses *classes)
{
    rfs_json_member(out, RFS_JSON_OUTER, "classes", "[");
    for (size_t i = 0; classes && i < classes->count; i++) {
        const RfsClass *class = &classes->all[i];
        begin_object(out);
        rfs_json_count_member(out, RFS_JSON_INLINE, "id", i);
        rfs_json_member(out, RFS_JSON_INLINE, "label", "");
        if (classes->kind == RFS_KIND_BYTES)
            rfs_put_json_string(out, class->label);
        else
            rfs_put_signed(out, (int64_t)rfs_load64(class->label.data));
        rfs_json_text_member(out, RFS_JSON_INLINE, "folder", class->folder);
        rfs_put_text(out, "}");
    }
    rfs_json_end_list(out);
}

static void put_damage(GString *out, const RfsCollection *collection)
{
    rfs_json_member(out, RFS_JSON_OUTER, "damage", "[");
    for (size_t i = 0; i < collection->shards->len; i++) {
        const RfsShard *shard = rfs_collection_file_shard(collection, i);
        for (size_t j = 0; j < shard->info->damage_count; j++) {
            const RfsDamage *damage = &shard->info->damage[j];
            begin_object(out);
            rfs_json_text_member(out, RFS_JSON_INLINE, "shard", shard->source->path);
            rfs_json_count_member(out, RFS_JSON_INLINE, "record", damage->record);
            rfs_json_count_member(out, RFS_JSON_INLINE, "offset", damage->offset);
            rfs_json_count_member(out, RFS_JSON_INLINE, "position",
                                  rfs_collection_number(collection, shard, damage->record));
            rfs_json_count_member(out, RFS_JSON_INLINE, "count", damage->count);
            rfs_json_text_member(out, RFS_JSON_INLINE, "cause", rfs_damage_describe(damage->cause));
            rfs_put_text(out, "}");
        }
    }
    rfs_json_end_list(out);
}

static void put_problems(GString *out, const RfsCollection *collection)
{
    if (collection->is_lazy)
        rfs_json_member(out, RFS_JSON_OUTER, "damage", "null");
    else
        put_damage(out, collection);
    rfs_json_member(out, RFS_JSON_OUTER, "complete", collection->notes.gap ? "false" : "true");
    rfs_json_member(out, RFS_JSON_OUTER, "warnings", "[");
    for (unsigned i = 0; i < collection->notes.warnings->len; i++) {
        rfs_json_start_item(out, RFS_JSON_INNER);
        rfs_put_json_text(out, collection->notes.warnings->pdata[i]);
    }
    rfs_json_end_list(out);
}

static void put_skipped(GString *out, const GArray *all)
{
    rfs_json_member(out, RFS_JSON_OUTER, "skipped", "[");
    for (unsigned i = 0; i < all->len; i++) {
        begin_object(out);
        rfs_json_text_member(out, RFS_JSON_INLINE, "path", g_array_index(all, RfsSkipped, i).path);
        rfs_json_text_member(out, RFS_JSON_INLINE, "reason",
                             g_array_index(all, RfsSkipped, i).reason);
        rfs_put_text(out, "}");
    }
    rfs_json_end_list(out);
}

void rfs_put_info(GString *out, const RfsCollection *collection)
{
    rfs_put_text(out, "{");
    put_counts(out, collection);
    put_shards(out, collection);
    put_splits(out, collection);
    put_features(out, collection->schema);
    put_classes(out, collection->classes);
    put_problems(out, collection);
    put_skipped(out, collection->notes.skipped);
    rfs_put_text(out, "\n}\n");
}

void rfs_put_verification(GString *out, const RfsCollection *collection)
{
    rfs_put_text(out, "{");
    put_counts(out, collection);
    put_problems(out, collection);
    rfs_put_text(out, "\n}\n");
}
