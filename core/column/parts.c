#include "column/parts.h"

typedef struct {
    RfsSaved saved;
    const RfsParts *parts;
    RfsShard *shard;
} Part;

struct RfsParts {
    RfsDigest recipe;
    RfsPartBuild build;
    void *data;
    size_t shard_count;
    Part *_Atomic all[];
};

RfsParts *rfs_parts_new(size_t shard_count, RfsBytes recipe, RfsPartBuild build, void *data)
{
    RfsParts *parts = g_malloc0(sizeof *parts + shard_count * sizeof *parts->all);

    *parts = (RfsParts){rfs_digest(recipe), build, data, shard_count};
    return parts;
}

void rfs_parts_free(RfsParts *parts)
{
    for (size_t i = 0; i < parts->shard_count; i++)
        g_free(parts->all[i]);
    g_free(parts);
}

RfsSaved *rfs_part(const RfsParts *parts, const RfsShard *shard)
{
    Part *part = parts->all[shard->number];
    return part ? &part->saved : NULL;
}

static bool build_part(void *data, RfsWriter *writer, RfsProgress *progress, GError **error)
{
    const Part *part = data;
    return part->parts->build(part->parts->data, part->shard, writer, progress, error);
}

typedef struct {
    RfsParts *parts;
    RfsShard *shard;
    bool may_build;
    RfsProgress *progress;
} Opening;

static bool open_part(void *data, GError **error)
{
    const Opening *opening = data;
    RfsShard *shard = opening->shard;

    if (rfs_part(opening->parts, shard))
        return true;

    g_autoptr(GString) recipe = g_string_new("column");
    rfs_put_digest(recipe, &shard->index.name);
    rfs_put_digest(recipe, &shard->index.content);
    rfs_put_digest(recipe, &opening->parts->recipe);
    if (shard->decoder->learn) /* then other shards bear on what this one's records hold */
        rfs_put_digest(recipe, &shard->decoder->lessons);

    g_autofree Part *part = g_new(Part, 1);
    *part = (Part){
        {shard->index.index_folder, shard->source, rfs_digest(rfs_bytes_of_string(recipe)),
         build_part, part},
        opening->parts,
        shard,
    };
    if (rfs_saved_open(&part->saved))
        rfs_progress_advance(opening->progress, shard->size);
    else if (!opening->may_build)
        return true;
    else if (!rfs_saved_build(&part->saved, opening->progress, error))
        return false;
    opening->parts->all[shard->number] = g_steal_pointer(&part);
    return true;
}

bool rfs_parts_open(RfsParts *parts, RfsShard *shard, bool may_build, RfsProgress *progress,
                    GError **error)
{
    return rfs_part(parts, shard) ||
           rfs_cache_run_exclusively(shard->source->context->cache,
                                     (const void *)&parts->all[shard->number], open_part,
                                     &(Opening){parts, shard, may_build, progress}, error);
}
