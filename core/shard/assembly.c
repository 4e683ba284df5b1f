#include "shard/assembly.h"

#include "container/frame.h"
#include "shard/unchecked_reads.h"

#include <snappy-c.h>

/* Neighbouring plans differ in little but their offsets, so a page is packed with snappy. */
#define PAGE_SIZE (64 * RFS_KIB)
#define MARK_COUNT 128

void rfs_put_fragment(GString *fragments, RfsFragment fragment)
{
    rfs_put_varint(fragments, fragment.size << 1 | !fragment.data);
    if (fragment.data)
        rfs_put(fragments, rfs_bytes(fragment.data, fragment.size));
    else
        rfs_put_varint(fragments, fragment.offset);
}

bool rfs_fragments_next(RfsFragments *fragments, RfsFragment *fragment)
{
    while (fragments->left) {
        uint64_t head = rfs_take_varint(&fragments->fragments), size = head >> 1;
        const uint8_t *data = head & 1 ? NULL : rfs_take(&fragments->fragments, size).data;
        uint64_t offset = head & 1 ? rfs_take_up_to(&fragments->fragments, RFS_MAX_RECORD_SIZE) : 0;
        uint64_t skipped = MIN(fragments->skipped, size);

        if (fragments->fragments.failed)
            break;
        fragments->skipped -= skipped;
        if (skipped == size)
            continue;
        *fragment = (RfsFragment){MIN(size - skipped, fragments->left),
                                  data ? data + skipped : NULL, offset + skipped};
        fragments->left -= fragment->size;
        return true;
    }
    return false;
}

void rfs_plan_writer_add(RfsPlanWriter *plans, RfsPlan plan)
{
    plans->page = plans->page ? plans->page : g_string_new(NULL);
    rfs_put_varint(plans->page, plan.episode);
    rfs_put_varint(plans->page, plan.steps.start);
    rfs_put_varint(plans->page, plan.steps.end - plan.steps.start);
    rfs_put_sized(plans->page, plan.fragments);
    plans->count++;
    if (plans->page->len >= PAGE_SIZE)
        rfs_plan_writer_flush(plans);
}

void rfs_plan_writer_flush(RfsPlanWriter *plans)
{
    if (plans->first == plans->count)
        return;

    size_t size = snappy_max_compressed_length(plans->page->len);
    g_autofree char *packed = g_malloc(size);
    snappy_compress(plans->page->str, plans->page->len, packed, &size);
    rfs_writer_add(plans->writer, RFS_SECTION_PLANS, plans->first, rfs_bytes(packed, size));
    g_string_truncate(plans->page, 0);
    plans->first = plans->count;
}

void rfs_plan_writer_clear(RfsPlanWriter *plans)
{
    if (plans->page)
        g_string_free(plans->page, true);
}

static void take_plan(RfsParser *page, RfsPlan *plan)
{
    plan->episode = rfs_take_varint(page);
    plan->steps.start = rfs_take_varint(page);
    plan->steps.end = plan->steps.start + rfs_take_varint(page);
    plan->fragments = rfs_take_sized(page);
}

/* An unpacked page. A jump into it starts from the nearest mark. */
typedef struct {
    uint32_t marks[MARK_COUNT]; /* where every `stride`th plan starts */
    uint64_t stride;
    uint8_t plans[];
} Page;

typedef struct {
    RfsSaved *index;
    uint32_t page;
    uint64_t count; /* of its plans */
} Request;

static void set_marks(Page *page, size_t size, uint64_t count)
{
    RfsParser rest = {rfs_bytes(page->plans, size)};
    RfsPlan plan;

    page->stride = count / MARK_COUNT + 1;
    for (size_t mark = 0; mark < MARK_COUNT; mark++) {
        page->marks[mark] = (uint32_t)(size - rest.rest.size);
        for (uint64_t i = 0; i < page->stride && rest.rest.size; i++)
            take_plan(&rest, &plan);
    }
}

static RfsBlock *unpack_page(void *data, GError **error)
{
    const Request *request = data;
    g_autoptr(RfsBlock) packed = rfs_saved_page(request->index, request->page, error);
    size_t size;

    if (!packed)
        return NULL;
    rfs_block_retire(packed);

    const char *bytes = (const char *)packed->data;
    if (snappy_uncompressed_length(bytes, packed->size, &size) == SNAPPY_OK) {
        g_autoptr(RfsBlock) block =
            rfs_block_new(request->index->source->context->cache, sizeof(Page) + size, error);
        if (!block)
            return NULL;

        Page *page = (Page *)block->data;
        if (snappy_uncompress(bytes, packed->size, (char *)page->plans, &size) == SNAPPY_OK) {
            set_marks(page, size, request->count);
            return g_steal_pointer(&block);
        }
    }
    (void)rfs_fail_malformed(error, request->index);
    return NULL;
}

static bool turn_to_page(RfsPlanCursor *cursor, const RfsRecord *record, GError **error)
{
    static const RfsBlockKind pages = {unpack_page};
    RfsSaved *index = &record->shard->index;
    RfsPagePlace *place = &cursor->place;

    g_clear_pointer(&cursor->page, rfs_block_unref);
    cursor->next = UINT64_MAX;
    if (!rfs_saved_find(index, RFS_SECTION_PLANS, record->number, place, error))
        return false;

    Request request = {index, place->index, MIN(place->next, record->shard->count) - place->first};
    cursor->page =
        rfs_cache_get(index->source->context->cache,
                      (RfsCacheKey){&pages, index->owner, place->index}, &request, error);
    return cursor->page;
}

static void skip_to_mark(RfsPlanCursor *cursor, uint64_t number)
{
    const Page *page = (Page *)cursor->page->data;
    uint64_t mark = MIN((number - cursor->place.first) / page->stride, MARK_COUNT - 1);
    uint64_t marked = cursor->place.first + mark * page->stride;

    if (cursor->next >= marked && cursor->next <= number + 1)
        return;
    cursor->rest = (RfsParser){rfs_bytes(page->plans, cursor->page->size - sizeof *page)};
    rfs_take(&cursor->rest, page->marks[mark]);
    cursor->next = marked;
}

bool rfs_plan_find(const RfsRecord *record, RfsPlanCursor *cursor, GError **error)
{
    RfsShard *parent = record->shard->parent;
    RfsPlan *plan = &cursor->plan;

    if ((!cursor->page || record->number < cursor->place.first ||
         record->number >= cursor->place.next) &&
        !turn_to_page(cursor, record, error))
        return false;
    skip_to_mark(cursor, record->number);
    for (; cursor->next <= record->number && !cursor->rest.failed; cursor->next++)
        take_plan(&cursor->rest, plan);
    if (cursor->rest.failed || plan->episode >= parent->count)
        return rfs_fail_malformed(error, &record->shard->index);
    return (cursor->episode.shard && cursor->episode.number == plan->episode) ||
           rfs_shard_locate(parent, plan->episode, &cursor->episodes, &cursor->episode, error);
}

void rfs_plan_cursor_clear(RfsPlanCursor *cursor)
{
    g_clear_pointer(&cursor->page, rfs_block_unref);
    rfs_cursor_clear(&cursor->episodes);
}

bool rfs_record_origin(const RfsRecord *record, RfsRecord *origin, uint64_t *step, GError **error)
{
    for (*origin = *record, *step = 0; origin->shard->parent;) {
        g_auto(RfsPlanCursor) cursor = {0};

        if (!rfs_plan_find(origin, &cursor, error))
            return false;
        *origin = cursor.episode;
        *step = MIN(cursor.plan.steps.start + *step, cursor.plan.steps.end - 1);
    }
    return true;
}

static void copy_framing(const RfsRecord *record, RfsExtent part)
{
    uint8_t header[RFS_HEADER_SIZE], footer[RFS_FOOTER_SIZE];

    rfs_store64(header, record->size);
    rfs_store32(header + 8, rfs_masked_crc(rfs_bytes(header, 8)));
    rfs_store32(footer, record->checksum);
    rfs_copy_overlap(part, rfs_bytes(header, sizeof header), 0);
    rfs_copy_overlap(part, rfs_bytes(footer, sizeof footer), RFS_HEADER_SIZE + record->size);
}

static bool add_fragments(RfsAssembly *assembly, const RfsRecord *record, RfsExtent part,
                          GError **error)
{
    uint64_t start = MAX(part.offset, RFS_HEADER_SIZE);
    uint64_t end = MIN(part.offset + part.size, RFS_HEADER_SIZE + record->size);
    const RfsRecord *episode = &assembly->plans.episode;

    if (start >= end)
        return true;
    if (!rfs_plan_find(record, &assembly->plans, error))
        return false;

    RfsFragments fragments = {
        {assembly->plans.plan.fragments}, start - RFS_HEADER_SIZE, end - start};
    uint8_t *target = part.target + (start - part.offset);
    for (RfsFragment fragment; rfs_fragments_next(&fragments, &fragment); target += fragment.size) {
        RfsExtent range = {episode->payload_offset + fragment.offset, fragment.size, target};

        if (fragment.data)
            memcpy(target, fragment.data, fragment.size);
        else if (fragment.offset + fragment.size > episode->size)
            return rfs_fail_malformed(error, &record->shard->index);
        else if (!rfs_assembly_add(assembly->parent, episode, range, error))
            return false;
    }
    return !fragments.left || rfs_fail_malformed(error, &record->shard->index);
}

bool rfs_assembly_add(RfsAssembly *assembly, const RfsRecord *record, RfsExtent part,
                      GError **error)
{
    assembly->shard = record->shard;
    if (record->shard->parent) {
        assembly->parent = assembly->parent ? assembly->parent : g_new0(RfsAssembly, 1);
        copy_framing(record, part);
        return add_fragments(assembly, record, part, error);
    }
    part.offset += record->offset;
    RFS_APPEND(assembly, extent, part);
    return true;
}

bool rfs_assembly_read(RfsAssembly *assembly, bool is_of_scan, GError **error)
{
    if (assembly->parent) /* a scan of steps keeps coming back to the same places in an episode */
        return rfs_assembly_read(assembly->parent, false, error);
    return !assembly->extents || rfs_shard_read(assembly->shard, assembly->extents,
                                                assembly->extent_count, is_of_scan, error);
}

void rfs_assembly_clear(RfsAssembly *assembly)
{
    if (assembly->parent)
        rfs_assembly_clear(assembly->parent);
    g_free(assembly->parent);
    g_free(assembly->extents);
    rfs_plan_cursor_clear(&assembly->plans);
}
