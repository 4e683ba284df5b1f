/* A line with a type, and then a value: raw, base64, zlib, a PNG or a TensorProto. Each presenter
 * gives the size that it measured, or an error. */
#include "fuzz/target.h"

#include "present/presenter.h"

#define MAX_RENDERED (256 * RFS_KIB)
#define PNG_RECIPE_HEAD 4

static void check_presenter(RfsPresenter presenter, const RfsTensor *tensor)
{
    g_auto(RfsSegments) out = rfs_segments(RFS_SPOOL_COUNTS);
    g_autoptr(GError) error = NULL;
    uint64_t size;

    presenter.sample_rate = 8000;
    presenter.has_planes = tensor->form.dims[0] == 3;
    if (!presenter.measure(&presenter, &tensor->form, &size, NULL) || size > MAX_RENDERED)
        return;
    if (presenter.render(&presenter, tensor, &out, &error))
        g_assert_cmpuint(rfs_segments_size(&out), ==, size);
    else
        g_assert_nonnull(error);
}

static void check_value(const char *text, RfsKind kind, RfsBytes value)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    RfsStep step = {kind, .run_count = 1};
    RfsTensor tensor;
    RfsType type;

    rfs_put_sized_field(list, 1, value);
    g_autoptr(GBytes) exact = g_bytes_new(list->str, list->len); /* so that an overrun shows */
    RfsRun run = rfs_list_run(kind, rfs_bytes(g_bytes_get_data(exact, NULL), list->len));
    if (!rfs_type_parse(&type, text, NULL) || !rfs_run_count(NULL, &run, &step.count) ||
        (kind != RFS_KIND_BYTES && type.packing != RFS_PACKING_RAW))
        return;
    type.packing = kind == RFS_KIND_BYTES ? type.packing : RFS_PACKING_NUMBERS;

    RfsFeature feature = {rfs_bytes_of_text("x"), .kind = kind, .count = step.count,
                          .step_count = 1};
    RfsExample example = {run.fields, .features = &feature, .feature_count = 1, .steps = &step,
                          .runs = &run};
    RfsFit fit = rfs_tensor_fit(&tensor, &type, &example, &feature, &error);
    g_assert_true((fit == RFS_FIT_WRONG) == (error != NULL));
    if (fit != RFS_FIT_OK)
        return;
    g_assert_true(rfs_form_is_fixed(&tensor.form));
    check_presenter(rfs_presenter_npy, &tensor);
    check_presenter(rfs_presenter_png, &tensor);
    check_presenter(rfs_presenter_wav, &tensor);
}

static void put_png_chunk(GString *out, const char *type, RfsBytes content)
{
    uint32_t size = GUINT32_TO_BE((uint32_t)content.size);

    rfs_put(out, rfs_bytes(&size, sizeof size));
    rfs_put_text(out, type);
    rfs_put(out, content);
    rfs_put(out, rfs_bytes("\0\0\0", 4)); /* the record's checksum stands in for this one */
}

/* The recipe is a width, a height, a colour type and a place to divide the data, then the rows. */
static void put_png(GString *out, RfsBytes recipe)
{
    const uint8_t *head = recipe.data;
    const uint8_t header[13] = {[3] = head[0], [7] = head[1], [8] = 8, [9] = head[2] % 4 * 2};
    g_autoptr(GString) rows = g_string_new(NULL);

    put_deflated(rows, rfs_bytes(head + PNG_RECIPE_HEAD, recipe.size - PNG_RECIPE_HEAD),
                 RFS_COMPRESSION_ZLIB, 1);

    size_t first = MIN(head[3], rows->len);
    rfs_put_text(out, "\x89PNG\r\n\x1a\n");
    put_png_chunk(out, "IHDR", rfs_bytes(header, sizeof header));
    put_png_chunk(out, "IDAT", rfs_bytes(rows->str, first));
    put_png_chunk(out, "IDAT", rfs_bytes(rows->str + first, rows->len - first));
    put_png_chunk(out, "IEND", rfs_bytes_of_text(""));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = size ? memchr(data, '\n', size) : NULL;

    if (!end)
        return 0;

    g_autofree char *text = g_strndup((const char *)data, (size_t)(end - data));
    g_autoptr(GString) packed = g_string_new(NULL);
    RfsBytes value = rfs_bytes(end + 1, size - (size_t)(end + 1 - data));

    for (RfsKind kind = RFS_KIND_BYTES; kind < RFS_KIND_COUNT; kind++)
        check_value(text, kind, value);
    check_value("tensor", RFS_KIND_BYTES, value);
    if (g_str_has_prefix(text, "zlib:")) {
        put_deflated(packed, value, RFS_COMPRESSION_ZLIB, 1);
        check_value(text, RFS_KIND_BYTES, rfs_bytes_of_string(packed));
    } else if (g_str_has_prefix(text, "png:") && value.size >= PNG_RECIPE_HEAD) {
        put_png(packed, value);
        check_value(text, RFS_KIND_BYTES, rfs_bytes_of_string(packed));
    }
    return 0;
}
