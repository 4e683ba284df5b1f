#include "schema/preview.h"

#include "base/text.h"
#include "present/image_size.h"
#include "present/value_text.h"
#include "tensor/elements.h"

#include <inttypes.h>

#define HEX_LINE 16

void rfs_put_start_of_text(GString *out, RfsPager *pager, RfsBytes text, size_t most)
{
    size_t size = MIN(text.size, most);

    rfs_pager_need(pager, text, most + 1);
    while (size && size < text.size && (text.data[size] & 0xc0) == 0x80)
        size--;
    rfs_put(out, rfs_bytes(text.data, size));
    rfs_put_text(out, size < text.size ? "..." : "");
}

static void put_hex_dump(GString *out, RfsBytes bytes)
{
    for (size_t at = 0; at < bytes.size; at += HEX_LINE) {
        size_t size = MIN(bytes.size - at, HEX_LINE);

        g_string_append_printf(out, "%s%08zx ", at ? "\n" : "", at);
        for (size_t i = at; i < at + size; i++)
            g_string_append_printf(out, " %02x", bytes.data[i]);
        g_string_append_printf(out, "%*s", (int)(3 * (HEX_LINE - size) + 2), "");
        for (size_t i = at; i < at + size; i++)
            g_string_append_c(out, g_ascii_isprint(bytes.data[i]) ? (char)bytes.data[i] : '.');
    }
}

/* Most protobufs of strings are valid UTF-8 too, but their tags are control characters. */
static bool is_prose(RfsBytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < ' ' && !g_ascii_isspace(text.data[i]))
            return false;
    return rfs_is_text(text);
}

bool rfs_put_payload_preview(GString *out, const RfsRecordIterator *records, size_t text_size,
                             size_t hex_size, bool *is_text, GError **error)
{
    const RfsRecord *record = records->record;
    uint32_t size = (uint32_t)MIN(record->size, MAX(text_size + 1, hex_size));
    g_autofree uint8_t *copy = NULL;
    RfsBytes start = records->frame ? rfs_bytes(records->frame + record->payload_offset, size)
                                    : rfs_bytes(copy = g_malloc(size + 1), size);
    size_t before = out->len;

    if (!records->frame &&
        !rfs_read_slices(&(RfsSlice){*record, 0, record->payload_offset, size, copy}, 1, error))
        return false;
    rfs_put_start_of_text(out, NULL, start, text_size);
    if ((*is_text = is_prose(rfs_bytes(out->str + before, out->len - before))))
        return true;
    put_hex_dump(g_string_truncate(out, before), rfs_bytes(start.data, MIN(size, hex_size)));
    rfs_put_text(out, record->size > hex_size ? "\n..." : "");
    return true;
}

static void put_bytes(GString *out, const RfsKey *key, RfsPager *pager, RfsBytes value,
                      RfsPreview preview)
{
    RfsMedia media = rfs_key_media(key, rfs_media_of(pager, value));
    const char *quote = preview.omits_lone_quotes && !key->is_list && value.size ? "" : "\"";

    if (media == RFS_MEDIA_TXT) {
        rfs_put_start_of_text(g_string_append(out, quote), pager, value, preview.text_size);
        rfs_put_text(out, quote);
    } else {
        g_string_append_printf(out, "<%s, ", rfs_media_extension(media));
        rfs_put_quantity(out, value.size, "byte");
        rfs_put_text(out, ">");
    }
}

static uint32_t most_values(RfsKind kind, RfsPreview preview)
{
    return kind == RFS_KIND_BYTES ? preview.texts : preview.numbers;
}

static void put_values(GString *out, const RfsKey *key, RfsValues values, uint32_t count,
                       RfsPreview preview)
{
    uint32_t shown = MIN(count, most_values(values.kind, preview));
    RfsValue value;

    for (uint32_t i = 0; i < shown && rfs_values_next(&values, &value); i++) {
        rfs_put_text(out, i ? " " : "");
        if (values.kind == RFS_KIND_BYTES)
            put_bytes(out, key, values.pager, value.bytes, preview);
        else
            rfs_put_number(out, values.kind, value);
    }
    rfs_put_text(out, shown < count ? " ..." : "");
}

static bool put_elements(GString *out, const RfsTensor *tensor, uint32_t most)
{
    RfsDtype dtype = tensor->form.dtype;
    RfsKind kind = dtype == RFS_DTYPE_FLOAT64        ? RFS_KIND_DOUBLE
                   : dtype == RFS_DTYPE_UINT64       ? RFS_KIND_UINT64
                   : rfs_dtypes[dtype].letter == 'f' ? RFS_KIND_FLOAT
                                                     : RFS_KIND_INT64;
    uint64_t count = rfs_form_count(&tensor->form);
    g_auto(RfsElements) elements = {tensor};

    for (uint64_t i = 0; i < MIN(count, most); i++) {
        RfsValue value;
        if (rfs_dtypes[dtype].letter == 'c' ||
            !rfs_elements_read(&elements, rfs_dtype_of_kind(kind), (uint8_t *)&value, 1, NULL))
            return false;
        rfs_put_number(g_string_append(out, i ? " " : ""), kind, value);
    }
    rfs_put_text(out, count > most ? " ..." : "");
    return count;
}

bool rfs_put_preview(GString *out, const RfsKey *key, const RfsExample *example, RfsPreview preview)
{
    const RfsFeature *feature = rfs_key_feature(key, example);
    size_t start = out->len;
    RfsTensor tensor;

    if (!feature || !feature->count)
        return false;
    if (!rfs_key_tensor(key, example, &tensor) || !put_elements(out, &tensor, preview.numbers))
        put_values(g_string_truncate(out, start), key, rfs_feature_values(example, feature),
                   feature->count, preview);
    return true;
}

void rfs_put_extent(GString *out, const RfsKey *key, const RfsExample *example, RfsPreview preview)
{
    const RfsFeature *feature = rfs_key_feature(key, example);
    RfsTensor tensor;

    if (!feature || !feature->count)
        return;
    if (rfs_key_tensor(key, example, &tensor) &&
        (tensor.form.rank > 1 || feature->kind == RFS_KIND_BYTES)) {
        rfs_put_form_text(out, &tensor.form);
    } else if (feature->count > most_values(feature->kind, preview)) {
        rfs_put_quantity(out, feature->count, "value");
    } else if (feature->kind == RFS_KIND_BYTES && feature->count == 1 && !key->is_raw) {
        RfsBytes value = rfs_feature_first(example, feature).bytes;
        RfsMedia media = rfs_media_of(example->pager, value);
        RfsImageSize size =
            rfs_media_is_image(media) ? rfs_image_size(example->pager, value) : (RfsImageSize){0};
        if (size.width)
            g_string_append_printf(out, "%" PRIu32 "x%" PRIu32, size.width, size.height);
        else if (media == RFS_MEDIA_TXT && value.size > preview.text_size)
            rfs_put_quantity(out, value.size, "byte");
    }
}

static void put_storage(GString *out, const RfsKey *key, uint64_t record_count, bool as_counted)
{
    const RfsKeyStats *stats = &key->stats;
    RfsKeyCounts counts = as_counted && stats->was_counted
                              ? stats->counted
                              : (RfsKeyCounts){stats->records, stats->min_count, stats->max_count};
    size_t start = out->len;

    for (RfsKind kind = RFS_KIND_BYTES; kind < RFS_KIND_COUNT; kind++)
        if (rfs_key_has_kind(key, kind))
            g_string_append_printf(out, "%s%s", out->len > start ? "|" : "", rfs_kind_name(kind));
    g_string_append_printf(out, "[%" PRIu64, counts.min_count);
    if (counts.max_count == RFS_ANY_COUNT)
        rfs_put_text(out, "..");
    else if (counts.max_count > counts.min_count)
        g_string_append_printf(out, "..%" PRIu64, counts.max_count);
    rfs_put_text(out, stats->is_sequence ? "], feature list" : "]");
    if (counts.records < record_count)
        rfs_put_quantity(g_string_append(out, ", in "), counts.records, "record");
}

void rfs_put_key_description(GString *out, const RfsSchema *schema, const RfsKey *key,
                             uint64_t record_count, bool as_counted)
{
    const RfsTyping *typing = key->typing;

    put_storage(out, key, record_count, as_counted);
    rfs_put_text(out, key == schema->image ? ", the image" : "");
    rfs_put_text(out, key == schema->label ? ", the label" : "");
    rfs_put_text(out, key == schema->audio ? ", the audio" : "");
    rfs_put_text(out, key == schema->caption && schema->image ? ", the caption" : "");
    rfs_put_text(out, key->is_raw && !typing ? ", raw" : "");
    if (typing && (typing->origin || typing->type.has_axis))
        rfs_put_form_text(g_string_append(out, ", "), &typing->form);
}
