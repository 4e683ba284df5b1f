#include "shard/unchecked_reads.h"

#include "base/files.h"

#include <unistd.h>

typedef struct {
    RfsShard *shard;
    uint64_t start, end;
    uint32_t seek_point; /* the page */
} Place;

static bool find_place(Place *place, uint64_t offset, GError **error)
{
    RfsShard *shard = place->shard;
    uint64_t first = offset - offset % RFS_SPAN_SIZE;
    RfsPagePlace page = {0, first, first + RFS_SPAN_SIZE};

    if (shard->compression &&
        !rfs_saved_find(&shard->index, RFS_SECTION_SEEK_POINTS, offset, &page, error))
        return false;
    *place = (Place){shard, page.first, MIN(page.next, shard->info->size), page.index};
    return offset < place->end || rfs_fail_malformed(error, &shard->index);
}

static RfsSpanName name_of(const Place *place)
{
    return (RfsSpanName){&place->shard->index.name, place->start};
}

static int open_on_disk(const Place *place)
{
    RfsDiskCache *cache = place->shard->disk_cache;
    return cache ? rfs_disk_cache_open(cache, name_of(place), place->shard->source) : -1;
}

static RfsBlock *keep_on_disk(const Place *place, RfsBlock *block)
{
    if (block && place->shard->disk_cache)
        rfs_disk_cache_store(place->shard->disk_cache, name_of(place), rfs_block_bytes(block),
                             place->shard->source);
    return block;
}

static RfsBlock *load_plain(void *data, GError **error)
{
    const Place *place = data;
    RfsSource *source = place->shard->source;
    g_autoptr(RfsBlock) block =
        rfs_block_new(source->context->cache, place->end - place->start, error);

    if (!block || !rfs_source_read(source, place->start, block->data, block->size, error))
        return NULL;
    return keep_on_disk(place, g_steal_pointer(&block));
}

static RfsBlock *load_span(void *data, GError **error)
{
    const Place *place = data;
    RfsShard *shard = place->shard;
    g_auto(RfsPermit) permit = {0};
    g_autoptr(RfsBlock) seek_point = rfs_saved_page(&shard->index, place->seek_point, error);

    if (!seek_point ||
        !rfs_permit_acquire(&permit, shard->source->context->inflating, shard, error))
        return NULL;
    g_autoptr(RfsBlock) span =
        rfs_codec(shard->compression)->load_span(shard->source, rfs_block_bytes(seek_point), error);
    /* The last span of an index that was cut short goes on past its end. */
    if (span &&
        (shard->info->flags & RFS_SHARD_CUT_SHORT ? span->size < place->end - place->start
                                                  : span->size != place->end - place->start) &&
        !rfs_fail_malformed(error, &shard->index))
        return NULL;
    return keep_on_disk(place, g_steal_pointer(&span));
}

static RfsCacheKey key_of(const Place *place)
{
    static const RfsBlockKind spans = {load_span}, plain_blocks = {load_plain};
    const RfsShard *shard = place->shard;

    return (RfsCacheKey){shard->compression ? &spans : &plain_blocks, shard->cache_owner,
                         place->start};
}

static RfsBlock *get_block(Place *place, GError **error)
{
    return rfs_cache_get(place->shard->source->context->cache, key_of(place), place, error);
}

bool rfs_shard_distrust_disk(RfsShard *shard, RfsRange range)
{
    RfsDiskCache *cache = shard->disk_cache;

    for (Place place = {shard, .end = range.start};
         cache && place.end < range.end && find_place(&place, place.end, NULL);)
        rfs_disk_cache_discard(cache, name_of(&place));
    return cache;
}

/* One block's bytes, in memory or on disk. */
typedef struct {
    Place place;
    RfsBlock *block;
    int fd;
    bool is_scan;
    RfsBlock *held_place; /* see RfsCodec */
} Holder;

static void release_block(Holder *holder)
{
    if (holder->block && holder->is_scan)
        rfs_block_demote(holder->block);
    g_clear_pointer(&holder->block, rfs_block_unref);
    if (holder->fd >= 0)
        close(holder->fd);
    holder->fd = -1;
}

static void clear_holder(Holder *holder)
{
    release_block(holder);
    g_clear_pointer(&holder->held_place, rfs_block_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Holder, clear_holder)

static void hold_place(Holder *holder)
{
    RfsShard *shard = holder->place.shard;
    G_GNUC_UNUSED g_autoptr(RfsBlock) earlier = g_steal_pointer(&holder->held_place);
    g_autoptr(RfsBlock) seek_point = rfs_saved_page(&shard->index, holder->place.seek_point, NULL);

    if (seek_point)
        holder->held_place =
            rfs_codec(shard->compression)->hold_place(shard->source, rfs_block_bytes(seek_point));
}

static bool move_holder(Holder *holder, uint64_t offset, GError **error)
{
    Place *place = &holder->place;
    RfsShard *shard = place->shard;

    release_block(holder);
    if (!find_place(place, offset, error))
        return false;
    if (shard->longest_run_up)
        hold_place(holder);
    if (shard->disk_cache)
        holder->block = rfs_cache_find(shard->source->context->cache, key_of(place));
    return holder->block || (holder->fd = open_on_disk(place)) >= 0 ||
           (holder->block = get_block(place, error));
}

/* Fills what it has of the front of `*rest`. */
static bool copy_from(Holder *holder, RfsExtent *rest, GError **error)
{
    Place *place = &holder->place;
    size_t size = MIN(rest->size, place->end - rest->offset), at = rest->offset - place->start;

    if (!holder->block && !rfs_read_at(holder->fd, at, rest->target, size)) {
        rfs_disk_cache_discard(place->shard->disk_cache, name_of(place));
        if (!(holder->block = get_block(place, error)))
            return false;
    }
    if (holder->block)
        memcpy(rest->target, holder->block->data + at, size);
    *rest = (RfsExtent){rest->offset + size, rest->size - size, rest->target + size};
    return true;
}

/* Takes the extent at `*next`, with those after it that go on where it ends, in the file and in
 * memory. */
static RfsExtent take_joined(const RfsExtent *extents, size_t count, size_t *next)
{
    RfsExtent joined = extents[(*next)++];

    while (*next < count && extents[*next].offset == joined.offset + joined.size &&
           extents[*next].target == joined.target + joined.size)
        joined.size += extents[(*next)++].size;
    return joined;
}

/* Reads of pieces, which wait so that they can go to the storage together. */
typedef struct {
    Place place;
    RfsBlock *seek_point; /* of `place` */
    GArray *reads;
    uint64_t size; /* of their pieces */
} Plan;

static void clear_plan(Plan *plan)
{
    g_clear_pointer(&plan->seek_point, rfs_block_unref);
    g_clear_pointer(&plan->reads, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, clear_plan)

static bool carry_out(Plan *plan, GError **error)
{
    RfsShard *shard = plan->place.shard;
    g_autoptr(GArray) reads = g_steal_pointer(&plan->reads);

    plan->size = 0;
    return !reads ||
           rfs_codec(shard->compression)
               ->read_pieces(shard->source, (RfsPieceRead *)reads->data, reads->len, error);
}

static bool covers(const Place *place, uint64_t offset)
{
    return offset >= place->start && offset < place->end;
}

/* Plans to fill the front of `*rest`, unless its span is better taken whole: one that is a single
 * piece is then unpacked once for all its readers, and the disk cache knows only spans. */
static bool try_pieces(Plan *plan, RfsExtent *rest, bool *is_planned, GError **error)
{
    Place *place = &plan->place;
    RfsShard *shard = place->shard;

    *is_planned = false;
    if (!rfs_codec(shard->compression)->read_pieces || shard->disk_cache)
        return true;
    if (!covers(place, rest->offset)) {
        g_clear_pointer(&plan->seek_point, rfs_block_unref);
        if (!find_place(place, rest->offset, error) ||
            !(plan->seek_point = rfs_saved_page(&shard->index, place->seek_point, error)))
            return false;
    }
    if (plan->seek_point->size <= sizeof(RfsSpanPiece))
        return true;

    RfsExtent front = {rest->offset - place->start, MIN(rest->size, place->end - rest->offset),
                       rest->target};
    if (!plan->reads)
        plan->reads = g_array_new(false, false, sizeof(RfsPieceRead));
    if (!rfs_plan_piece_reads(shard->source, rfs_block_bytes(plan->seek_point), front, plan->reads,
                              error))
        return false;
    *is_planned = true;
    *rest =
        (RfsExtent){rest->offset + front.size, rest->size - front.size, rest->target + front.size};
    plan->size +=
        MAX(front.size, g_array_index(plan->reads, RfsPieceRead, plan->reads->len - 1).piece_size);
    return plan->size < 4 * shard->cost.batch || carry_out(plan, error);
}

static bool read_front(Holder *holder, Plan *plan, RfsExtent *rest, GError **error)
{
    bool is_planned;

    if (!try_pieces(plan, rest, &is_planned, error))
        return false;
    return is_planned ||
           ((covers(&holder->place, rest->offset) || move_holder(holder, rest->offset, error)) &&
            copy_from(holder, rest, error));
}

bool rfs_shard_read(RfsShard *shard, RfsExtent *extents, size_t count, bool is_scan, GError **error)
{
    g_auto(Holder) holder = {{shard}, .fd = -1, is_scan};
    g_auto(Plan) plan = {{shard}};

    if (!shard->compression && !shard->disk_cache)
        return rfs_read_extents(shard->source, extents, count, error);
    rfs_sort_extents(extents, count);
    for (size_t next = 0; next < count;)
        for (RfsExtent rest = take_joined(extents, count, &next); rest.size;)
            if (!read_front(&holder, &plan, &rest, error))
                return false;
    return carry_out(&plan, error);
}
