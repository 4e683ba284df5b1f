#include "derived/division.h"

#include "tensor/packed_value.h"
#include "tensor/tensor.h"
#include "tensor/tensor_proto.h"

#include <inttypes.h>

static const RfsType *type_of(const RfsDivided *divided)
{
    return &divided->track->from->typing->type;
}

static bool count_rows(RfsDivided *divided, GError **error)
{
    RfsTensor tensor;
    RfsFit fit =
        rfs_tensor_fit(&tensor, type_of(divided), divided->example, divided->feature, error);

    divided->form = tensor.form;
    divided->step_count = fit == RFS_FIT_OK ? rfs_form_rows(&tensor.form) : 0;
    divided->width = divided->step_count ? rfs_form_count(&tensor.form) / divided->step_count : 0;
    return fit != RFS_FIT_WRONG;
}

static bool unpack(RfsDivided *divided, RfsBytes value, RfsCache *cache, GError **error)
{
    uint64_t wanted = divided->width * divided->step_count;
    size_t size = wanted + 1;
    g_auto(RfsPackedValue) packed = {0};

    rfs_packed_value_open(&packed, type_of(divided)->packing, divided->example->pager, value);
    if (!(divided->unpacked = rfs_block_new_table(cache, size, "unpacking it", error)) ||
        !rfs_packed_value_read(&packed, divided->unpacked->data, &size, error))
        return false;
    divided->elements = rfs_bytes(divided->unpacked->data, size);
    return size == wanted ||
           rfs_fail(error, RFS_ERROR_DAMAGE, "it does not unpack to the size of its type");
}

static bool find_elements(RfsDivided *divided, RfsCache *cache, GError **error)
{
    RfsBytes value = rfs_feature_first(divided->example, divided->feature).bytes;
    RfsTensorProto proto;

    divided->width *= rfs_dtypes[divided->form.dtype].size;
    divided->elements = value;
    if (type_of(divided)->packing != RFS_PACKING_TENSOR)
        return type_of(divided)->packing == RFS_PACKING_RAW || unpack(divided, value, cache, error);
    if (!rfs_tensor_proto_parse(&proto, divided->example->pager, value) || proto.listed.fields.size)
        return rfs_fail(error, RFS_ERROR_DAMAGE, "its TensorProto has no tensor_content to divide");
    divided->elements = proto.content;
    return true;
}

/* Turns bounds that count rows into bounds that count what is in those rows. */
static bool descend(RfsDivided *divided, const RfsFeature *lengths)
{
    RfsValues values = rfs_feature_values(divided->example, lengths);
    uint64_t row = 0, sum = 0;

    if (lengths->count != divided->bounds[divided->step_count] ||
        (lengths->count && lengths->kind != RFS_KIND_INT64))
        return false;
    for (uint64_t step = 0; step <= divided->step_count; step++) {
        for (RfsValue length; row < divided->bounds[step]; row++)
            if (!rfs_values_next(&values, &length) || length.natural > INT32_MAX ||
                (sum += length.natural) > INT32_MAX)
                return false;
        divided->bounds[step] = (uint32_t)sum;
    }
    return true;
}

static bool find_bounds(RfsDivided *divided, GError **error)
{
    const GPtrArray *keys = divided->track->row_lengths;
    const RfsFeature *lengths = rfs_key_feature(keys->pdata[0], divided->example);
    bool fits = true;

    divided->step_count = lengths ? lengths->count : 0;
    if (!(divided->bounds = g_try_new(uint32_t, divided->step_count + 1)))
        return rfs_fail(error, RFS_ERROR_MEMORY, "no memory for its row lengths");
    for (uint32_t step = 0; step <= divided->step_count; step++)
        divided->bounds[step] = step;
    for (unsigned level = 0; fits && level < keys->len; level++)
        fits = (lengths = rfs_key_feature(keys->pdata[level], divided->example)) &&
               descend(divided, lengths);

    uint64_t rows = divided->bounds[divided->step_count];
    divided->width = rows ? divided->feature->count / rows : 0;
    return (fits && divided->width * rows == divided->feature->count) ||
           rfs_fail(error, RFS_ERROR_DAMAGE, "its values do not fit its row lengths");
}

bool rfs_divided_init(RfsDivided *divided, const RfsTrack *track, const RfsEpisode *episode,
                      GError **error)
{
    const RfsFeature *feature = rfs_key_feature(track->from, episode->example);

    *divided = (RfsDivided){track,      episode->example,
                            feature,    RFS_ANY_STEPS,
                            .width = 1, .values = rfs_feature_values(episode->example, feature)};
    switch (feature ? track->division : RFS_DIVISION_NONE) {
    case RFS_DIVISION_ENTRIES:
        divided->step_count = feature->step_count;
        return true;
    case RFS_DIVISION_VALUES:
        divided->width = MAX(track->from->purpose.step_width, 1);
        divided->step_count = feature->count / divided->width;
        return feature->count % divided->width == 0 ||
               rfs_fail(error, RFS_ERROR_DAMAGE,
                        "its %" PRIu32 " values do not make steps of %" PRIu64, feature->count,
                        divided->width);
    case RFS_DIVISION_ROWS:
        return count_rows(divided, error);
    case RFS_DIVISION_VALUE_ROWS:
        return count_rows(divided, error) &&
               (!divided->step_count ||
                find_elements(divided, episode->record->shard->source->context->cache, error));
    case RFS_DIVISION_RAGGED:
        return find_bounds(divided, error);
    default:
        return true;
    }
}

void rfs_divided_clear(RfsDivided *divided)
{
    g_free(divided->bounds);
    g_clear_pointer(&divided->unpacked, rfs_block_unref);
}

bool rfs_divided_settle(RfsDivided *divided, uint64_t step_count, GError **error)
{
    if (!divided->feature || divided->track->division != RFS_DIVISION_EVEN)
        return true;
    divided->width = divided->feature->count / step_count;
    return divided->feature->count % step_count == 0 ||
           rfs_fail(error, RFS_ERROR_DAMAGE, "its %" PRIu32 " values do not make %" PRIu64 " steps",
                    divided->feature->count, step_count);
}

static void put_entry_values(const RfsDivided *divided, uint64_t index, RfsMessageWriter *message)
{
    const RfsStep *entry = &divided->example->steps[divided->feature->first_step + index];
    RfsValues values = rfs_step_values(divided->example, entry);

    rfs_message_open_feature(message, entry->kind, entry->count);
    rfs_message_put_values(message, &values, entry->count);
    rfs_message_close_feature(message, entry->kind, entry->count);
}

static void put_entries(const RfsDivided *divided, RfsStepRange range, RfsMessageWriter *message)
{
    if (!divided->track->is_sequence) {
        put_entry_values(divided, range.start, message);
        return;
    }
    for (uint64_t step = range.start; step < range.end + range.padding; step++) {
        rfs_message_open(message, 1);
        put_entry_values(divided, MIN(step, range.end - 1), message);
        rfs_message_close(message);
    }
}

static uint64_t values_between(const RfsDivided *divided, uint64_t start, uint64_t end)
{
    return divided->width *
           (divided->bounds ? divided->bounds[end] - divided->bounds[start] : end - start);
}

static void put_values(RfsDivided *divided, RfsStepRange range, RfsMessageWriter *message)
{
    RfsKind kind = divided->feature->kind;
    uint64_t last = range.end - 1;
    uint64_t count = values_between(divided, range.start, range.end) +
                     range.padding * values_between(divided, last, range.end);

    rfs_message_put_values(NULL, &divided->values,
                           values_between(divided, divided->at, range.start));
    divided->at = range.start;

    RfsValues values = divided->values;
    rfs_message_open_feature(message, kind, count);
    rfs_message_put_values(message, &values, values_between(divided, range.start, last));
    for (uint64_t i = 0; i <= range.padding; i++) {
        RfsValues again = values;
        rfs_message_put_values(message, &again, values_between(divided, last, range.end));
    }
    rfs_message_close_feature(message, kind, count);
}

static void put_proto_head(const RfsDivided *divided, RfsStepRange range, RfsMessageWriter *message)
{
    RfsForm form = rfs_form_row(divided->form);

    if (range.is_window)
        rfs_form_add_axis(&form, (int32_t)(range.end + range.padding - range.start));
    rfs_message_put_varint(message, RFS_TAG(1, VARINT));
    rfs_message_put_varint(message, rfs_dtypes[form.dtype].code);
    rfs_message_open(message, 2);
    for (unsigned i = 0; i < form.rank; i++) {
        rfs_message_open(message, 2);
        rfs_message_put_varint(message, RFS_TAG(1, VARINT));
        rfs_message_put_varint(message, (uint64_t)form.dims[i]);
        rfs_message_close(message);
    }
    rfs_message_close(message);
}

static void put_value_rows(const RfsDivided *divided, RfsStepRange range, RfsMessageWriter *message)
{
    bool is_proto = type_of(divided)->packing == RFS_PACKING_TENSOR;

    rfs_message_open(message, RFS_KIND_BYTES);
    rfs_message_open(message, 1);
    if (is_proto) {
        put_proto_head(divided, range, message);
        rfs_message_open(message, 4);
    }
    for (uint64_t step = range.start; step < range.end + range.padding; step++)
        rfs_message_borrow(
            message, rfs_bytes(divided->elements.data + MIN(step, range.end - 1) * divided->width,
                               divided->width));
    if (is_proto)
        rfs_message_close(message);
    rfs_message_close(message);
    rfs_message_close(message);
}

void rfs_divided_put(RfsDivided *divided, RfsStepRange range, RfsMessageWriter *message)
{
    RfsDivision division = divided->track->division;

    if (!divided->feature)
        return;
    rfs_message_open_entry(message, divided->track->key);
    if (division == RFS_DIVISION_NONE) /* a plain feature is one entry too */
        put_entries(divided, (RfsStepRange){0, divided->feature->step_count}, message);
    else if (division == RFS_DIVISION_ENTRIES)
        put_entries(divided, range, message);
    else if (division == RFS_DIVISION_VALUE_ROWS)
        put_value_rows(divided, range, message);
    else
        put_values(divided, range, message);
    rfs_message_close_entry(message);
}
