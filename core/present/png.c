/* Pixels as a PNG. Nothing is compressed, so the shape alone gives the size. */
#include "present/presenter.h"

#include "base/numbers.h"
#include "tensor/elements.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <math.h>

#define SIGNATURE "\x89PNG\r\n\x1a\n"
#define CHUNK_FRAMING 12
#define IHDR_SIZE 13
#define ZLIB_FRAMING 6
#define BLOCK_FRAMING 5
#define BLOCK_SIZE 65535 /* the most that a stored block of deflate holds */
#define MAX_CHANNELS 4
#define BATCH 1024
#define MAX_OVERSHOOT 0.5F

typedef struct {
    uint32_t height, width, channels;
} Picture;

static Picture picture_of(const RfsPresenter *presenter, const RfsForm *form)
{
    const int32_t *dims = form->dims;

    if (form->rank == 2)
        return (Picture){dims[0], dims[1], 1};
    if (form->rank != 3)
        return (Picture){0};
    return presenter->has_planes ? (Picture){dims[1], dims[2], dims[0]}
                                 : (Picture){dims[0], dims[1], dims[2]};
}

/* Each row begins with the number of its filter. */
static uint64_t rows_size(Picture picture)
{
    return picture.height * (1 + (uint64_t)picture.width * picture.channels);
}

static bool measure(const RfsPresenter *presenter, const RfsForm *form, uint64_t *size,
                    GError **error)
{
    Picture picture = picture_of(presenter, form);

    if (!picture.height || !picture.width ||
        (picture.channels != 1 && picture.channels != 3 && picture.channels != MAX_CHANNELS) ||
        (form->dtype != RFS_DTYPE_UINT8 && rfs_dtypes[form->dtype].letter != 'f')) {
        g_autoptr(GString) text = g_string_new(NULL);
        rfs_put_form_text(text, form);
        return rfs_fail(error, RFS_ERROR_DAMAGE, "%s is no picture", text->str);
    }
    *size = strlen(SIGNATURE) + 2 * CHUNK_FRAMING + IHDR_SIZE + ZLIB_FRAMING + rows_size(picture) +
            rfs_divide_up(rows_size(picture), BLOCK_SIZE) * (CHUNK_FRAMING + BLOCK_FRAMING);
    return true;
}

/* Each block of the zlib stream has a chunk of its own, so checksums never span a drain. */
typedef struct {
    RfsSpool *spool;
    uint64_t left; /* of the rows */
    size_t block_left;
    size_t chunk_start, block_start; /* in the spool's text */
    uint32_t adler;
    bool has_begun;
} Writer;

static void put_big_endian(GString *out, uint32_t value)
{
    rfs_put32(out, GUINT32_SWAP_LE_BE(value));
}

static size_t begin_chunk(GString *out, const char *type)
{
    rfs_put32(out, 0);
    rfs_put_text(out, type);
    return out->len - 4;
}

static void end_chunk(GString *out, size_t start)
{
    uint8_t *type = (uint8_t *)out->str + start;

    rfs_store32(type - 4, GUINT32_SWAP_LE_BE((uint32_t)(out->len - start - 4)));
    put_big_endian(out, crc32_gzip_refl(0, type, out->len - start));
}

static void begin_block(Writer *writer)
{
    GString *out = writer->spool->text;
    uint32_t size = MIN(writer->left, BLOCK_SIZE);

    writer->chunk_start = begin_chunk(out, "IDAT");
    rfs_put_text(out, writer->has_begun ? "" : "\x78\x01");
    *rfs_extend(out, 1) = size == writer->left;
    rfs_put32(out, ~size << 16 | size);
    writer->block_start = out->len;
    writer->block_left = size;
    writer->left -= size;
    writer->has_begun = true;
}

static void end_block(Writer *writer)
{
    GString *out = writer->spool->text;

    writer->adler = isal_adler32(writer->adler, (uint8_t *)out->str + writer->block_start,
                                 out->len - writer->block_start);
    if (!writer->left)
        put_big_endian(out, writer->adler);
    end_chunk(out, writer->chunk_start);
    rfs_spool_drain(writer->spool);
}

static void write_rows(Writer *writer, const uint8_t *bytes, size_t size)
{
    for (size_t some; size; size -= some, bytes += some) {
        if (!writer->block_left)
            begin_block(writer);
        some = MIN(size, writer->block_left);
        rfs_put(writer->spool->text, rfs_bytes(bytes, some));
        if (!(writer->block_left -= some))
            end_block(writer);
    }
}

static void put_head(GString *out, Picture picture)
{
    static const uint8_t colour_types[] = {[1] = 0, [3] = 2, [4] = 6};

    rfs_put_text(out, SIGNATURE);
    size_t start = begin_chunk(out, "IHDR");
    put_big_endian(out, picture.width);
    put_big_endian(out, picture.height);
    rfs_put(out, rfs_bytes((uint8_t[]){8, colour_types[picture.channels], 0, 0, 0}, 5));
    end_chunk(out, start);
}

/* Resizing and noise take values a little past both ends, which does no harm. */
static bool put_shades(const RfsPresenter *presenter, const float *reals, size_t count,
                       uint8_t *target, size_t stride, GError **error)
{
    RfsShades shades = presenter->shades;

    for (size_t i = 0; i < count; i++) {
        float shade = (reals[i] - shades.black) / (shades.white - shades.black);

        if (!presenter->clamps && isfinite(shade) &&
            (shade < -MAX_OVERSHOOT || shade > 1 + MAX_OVERSHOOT))
            return rfs_fail(error, RFS_ERROR_DAMAGE,
                            "its value %g is far outside %g..%g; give the values of black and "
                            "white with --image-range A..B",
                            (double)reals[i], (double)shades.black, (double)shades.white);
        target[i * stride] = (uint8_t)rintf(255 * fminf(fmaxf(shade, 0), 1));
    }
    return true;
}

/* Reads samples into every `stride`th byte of `target`. */
static bool read_samples(const RfsPresenter *presenter, RfsElements *elements, uint8_t *target,
                         size_t count, size_t stride, GError **error)
{
    float reals[BATCH];
    uint8_t *bytes = (uint8_t *)reals;

    if (elements->tensor->form.dtype != RFS_DTYPE_UINT8)
        return rfs_elements_read(elements, RFS_DTYPE_FLOAT32, bytes, count, error) &&
               put_shades(presenter, reals, count, target, stride, error);
    if (!rfs_elements_read(elements, RFS_DTYPE_UINT8, stride == 1 ? target : bytes, count, error))
        return false;
    for (size_t i = 0; stride > 1 && i < count; i++)
        target[i * stride] = bytes[i];
    return true;
}

/* One reader for each plane. Interleaved channels are all in the first. */
typedef struct {
    RfsElements readers[MAX_CHANNELS];
    unsigned count;
    const RfsPresenter *presenter;
} Planes;

static void clear_planes(Planes *planes)
{
    for (unsigned i = 0; i < planes->count; i++)
        rfs_elements_clear(&planes->readers[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planes, clear_planes)

static bool write_row(Writer *writer, Planes *planes, uint64_t count_in_plane, GError **error)
{
    uint8_t samples[BATCH * MAX_CHANNELS];

    write_rows(writer, &(uint8_t){0}, 1);
    for (size_t some; count_in_plane; count_in_plane -= some) {
        some = MIN(count_in_plane, BATCH);
        for (unsigned i = 0; i < planes->count; i++)
            if (!read_samples(planes->presenter, &planes->readers[i], samples + i, some,
                              planes->count, error))
                return false;
        write_rows(writer, samples, some * planes->count);
    }
    return true;
}

static bool render(const RfsPresenter *presenter, const RfsTensor *tensor, RfsSegments *out,
                   GError **error)
{
    Picture picture = picture_of(presenter, &tensor->form);
    Writer writer = {&out->spool, rows_size(picture), .adler = 1};
    g_auto(Planes) planes = {.count = presenter->has_planes ? picture.channels : 1,
                             .presenter = presenter};
    uint64_t row_count = (uint64_t)picture.width * (presenter->has_planes ? 1 : picture.channels);

    for (unsigned i = 0; i < planes.count; i++) {
        planes.readers[i].tensor = tensor;
        if (!rfs_elements_read(&planes.readers[i], RFS_DTYPE_NONE, NULL,
                               i * row_count * picture.height, error))
            return false;
    }
    put_head(out->text, picture);
    for (uint32_t y = 0; y < picture.height; y++)
        if (!write_row(&writer, &planes, row_count, error))
            return false;
    end_chunk(out->text, begin_chunk(out->text, "IEND"));
    return true;
}

const RfsPresenter rfs_presenter_png = {RFS_MEDIA_PNG, measure, render, .shades = {0, 1}};
const RfsPresenter rfs_presenter_planar_png = {RFS_MEDIA_PNG, measure, render, .has_planes = true,
                                               .shades = {0, 1}};
