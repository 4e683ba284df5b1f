#include "present/value_text.h"

#include "base/text.h"
#include "decode/leaves.h"
#include "present/media.h"
#include "syntax/decimal.h"
#include "syntax/json_string.h"

#include <math.h>

void rfs_put_number(GString *out, RfsKind kind, RfsValue value)
{
    if (kind == RFS_KIND_INT64)
        rfs_put_signed(out, value.integer);
    else if (kind == RFS_KIND_FLOAT)
        rfs_put_float(out, value.real);
    else if (kind == RFS_KIND_DOUBLE)
        rfs_put_double(out, value.precise);
    else
        rfs_put_decimal(out, value.natural, 0);
}

void rfs_put_number_lines(RfsSpool *spool, RfsValues values)
{
    for (RfsValue value; rfs_values_next(&values, &value); rfs_spool_drain(spool)) {
        rfs_put_number(spool->text, values.kind, value);
        rfs_put_text(spool->text, "\n");
    }
}

void rfs_double_quotes(GString *out, size_t start)
{
    size_t from = out->len, count = 0;

    for (size_t i = start; i < from; i++)
        count += out->str[i] == '"';
    for (rfs_extend(out, count); count;) {
        from--;
        out->str[from + count] = out->str[from];
        if (out->str[from] == '"')
            out->str[from + --count] = '"';
    }
}

/* Ends what was appended from `start` on. */
static void end_portion(RfsSpool *spool, size_t start, RfsJsonStyle style)
{
    if (style.is_in_csv)
        rfs_double_quotes(spool->text, start);
    rfs_spool_drain(spool);
}

static void put_text(RfsSpool *spool, RfsPager *pager, RfsBytes text, RfsJsonStyle style)
{
    const char *quote = style.is_in_csv ? "\"\"" : "\"";

    rfs_put_text(spool->text, quote);
    while (text.size) {
        size_t start = spool->text->len;
        rfs_put_json_characters(spool->text, rfs_pager_take(pager, &text));
        end_portion(spool, start, style);
    }
    rfs_put_text(spool->text, quote);
    rfs_spool_drain(spool);
}

static void put_bytes(RfsSpool *spool, RfsPager *pager, RfsBytes value, RfsJsonStyle style)
{
    RfsMedia media = style.is_text  ? RFS_MEDIA_TXT
                     : style.is_raw ? RFS_MEDIA_BIN
                                    : rfs_media_of(pager, value);
    GString *out = spool->text;

    if (media == RFS_MEDIA_TXT && !style.hides_text) {
        put_text(spool, pager, value, style);
        return;
    }

    if (style.hides_binary) {
        rfs_put_text(out, "null");
        return;
    }

    size_t start = out->len;
    rfs_put_text(out, "{\"bytes\":");
    rfs_put_decimal(out, value.size, 0);
    rfs_put_text(out, ",\"type\":\"");
    rfs_put_text(out, rfs_media_extension(media));
    rfs_put_text(out, "\"}");
    end_portion(spool, start, style);
}

void rfs_put_json_value(RfsSpool *spool, RfsPager *pager, RfsKind kind, RfsValue value,
                        RfsJsonStyle style)
{
    GString *out = spool->text;
    size_t start = out->len;

    if (kind == RFS_KIND_BYTES) {
        put_bytes(spool, pager, value.bytes, style);
        return;
    }
    if (kind == RFS_KIND_FLOAT ? isfinite(value.real)
                               : kind != RFS_KIND_DOUBLE || isfinite(value.precise)) {
        rfs_put_number(out, kind, value);
    } else if (style.nan_as_null) {
        rfs_put_text(out, "null");
    } else {
        rfs_put_number(g_string_append_c(out, '"'), kind, value);
        rfs_put_text(out, "\"");
    }
    end_portion(spool, start, style);
}

void rfs_put_json_step(RfsSpool *spool, const RfsExample *example, const RfsStep *step,
                       RfsJsonStyle style)
{
    RfsValues values = rfs_step_values(example, step);
    GString *out = spool->text;
    const char *separator = "";

    if (!step->kind || (!style.as_list && !step->count)) {
        rfs_put_text(out, "null");
        return;
    }
    rfs_put_text(out, style.as_list ? "[" : "");
    for (RfsValue value; rfs_values_next(&values, &value); separator = ",") {
        rfs_put_text(out, separator);
        rfs_put_json_value(spool, values.pager, step->kind, value, style);
    }
    rfs_put_text(out, style.as_list ? "]" : "");
}

static void put_with_nulls(RfsSpool *spool, RfsValues values, RfsSlots slots, uint32_t count,
                           RfsJsonStyle style)
{
    RfsValue value;

    for (uint32_t slot = 0, next = 0; slot < slots.count; slot++, rfs_spool_drain(spool)) {
        bool is_filled = next < count && slots.indexes[next] == slot;

        rfs_put_text(spool->text, slot ? "," : "[");
        next += is_filled;
        if (is_filled && rfs_values_next(&values, &value))
            rfs_put_json_value(spool, values.pager, values.kind, value, style);
        else
            rfs_put_text(spool->text, "null");
    }
    rfs_put_text(spool->text, "]");
}

void rfs_put_json_feature(RfsSpool *spool, const RfsExample *example, const RfsFeature *feature,
                          RfsJsonStyle style)
{
    RfsSlots slots = rfs_feature_slots(example, feature);

    if (slots.count) {
        put_with_nulls(spool, rfs_feature_values(example, feature), slots, feature->count, style);
        return;
    }
    if (feature->is_sequence)
        rfs_put_text(spool->text, "[");
    for (uint32_t step = 0; step < feature->step_count; step++) {
        if (step)
            rfs_put_text(spool->text, ",");
        rfs_put_json_step(spool, example, &example->steps[feature->first_step + step], style);
    }
    if (feature->is_sequence)
        rfs_put_text(spool->text, "]");
}
