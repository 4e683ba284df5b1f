#include "collection/picture_range.h"

#include "base/numbers.h"
#include "shard/verified_reads.h"
#include "tensor/elements.h"

#include <math.h>

#define MAX_RECORDS 32
#define MAX_BYTES (32 * RFS_MIB)
#define BATCH 1024

/* Resizing and noise take values a little past both ends, by up to this part of their extent. */
#define OVERSHOOT 0.15

typedef struct {
    double least, most;
} Extremes;

/* A value that does not fit its type is left for the reader of its file to report. */
static void add_picture(Extremes *extremes, const RfsKey *key, const RfsExample *example)
{
    RfsTensor tensor;
    g_auto(RfsElements) elements = {&tensor};
    double values[BATCH];

    if (rfs_tensor_fit(&tensor, &key->typing->type, example, rfs_key_feature(key, example), NULL) !=
        RFS_FIT_OK)
        return;
    for (uint64_t left = rfs_form_count(&tensor.form), some; left; left -= some) {
        some = MIN(left, BATCH);
        if (!rfs_elements_read(&elements, RFS_DTYPE_FLOAT64, (uint8_t *)values, some, NULL))
            return;
        for (size_t i = 0; i < some; i++)
            if (isfinite(values[i]))
                *extremes =
                    (Extremes){MIN(extremes->least, values[i]), MAX(extremes->most, values[i])};
    }
}

static bool sample(const RfsCollection *collection, const RfsKey *key, Extremes *extremes,
                   GError **error)
{
    uint64_t affordable = CLAMP(MAX_BYTES / rfs_collection_frame_size(collection), 1, MAX_RECORDS);
    uint64_t count = MIN(collection->count, affordable);
    g_auto(RfsParsedRecord) parsed = {0};
    g_auto(RfsCursor) cursor = {0};

    for (uint64_t i = 0; i < count; i++) {
        RfsRecord record;

        if (!rfs_collection_locate(collection, rfs_scale(collection->count, i, count), &cursor,
                                   &record, error))
            return false;
        if (record.damage)
            continue;
        if (!rfs_record_load(&record, &parsed, error))
            return false;
        add_picture(extremes, key, &parsed.example);
        if (!rfs_pager_check(parsed.example.pager, error))
            return false;
    }
    return true;
}

static bool holds(RfsShades shades, Extremes extremes)
{
    double extent = MIN(shades.white - shades.black, extremes.most - extremes.least);

    if (extremes.most <= 2 && shades.white > 2) /* which would show nothing but black */
        return false;
    return extremes.least >= shades.black - OVERSHOOT * extent &&
           extremes.most <= shades.white + OVERSHOOT * extent;
}

bool rfs_choose_shades(const RfsCollection *collection, const RfsKey *key, RfsPresenter *picture,
                       GError **error)
{
    static const RfsShades usual[] = {{0, 1}, {-1, 1}, {0, 255}};
    RfsShades given = collection->context->options.image_range;
    Extremes extremes = {INFINITY, -INFINITY};

    if (key->typing->form.dtype == RFS_DTYPE_UINT8)
        return true;
    if ((picture->clamps = given.black < given.white)) {
        picture->shades = given;
        return true;
    }
    if (!sample(collection, key, &extremes, error))
        return false;
    for (size_t i = G_N_ELEMENTS(usual); i-- && extremes.least <= extremes.most;)
        if (holds(usual[i], extremes))
            picture->shades = usual[i];
    return true;
}
