#include "shard/shard.h"

#include "saved/manifest.h"
#include "shard/assembly.h"
#include "shard/deferral.h"

#include <inttypes.h>
#include <stdatomic.h>

/* Of --memory, for each task that inflates ahead of readers. */
#define INFLATING_MEMORY (16 * RFS_MIB)

/* Neither the folder nor the device is part of it, so that a moved folder and all nodes of a
 * cluster find the same index. The inode tells apart near twins written in one clock tick. */
void rfs_put_file_identity(GString *recipe, const RfsSource *source, const RfsDigest *sample)
{
    const char *portable = source->portable_path;

    rfs_put_sized(recipe, rfs_bytes_of_text(portable ? portable : strrchr(source->path, '/') + 1));
    rfs_put64(recipe, source->size);
    if (!portable) {
        rfs_put64(recipe, (uint64_t)source->mtime);
        rfs_put64(recipe, (uint64_t)source->ctime);
        rfs_put64(recipe, source->inode);
    }
    rfs_put_digest(recipe, sample);
}

static RfsDigest index_name(const RfsShard *shard, const RfsDigest *sample)
{
    g_autoptr(GString) recipe = g_string_new("index");

    rfs_put_file_identity(recipe, shard->source, sample);
    rfs_put_varint(recipe, shard->compression);
    rfs_put_varint(recipe, shard->container->id);
    rfs_put_varint(recipe, shard->is_verified);
    if (shard->decoder->message)
        rfs_put_digest(recipe, &shard->decoder->digest);
    if (shard->most_records)
        rfs_put64(recipe, shard->most_records);
    if (shard->is_growing)
        rfs_put_text(recipe, "growing");
    if (shard->lead)
        rfs_put_text(recipe, "lead");
    return rfs_digest(rfs_bytes_of_string(recipe));
}

static bool build_index(void *data, RfsWriter *writer, RfsProgress *progress, GError **error)
{
    RfsShard *shard = data;
    RfsScanRequest request = {shard->source,       shard->container,  shard->compression,
                              shard->is_verified,  shard->decoder,    shard->listener,
                              shard->most_records, shard->is_growing, shard->lead};

    if (shard->deferral)
        request.keeper = (RfsSpanKeeper){shard->disk_cache, &shard->index.name};
    return rfs_scan(&request, writer, progress, error);
}

/* Spans are inflated whole, and each core should have some to work on. */
RfsCost rfs_span_cost(const RfsSource *source)
{
    return (RfsCost){
        RFS_SPAN_SIZE, RFS_SPAN_SIZE,
        MAX(source->storage->cost.prefetch, 4 * RFS_SPAN_SIZE * source->context->cores)};
}

uint64_t rfs_shard_run_up(RfsShard *shard, uint64_t offset)
{
    const RfsCodec *codec = rfs_codec(shard->compression);
    RfsPagePlace place;

    if (!codec->run_up)
        return 0;

    g_autoptr(RfsBlock) seek_point =
        rfs_saved_page_at(&shard->index, RFS_SECTION_SEEK_POINTS, offset, &place, NULL);
    return seek_point ? codec->run_up(rfs_block_bytes(seek_point)) : 0;
}

/* Only large pieces can be the slices of a large chunk. */
static uint64_t find_longest_run_up(RfsShard *shard)
{
    const RfsShardInfo *info = &shard->loaded_info;
    uint64_t longest = 0;

    if (!info->piece_count || info->size / info->piece_count < RFS_SPAN_SIZE / 4)
        return 0;
    for (uint64_t end = info->size; end > info->size / 4; end = end / 8 * 5)
        longest = MAX(longest, rfs_shard_run_up(shard, end - 1));
    return longest;
}

/* A jump costs what it does in the storage, and the other records of one piece. One into a large
 * chunk may unpack all of it. */
static void price_jumps(RfsShard *shard)
{
    const RfsShardInfo *info = shard->info;
    RfsCost storage = shard->source->storage->cost;

    if (info->piece_count && info->count >= info->piece_count && !shard->disk_cache) {
        shard->cost.seek = storage.seek + info->size / info->piece_count - info->size / info->count;
        shard->cost.batch = MAX(storage.batch, shard->cost.seek);
    }
    shard->cost.seek = MAX(shard->cost.seek, shard->longest_run_up);
}

/* What a deferred shard was said to have stays, since other threads rely on it. */
static void adopt_info(RfsShard *shard)
{
    shard->info = &shard->loaded_info;
    price_jumps(shard);
    if (shard->deferral)
        return;
    shard->count = shard->info->count;
    shard->size = shard->info->size;
    shard->has_examples = shard->info->flags & RFS_SHARD_EXAMPLES;
}

bool rfs_shard_load_info(RfsShard *shard, GError **error)
{
    g_autoptr(RfsBlock) page = rfs_saved_only_page(&shard->index, RFS_SECTION_INFO, error);

    rfs_shard_info_clear(&shard->loaded_info);
    if (!page)
        return false;
    if (!rfs_shard_info_parse(&shard->loaded_info, rfs_block_bytes(page)))
        return rfs_fail_malformed(error, &shard->index);
    if (shard->loaded_info.flags & RFS_SHARD_EXAMPLES && shard->index.version > 1) {
        g_autoptr(RfsBlock) values =
            rfs_saved_only_page(&shard->index, RFS_SECTION_VALUE_STATS, error);
        if (!values)
            return false;
        shard->spare_label_key = values->size >= 8 ? rfs_load64(values->data) : 0;
    }
    shard->longest_run_up = MAX(shard->longest_run_up, find_longest_run_up(shard));
    adopt_info(shard);
    return true;
}

/* An index of version 1 may yet be upgraded, so it is left out. */
void rfs_shard_note_index(const RfsShard *shard)
{
    g_autoptr(GString) note = g_string_new(NULL);

    if (shard->index.version < 2)
        return;
    rfs_put_digest(note, &shard->index.content);
    rfs_put_varint(note, shard->index.version);
    rfs_put_varint(note, shard->spare_label_key);
    rfs_put_varint(note, shard->longest_run_up);
    rfs_put_shard_info(note, shard->info);
    rfs_manifest_note(shard->index.index_folder, shard->index.name, rfs_bytes_of_string(note));
}

static bool recall_index(RfsShard *shard)
{
    RfsParser note = {rfs_manifest_find(shard->index.index_folder, shard->index.name)};
    RfsDigest content = rfs_take_digest(&note);
    uint64_t version = rfs_take_up_to(&note, RFS_INDEX_VERSION);
    uint64_t spare_label_key = rfs_take_varint(&note), run_up = rfs_take_up_to(&note, INT64_MAX);

    rfs_shard_info_clear(&shard->loaded_info);
    if (note.failed || shard->source->context->options.opens_indexes ||
        !rfs_shard_info_parse(&shard->loaded_info, note.rest))
        return false;
    rfs_saved_presume(&shard->index, content, (uint32_t)version);
    shard->spare_label_key = spare_label_key;
    shard->longest_run_up = run_up;
    adopt_info(shard);
    return true;
}

void rfs_put_shards_recipe(GString *out, const GPtrArray *shards)
{
    rfs_put_varint(out, shards->len);
    for (size_t i = 0; i < shards->len; i++) {
        const RfsShard *shard = shards->pdata[i];

        rfs_put_digest(out, &shard->index.name);
        rfs_put_digest(out, &shard->index.content);
    }
}

RfsShard *rfs_shard_new(const RfsShardFile *file, uint32_t number, RfsIndexFolder *index_folder,
                        const RfsDecoder *decoder, const RfsScanListener *listener)
{
    RfsContext *context = file->source->context;
    RfsShard *shard = g_new(RfsShard, 1);

    *shard = (RfsShard){file->source,
                        file->container,
                        file->compression,
                        number,
                        .index = {index_folder},
                        .decoder = decoder,
                        .listener = listener,
                        .lead = file->lead,
                        .side_folder = file->side_folder,
                        .cache_owner = rfs_cache_new_owner(context->cache),
                        .cost = file->source->storage->cost,
                        .lane = {(unsigned)context->options.workers}};
    if (file->compression)
        shard->cost = rfs_span_cost(file->source);
    if (rfs_shard_is_compressed(shard)) {
        uint64_t useful = shard->cost.prefetch / RFS_SPAN_SIZE / 2;
        shard->lane.limit =
            CLAMP(MIN(context->options.memory / INFLATING_MEMORY, useful), 1, shard->lane.limit);
        shard->lane.extra_workers = rfs_divide_up(context->options.workers, shard->lane.limit) - 1;
    }
    if (rfs_shard_is_compressed(shard) || file->source->object)
        shard->disk_cache = rfs_index_folder_disk_cache(index_folder);
    return shard;
}

static void choose_index(RfsShard *shard, const RfsShardFile *file, bool is_verified,
                         uint64_t most_records)
{
    shard->is_verified = is_verified;
    shard->most_records = most_records;
    shard->is_growing = file->is_growing;
    shard->index = (RfsSaved){shard->index.index_folder, shard->source,
                              index_name(shard, &file->sample), build_index, shard};
}

static bool open_index(RfsShard *shard, const RfsShardFile *file, bool is_verified,
                       uint64_t most_records)
{
    bool is_known = file->knowledge == RFS_RECALLED || shard->source->portable_path;

    choose_index(shard, file, is_verified, most_records);
    return (is_known && recall_index(shard)) ||
           (rfs_saved_open(&shard->index) && rfs_shard_load_info(shard, NULL));
}

/* A verified index that found nothing wrong is also what an unverified pass would build, and one of
 * few enough records is what a pass with a limit would. */
bool rfs_shard_find_index(RfsShard *shard, const RfsShardFile *file)
{
    const RfsOptions *options = &shard->source->context->options;
    uint64_t most = file->most_records;

    /* A portable name stays the same if only the middle of the file has changed. */
    if (options->rebuild || (file->knowledge == RFS_REPLACED && shard->source->portable_path))
        return false;
    return (most && open_index(shard, file, !options->no_verify, 0) &&
            shard->info->count <= most) ||
           (options->no_verify && open_index(shard, file, true, most) &&
            !shard->info->damage_count) ||
           open_index(shard, file, !options->no_verify, most);
}

bool rfs_shard_scan(RfsShard *shard, const RfsShardFile *file, RfsProgress *progress,
                    GError **error)
{
    choose_index(shard, file, !shard->source->context->options.no_verify, file->most_records);
    shard->was_scanned = true;
    return rfs_saved_build(&shard->index, progress, error) && rfs_shard_load_info(shard, error);
}

static bool build_derived_index(void *data, RfsWriter *writer, RfsProgress *progress,
                                GError **error)
{
    RfsShard *shard = data;
    return shard->derivation.build(shard->derivation.data, shard, writer, progress, error);
}

RfsShard *rfs_shard_derive(RfsShard *parent, const RfsDerivation *derivation, RfsProgress *progress,
                           GError **error)
{
    const RfsContext *context = parent->source->context;
    RfsSource *source = derivation->joined_source ? derivation->joined_source : parent->source;
    g_autoptr(RfsShard) shard = g_new(RfsShard, 1);

    *shard = (RfsShard){
        source,
        rfs_container_named("tfrecord", NULL),
        .number = parent->number,
        .index = {parent->index.index_folder, source, derivation->name, build_derived_index, shard},
        .decoder = &rfs_example_decoder,
        .side_folder = parent->side_folder,
        .cache_owner = rfs_cache_new_owner(context->cache),
        .cost = parent->cost,
        .longest_run_up = parent->longest_run_up,
        .lane = {parent->lane.limit, .extra_workers = parent->lane.extra_workers},
        .parent = parent,
        .derivation = *derivation,
    };
    if (!context->options.rebuild && (recall_index(shard) || (rfs_saved_open(&shard->index) &&
                                                              rfs_shard_load_info(shard, NULL))))
        rfs_progress_advance(progress, parent->size);
    else if (!rfs_saved_build(&shard->index, progress, error) || !rfs_shard_load_info(shard, error))
        return NULL;
    rfs_shard_note_index(shard);
    return g_steal_pointer(&shard);
}

RfsShard *rfs_shard_stand_in(RfsShard *shard)
{
    RfsShard *root = rfs_shard_root(shard), *none = NULL;

    if (root->stand_in)
        return root->stand_in;

    RfsShard *empty = g_new(RfsShard, 1);
    *empty = (RfsShard){root->source,
                        root->container,
                        .number = root->number,
                        .info = &empty->loaded_info,
                        .decoder = &rfs_example_decoder,
                        .side_folder = root->side_folder,
                        .parent = root};
    if (!atomic_compare_exchange_strong(&root->stand_in, &none, empty))
        g_free(empty);
    return root->stand_in;
}

void rfs_shard_free(RfsShard *shard)
{
    rfs_shard_info_clear(&shard->loaded_info);
    g_clear_error(&shard->failure);
    g_free(shard->stand_in);
    g_free(shard);
}

bool rfs_shard_is_unfinished(const RfsShard *shard)
{
    const RfsShardInfo *info = shard->info;
    const RfsDamage *last = rfs_shard_info_damage_of(info, info->count - 1);

    return info->flags & (RFS_SHARD_NO_TRAILER | RFS_SHARD_UNTERMINATED) ||
           (last && (last->cause == RFS_DAMAGE_TORN || last->cause == RFS_DAMAGE_STREAM));
}

void rfs_cursor_clear(RfsCursor *cursor)
{
    if (cursor->page && cursor->is_of_scan)
        rfs_block_demote(cursor->page);
    if (cursor->page)
        rfs_block_unref(cursor->page);
    *cursor = (RfsCursor){.is_of_scan = cursor->is_of_scan};
}

static bool is_on_page(const RfsCursor *cursor, const RfsShard *shard, uint64_t number)
{
    return cursor->shard == shard && number - cursor->first < cursor->count;
}

static void point_cursor(RfsCursor *cursor, const RfsShard *shard, uint64_t number,
                         const RfsBlock *page)
{
    uint64_t first = number - number % RFS_RECORDS_PER_PAGE;

    rfs_cursor_clear(cursor);
    cursor->shard = shard;
    cursor->first = first;
    cursor->count = MIN(RFS_RECORDS_PER_PAGE, shard->count - first);
    cursor->rows = page->data;
}

static bool move_cursor(RfsCursor *cursor, RfsShard *shard, uint64_t number, GError **error)
{
    rfs_cursor_clear(cursor);
    if (!rfs_shard_open(shard, error))
        return false;

    RfsBlock *page =
        rfs_saved_page(&shard->index, (uint32_t)(number / RFS_RECORDS_PER_PAGE), error);
    if (!page)
        return false;

    point_cursor(cursor, shard, number, page);
    cursor->page = page;
    if (page->size == RFS_RECORD_ROW_SIZE * cursor->count + sizeof(uint64_t))
        return true;
    rfs_cursor_clear(cursor);
    return rfs_fail_malformed(error, &shard->index);
}

void rfs_shard_prefetch(RfsShard *shard, uint64_t number, const RfsBlock *page, RfsCursor *cursor)
{
    if (page)
        point_cursor(cursor, shard, number, page);
    if (!rfs_shard_is_open(shard))
        rfs_cursor_clear(cursor);
    else if (is_on_page(cursor, shard, number) || move_cursor(cursor, shard, number, NULL))
        rfs_record_row_prefetch(cursor->rows, cursor->count, number - cursor->first);
}

bool rfs_shard_describe(RfsShard *shard, uint64_t number, RfsRecordRow row, RfsRecord *record)
{
    const RfsShardInfo *info = shard->info;
    const RfsContainer *container = shard->container;
    uint64_t start = row.start, end = row.end;
    uint64_t framing = container->header_size + container->footer_size;
    if (number + 1 < info->count || !(info->flags & RFS_SHARD_UNTERMINATED))
        framing += container->terminator.size;

    const RfsDamage *damage = rfs_shard_info_damage_of(info, number);
    uint64_t size = end - start - framing;
    if (damage)
        size = end - start > framing ? MIN(size, RFS_MAX_RECORD_SIZE) : 1;
    *record = (RfsRecord){
        .shard = shard,
        .number = number,
        .offset = start,
        .frame_size = (uint32_t)(size + framing),
        .payload_offset = container->header_size,
        .size = (uint32_t)size,
        .checksum = row.checksum,
        .damage = damage,
    };
    return start <= end && end <= info->size && size <= RFS_MAX_RECORD_SIZE;
}

bool rfs_shard_locate(RfsShard *shard, uint64_t number, RfsCursor *cursor, RfsRecord *record,
                      GError **error)
{
    if (!is_on_page(cursor, shard, number) && !move_cursor(cursor, shard, number, error))
        return false;

    RfsRecordRow row = rfs_record_row(cursor->rows, cursor->count, number - cursor->first);
    return rfs_shard_describe(shard, number, row, record) ||
           rfs_fail_malformed(error, &shard->index);
}

bool rfs_record_fail(const RfsRecord *record, const char *problem, GError **error)
{
    g_autofree char *in_step = NULL;
    RfsRecord origin;
    uint64_t step;

    if (!rfs_record_origin(record, &origin, &step, error))
        return false;
    if (rfs_shard_is_cut(record->shard) && !record->damage)
        in_step = g_strdup_printf(", step %" PRIu64, step);
    return rfs_fail(error, RFS_ERROR_DAMAGE, "%s: record %" PRIu64 " at offset %" PRIu64 "%s: %s",
                    origin.shard->source->path, origin.number, origin.offset,
                    in_step ? in_step : "", problem);
}

char *rfs_record_damage(const RfsRecord *record, GError **error)
{
    g_auto(RfsPlanCursor) cursor = {0};

    if (!record->shard->parent)
        return g_strdup(rfs_damage_describe(record->damage->cause));
    return rfs_plan_find(record, &cursor, error)
               ? g_strndup((const char *)cursor.plan.fragments.data, cursor.plan.fragments.size)
               : NULL;
}

bool rfs_record_check(const RfsRecord *record, GError **error)
{
    if (!record->damage)
        return true;

    g_autofree char *cause = rfs_record_damage(record, error);
    return cause && rfs_record_fail(record, cause, error);
}
