/* Samples as a WAV: float32, or 8 or 16 bits for integers. They keep their values. */
#include "present/presenter.h"

#include "tensor/elements.h"

#include <math.h>

#define BATCH 8192
#define MAX_CHANNELS 32
#define PCM_HEADER_SIZE 44
#define FLOAT_HEADER_SIZE 58 /* any format but PCM has a longer description, and a frame count */

enum {
    FORMAT_PCM = 1,
    FORMAT_FLOAT = 3
};

static RfsDtype sample_type(const RfsForm *form)
{
    if (rfs_dtypes[form->dtype].letter == 'f')
        return RFS_DTYPE_FLOAT32;
    return rfs_dtypes[form->dtype].size == 1 ? form->dtype : RFS_DTYPE_INT16;
}

/* 0 if the form is no sound. */
static uint32_t channels_of(const RfsForm *form)
{
    if (!strchr("fiu", rfs_dtypes[form->dtype].letter) || form->rank < 1 || form->rank > 2)
        return 0;
    if (form->rank == 2 && form->dims[1] <= MAX_CHANNELS)
        return form->dims[1];
    return form->rank == 1 || form->dims[0] == 1;
}

static uint64_t data_size(const RfsForm *form)
{
    return rfs_form_count(form) * rfs_dtypes[sample_type(form)].size;
}

/* A chunk is padded to an even size. */
static uint64_t file_size(const RfsForm *form)
{
    return data_size(form) + data_size(form) % 2 +
           (sample_type(form) == RFS_DTYPE_FLOAT32 ? FLOAT_HEADER_SIZE : PCM_HEADER_SIZE);
}

static bool measure(const RfsPresenter *presenter, const RfsForm *form, uint64_t *size,
                    GError **error)
{
    if ((*size = file_size(form)) > UINT32_MAX)
        return rfs_fail(error, RFS_ERROR_DAMAGE, "it is past the limit of 4 GiB in a WAV file");
    return channels_of(form) ||
           rfs_fail(error, RFS_ERROR_DAMAGE,
                    "sound has the shape (samples), or (samples, channels) with up to %d",
                    MAX_CHANNELS);
}

static bool find_rate(const RfsPresenter *presenter, const RfsExample *example, uint32_t *rate,
                      GError **error)
{
    double found = presenter->sample_rate;
    RfsValue value;

    if (!presenter->sample_rate) {
        if (rfs_example_first(example, presenter->rate_key, RFS_KIND_INT64, &value))
            found = (double)value.integer;
        else if (rfs_example_first(example, presenter->rate_key, RFS_KIND_FLOAT, &value))
            found = rintf(value.real);
    }
    if (!(found >= 1 && found <= RFS_MAX_SAMPLE_RATE))
        return rfs_fail(error, RFS_ERROR_DAMAGE,
                        "the record has no usable sample rate; --sample-rate gives one");
    *rate = (uint32_t)found;
    return true;
}

static void put16(GString *out, uint32_t value)
{
    rfs_put(out, rfs_bytes(&value, 2));
}

static void put_header(GString *out, const RfsForm *form, uint32_t rate)
{
    bool is_float = sample_type(form) == RFS_DTYPE_FLOAT32;
    uint32_t sample_size = rfs_dtypes[sample_type(form)].size;
    uint32_t frame_size = MAX(channels_of(form), 1) * sample_size;

    rfs_put_text(out, "RIFF");
    rfs_put32(out, (uint32_t)file_size(form) - 8);
    rfs_put_text(out, "WAVEfmt ");
    rfs_put32(out, is_float ? 18 : 16);
    put16(out, is_float ? FORMAT_FLOAT : FORMAT_PCM);
    put16(out, channels_of(form));
    rfs_put32(out, rate);
    rfs_put32(out, rate * frame_size);
    put16(out, frame_size);
    put16(out, 8 * sample_size);
    if (is_float) {
        put16(out, 0);
        rfs_put_text(out, "fact");
        rfs_put32(out, 4);
        rfs_put32(out, (uint32_t)(data_size(form) / frame_size));
    }
    rfs_put_text(out, "data");
    rfs_put32(out, (uint32_t)data_size(form));
}

/* In a WAV of 8 bits, silence is 128. */
static bool put_unsigned(RfsSegments *out, const RfsTensor *tensor, GError **error)
{
    g_auto(RfsElements) elements = {tensor};

    for (uint64_t left = rfs_form_count(&tensor->form), some; left; left -= some) {
        some = MIN(left, BATCH);
        uint8_t *samples = rfs_extend(out->text, some);
        if (!rfs_elements_read(&elements, RFS_DTYPE_INT8, samples, some, error))
            return false;
        for (size_t i = 0; i < some; i++)
            samples[i] ^= 0x80;
        rfs_spool_drain(&out->spool);
    }
    return true;
}

static bool render(const RfsPresenter *presenter, const RfsTensor *tensor, RfsSegments *out,
                   GError **error)
{
    uint32_t rate;

    if (!find_rate(presenter, tensor->example, &rate, error))
        return false;
    put_header(out->text, &tensor->form, rate);
    if (tensor->form.dtype == RFS_DTYPE_INT8
            ? !put_unsigned(out, tensor, error)
            : !rfs_put_elements(out, tensor, sample_type(&tensor->form), error))
        return false;
    if (data_size(&tensor->form) % 2)
        g_string_append_c(out->text, 0);
    return true;
}

const RfsPresenter rfs_presenter_wav = {RFS_MEDIA_WAV, measure, render};
