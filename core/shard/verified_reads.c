#include "shard/verified_reads.h"

#include "base/cancel.h"
#include "base/crc.h"
#include "base/numbers.h"
#include "shard/assembly.h"
#include "shard/deferral.h"
#include "shard/unchecked_reads.h"

/* A larger frame is never held whole, but checked once and then trusted portion by portion. */
#define MAX_HELD_FRAME(context) CLAMP((context)->options.memory / 64, 256 * RFS_KIB, 16 * RFS_MIB)
#define PORTION_SIZE (128 * RFS_KIB)

/* A smaller frame is cheaper to read again for its next portion than to keep. */
#define MIN_KEPT_FRAME (4 * RFS_KIB)

/* The frames that one call holds at a time in order to give out parts of them. */
#define SCRATCH_SIZE (512 * RFS_KIB)

static RfsContext *context_of(const RfsRecord *record)
{
    return record->shard->source->context;
}

static RfsBlock *get_block(const RfsBlockKind *kind, RfsRecord *record, GError **error)
{
    return rfs_cache_get(context_of(record)->cache,
                         (RfsCacheKey){kind, record->shard->cache_owner, record->number}, record,
                         error);
}

/* What the checksum covers, as offsets in the frame. */
static RfsRange checked_range(const RfsRecord *record)
{
    return (RfsRange){record->payload_offset,
                      record->frame_size - record->shard->container->footer_size};
}

static bool framing_agrees(const RfsRecord *record, const uint8_t *header, const uint8_t *footer)
{
    const RfsContainer *container = record->shard->container;

    return !container->framing_agrees ||
           container->framing_agrees(header, footer, record->size, record->checksum);
}

static bool frame_is_intact(const RfsRecord *record, const uint8_t *frame)
{
    RfsRange range = checked_range(record);

    return framing_agrees(record, frame, frame + range.end) &&
           (!rfs_source_is_verified(record->shard->source) ||
            rfs_masked_crc(rfs_bytes(frame + range.start, range.end - range.start)) ==
                record->checksum);
}

static bool read_part(const RfsRecord *record, uint64_t offset, size_t size, uint8_t *target,
                      GError **error)
{
    g_auto(RfsAssembly) assembly = {0};

    return rfs_assembly_add(&assembly, record, (RfsExtent){offset, size, target}, error) &&
           rfs_assembly_read(&assembly, false, error);
}

/* After a failed check. If the disk cache may be to blame, the record gets one more read without
 * it. */
static bool may_try_again(const RfsRecord *record, int tries, GError **error)
{
    RfsRecord origin;
    uint64_t step;

    if (tries == 1 && rfs_record_origin(record, &origin, &step, NULL) &&
        rfs_shard_distrust_disk(origin.shard,
                                (RfsRange){origin.offset, origin.offset + origin.frame_size}))
        return true;
    rfs_count(context_of(record), RFS_COUNTER_CHECKSUM_FAILURES, 1);
    if (record->shard->source->portable_path)
        rfs_shard_refuse_as_other(rfs_shard_root(record->shard));
    return rfs_record_fail(record, "it has changed since it was indexed", error);
}

/* It may read the frame again. */
static bool verify(const RfsRecord *record, uint8_t *frame, GError **error)
{
    for (int tries = 1; !frame_is_intact(record, frame); tries++)
        if (!may_try_again(record, tries, error) ||
            !read_part(record, 0, record->frame_size, frame, error))
            return false;
    return true;
}

static RfsBlock *load_frame(void *data, GError **error)
{
    const RfsRecord *record = data;
    g_autoptr(RfsBlock) frame = rfs_block_new(context_of(record)->cache, record->frame_size, error);

    if (!frame || !read_part(record, 0, frame->size, frame->data, error) ||
        !verify(record, frame->data, error))
        return NULL;
    return g_steal_pointer(&frame);
}

static const RfsBlockKind kept_frames = {load_frame};

static bool read_from_kept_frame(RfsSlice *slice, GError **error)
{
    g_autoptr(RfsBlock) frame = get_block(&kept_frames, &slice->record, error);

    if (!frame)
        return false;
    memcpy(slice->target, frame->data + slice->offset, slice->size);
    if (!slice->has_later_portion && !slice->is_one_of_many)
        rfs_block_retire(frame);
    return true;
}

static bool read_portion(const RfsRecord *record, uint64_t offset, RfsBlock *buffer,
                         RfsBytes *portion, GError **error)
{
    *portion = rfs_bytes(buffer->data, MIN(PORTION_SIZE, record->frame_size - offset));
    return rfs_keep_going(error) && read_part(record, offset, portion->size, buffer->data, error);
}

/* Goes through a large record, noting a checksum of each portion of its frame. */
static bool check_portions(const RfsRecord *record, RfsBlock *checksums, bool *is_intact,
                           GError **error)
{
    g_autoptr(RfsBlock) buffer = rfs_block_new(context_of(record)->cache, PORTION_SIZE, error);
    RfsRange range = checked_range(record);
    uint8_t header[RFS_MAX_HEADER_SIZE] = {0}, footer[RFS_MAX_FOOTER_SIZE] = {0};
    uint32_t crc = 0;

    for (uint64_t offset = 0; offset < record->frame_size; offset += PORTION_SIZE) {
        RfsBytes portion;
        if (!buffer || !read_portion(record, offset, buffer, &portion, error))
            return false;
        rfs_store32(checksums->data + offset / PORTION_SIZE * 4, rfs_crc(0, portion));
        rfs_copy_overlap((RfsExtent){0, sizeof header, header}, portion, offset);
        rfs_copy_overlap((RfsExtent){range.end, sizeof footer, footer}, portion, offset);

        uint64_t from = MAX(range.start, offset), to = MIN(range.end, offset + portion.size);
        if (from < to)
            crc = rfs_crc(crc, rfs_bytes(portion.data + (from - offset), to - from));
    }
    *is_intact = framing_agrees(record, header, footer) && rfs_crc_mask(crc) == record->checksum;
    return true;
}

static RfsBlock *load_portion_checksums(void *data, GError **error)
{
    const RfsRecord *record = data;
    g_autoptr(RfsBlock) checksums = rfs_block_new(
        context_of(record)->cache, 4 * rfs_divide_up(record->frame_size, PORTION_SIZE), error);

    for (int tries = 1; checksums; tries++) {
        bool is_intact;
        if (!check_portions(record, checksums, &is_intact, error))
            break;
        if (is_intact)
            return g_steal_pointer(&checksums);
        if (!may_try_again(record, tries, error))
            break;
    }
    return NULL;
}

typedef struct {
    RfsRecord *record;
    uint64_t offset;
} Portion;

static RfsBlock *load_portion(void *data, GError **error)
{
    static const RfsBlockKind portion_checksums = {load_portion_checksums, .is_costly = true};
    RfsRecord *record = ((Portion *)data)->record;
    uint64_t offset = ((Portion *)data)->offset;
    g_autoptr(RfsBlock) checksums = get_block(&portion_checksums, record, error);
    g_autoptr(RfsBlock) block =
        checksums ? rfs_block_new(context_of(record)->cache,
                                  MIN(PORTION_SIZE, record->frame_size - offset), error)
                  : NULL;

    for (int tries = 1; block; tries++) {
        RfsBytes portion;
        if (!read_portion(record, offset, block, &portion, error))
            break;
        if (rfs_crc(0, portion) == rfs_load32(checksums->data + offset / PORTION_SIZE * 4))
            return g_steal_pointer(&block);
        if (!may_try_again(record, tries, error))
            break;
    }
    return NULL;
}

/* The latest portions stay cached, since the next read most likely begins in one of them. */
static bool read_by_portions(RfsSlice *slice, GError **error)
{
    static const RfsBlockKind portions = {load_portion};
    RfsRecord *record = &slice->record;
    const RfsSource *source = record->shard->source;

    /* The read itself may find that the shard has grown, and has to be verified after all. */
    if (!rfs_source_is_verified(source) &&
        !read_part(record, slice->offset, slice->size, slice->target, error))
        return false;
    if (!rfs_source_is_verified(source))
        return true;
    for (uint64_t offset = slice->offset - slice->offset % PORTION_SIZE;
         offset < (uint64_t)slice->offset + slice->size; offset += PORTION_SIZE) {
        RfsCacheKey key = {&portions, record->shard->cache_owner, record->number, offset};
        g_autoptr(RfsBlock) portion =
            rfs_cache_get(source->context->cache, key, &(Portion){record, offset}, error);
        if (!portion)
            return false;
        rfs_copy_overlap((RfsExtent){slice->offset, slice->size, slice->target},
                         rfs_block_bytes(portion), offset);
        rfs_block_retire(portion);
    }
    return true;
}

static bool is_whole(const RfsSlice *slice)
{
    return slice->size == slice->record.frame_size;
}

/* Reads slices of one shard in one request: whole frames in place, others through scratch. */
static bool read_together(const RfsSlice *slices, size_t count, size_t scratch_size, GError **error)
{
    g_auto(RfsAssembly) assembly = {0};
    g_autoptr(RfsBlock) scratch =
        rfs_block_new(context_of(&slices->record)->cache, scratch_size, error);

    if (!scratch)
        return false;
    for (size_t i = 0, used = 0; i < count; i++) {
        const RfsRecord *record = &slices[i].record;
        uint8_t *target = is_whole(&slices[i]) ? slices[i].target : scratch->data + used;
        if (!rfs_assembly_add(&assembly, record, (RfsExtent){0, record->frame_size, target}, error))
            return false;
        used += is_whole(&slices[i]) ? 0 : record->frame_size;
    }
    if (!rfs_assembly_read(&assembly, slices->is_of_scan, error))
        return false;
    for (size_t i = 0, used = 0; i < count; i++) {
        const RfsSlice *slice = &slices[i];
        if (!verify(&slice->record, is_whole(slice) ? slice->target : scratch->data + used, error))
            return false;
        if (!is_whole(slice)) {
            memcpy(slice->target, scratch->data + used + slice->offset, slice->size);
            used += slice->record.frame_size;
        }
    }
    return true;
}

static int compare_places(const void *first, const void *second)
{
    const RfsRecord *a = &((const RfsSlice *)first)->record,
                    *b = &((const RfsSlice *)second)->record;
    int order = rfs_compare(a->shard->number, b->shard->number);
    return order ? order : rfs_compare(a->offset, b->offset);
}

static bool is_worth_keeping(const RfsSlice *slice)
{
    return slice->is_one_of_many || ((slice->has_earlier_portion || slice->has_later_portion) &&
                                     slice->record.frame_size > MIN_KEPT_FRAME);
}

/* Serves the slices that need a way of their own, and leaves the others at the front. */
static bool read_singly(RfsSlice *slices, size_t *count, GError **error)
{
    size_t left = 0;

    for (size_t i = 0; i < *count; i++) {
        RfsSlice *slice = &slices[i];

        if (!rfs_record_check(&slice->record, error))
            return false;
        if (!is_whole(slice) && rfs_record_is_large(&slice->record)) {
            if (!read_by_portions(slice, error))
                return false;
        } else if (is_worth_keeping(slice)) {
            if (!read_from_kept_frame(slice, error))
                return false;
        } else {
            slices[left++] = *slice;
        }
    }
    *count = left;
    return true;
}

bool rfs_read_slices(RfsSlice *slices, size_t count, GError **error)
{
    if (!read_singly(slices, &count, error))
        return false;
    for (size_t i = 1; i < count; i++) {
        if (compare_places(&slices[i - 1], &slices[i]) > 0) {
            qsort(slices, count, sizeof *slices, compare_places);
            break;
        }
    }

    for (size_t run; count; slices += run, count -= run) {
        size_t scratch_size = 0;
        for (run = 0; run < count && slices[run].record.shard == slices->record.shard &&
                      scratch_size < SCRATCH_SIZE;
             run++)
            scratch_size += is_whole(&slices[run]) ? 0 : slices[run].record.frame_size;
        if (!read_together(slices, run, scratch_size, error))
            return false;
    }
    return true;
}

bool rfs_record_is_large(const RfsRecord *record)
{
    return record->frame_size > MAX_HELD_FRAME(context_of(record));
}

RfsBlock *rfs_record_frame(RfsRecord *record, GError **error)
{
    return get_block(&kept_frames, record, error);
}
