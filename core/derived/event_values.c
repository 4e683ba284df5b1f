#include "derived/event_values.h"

#include "tensor/elements.h"

/* From event.proto, summary.proto and tensor.proto. */
enum {
    EVENT_WALL_TIME = RFS_TAG(1, FIXED64),
    EVENT_STEP = RFS_TAG(2, VARINT),
    EVENT_SUMMARY = RFS_TAG(5, SIZED),
    SUMMARY_VALUE = RFS_TAG(1, SIZED),
    VALUE_TAG = RFS_TAG(1, SIZED),
    VALUE_SIMPLE = RFS_TAG(2, FIXED32),
    VALUE_IMAGE = RFS_TAG(4, SIZED),
    VALUE_HISTOGRAM = RFS_TAG(5, SIZED),
    VALUE_AUDIO = RFS_TAG(6, SIZED),
    VALUE_NODE_NAME = RFS_TAG(7, SIZED),
    VALUE_TENSOR = RFS_TAG(8, SIZED),
    VALUE_METADATA = RFS_TAG(9, SIZED),
    TENSOR_SHAPE = RFS_TAG(2, SIZED),
    IMAGE_ENCODED = RFS_TAG(4, SIZED),
    METADATA_PLUGIN = RFS_TAG(1, SIZED),
    PLUGIN_NAME = RFS_TAG(1, SIZED),
};

#define TENSOR_FLOATS 5
#define TENSOR_DOUBLES 6
#define TENSOR_STRINGS 8

/* The last field with this tag. Its own tag is 0 if there is none. */
static RfsField last_field(RfsPager *pager, RfsBytes message, uint32_t tag)
{
    RfsParser parser = {message};
    RfsField found = {0};

    for (RfsField field = {0}; rfs_next_field(pager, &parser, &field);)
        found = field.tag == tag ? field : found;
    rfs_pager_need(pager, found.body, RFS_PAGER_PAGE);
    return found;
}

static bool is_message(RfsPager *pager, RfsBytes bytes)
{
    RfsParser parser = {bytes};

    for (RfsField field = {0}; rfs_next_field(pager, &parser, &field);)
        continue;
    return !parser.failed;
}

static RfsBytes plugin_name(RfsPager *pager, RfsBytes value)
{
    RfsBytes data =
        last_field(pager, last_field(pager, value, VALUE_METADATA).body, METADATA_PLUGIN).body;
    return last_field(pager, data, PLUGIN_NAME).body;
}

static RfsPlugin plugin_of(RfsPager *pager, RfsBytes value)
{
    static const char *const names[] = {"", "scalars", "images", "text"};
    RfsBytes name = plugin_name(pager, value);
    RfsPlugin plugin = RFS_PLUGIN_UNNAMED;

    while (plugin < RFS_PLUGIN_OTHER && !rfs_bytes_equal(name, rfs_bytes_of_text(names[plugin])))
        plugin++;
    return plugin;
}

/* Other records may lie beside event files, and log nothing. */
bool rfs_visit_logged_values(const RfsEpisode *episode, RfsValueVisitor visit, void *data,
                             GError **error)
{
    RfsBytes payload = episode->example->payload;
    RfsPager *pager = episode->example->pager;

    if (episode->record->shard->has_examples)
        return true;

    RfsField time = last_field(pager, payload, EVENT_WALL_TIME);
    RfsLoggedValue value = {pager, {.natural = time.tag ? rfs_load64(time.body.data) : 0}};
    value.step = (int64_t)last_field(pager, payload, EVENT_STEP).varint;

    RfsParser summary = {last_field(pager, payload, EVENT_SUMMARY).body};
    if (!is_message(pager, payload) || !is_message(pager, summary.rest))
        return rfs_fail(error, RFS_ERROR_DAMAGE, "it is not a TensorBoard event");
    for (RfsField field = {0}; rfs_next_field(pager, &summary, &field);) {
        if (field.tag != SUMMARY_VALUE)
            continue;
        value.fields = field.body;
        value.plugin = plugin_of(pager, field.body);
        if (!(value.tag = last_field(pager, field.body, VALUE_TAG).body).size)
            value.tag = last_field(pager, field.body, VALUE_NODE_NAME).body;
        if (!visit(data, &value, error))
            return false;
        value.index++;
    }
    return true;
}

char *rfs_tag_text(const RfsLoggedValue *value)
{
    size_t size = MIN(value->tag.size, RFS_PAGER_PAGE);

    rfs_pager_need(value->pager, value->tag, size);
    return g_strndup(size ? (const char *)value->tag.data : "", size);
}

/* PyTorch leaves out the shape of a scalar, and lists its number as a float or a double. */
static bool read_shapeless(RfsPager *pager, RfsBytes tensor, double *number)
{
    RfsValues floats = rfs_run_values(pager, (RfsRun){tensor, TENSOR_FLOATS, RFS_FIELD_FLOAT});
    RfsValues doubles = rfs_run_values(pager, (RfsRun){tensor, TENSOR_DOUBLES, RFS_FIELD_DOUBLE});
    RfsValue value;

    if (rfs_values_next(&floats, &value))
        *number = value.real;
    else if (rfs_values_next(&doubles, &value))
        *number = value.precise;
    else
        return false;
    return true;
}

/* Reads the TensorProto in a value's field as a feature of that type would be read. */
static bool read_scalar(RfsPager *pager, RfsBytes value, double *number)
{
    static const RfsType type = {RFS_PACKING_TENSOR};
    RfsRun run = {value, VALUE_TENSOR >> 3, RFS_FIELD_BYTES};
    RfsStep step = {RFS_KIND_BYTES, 1, 0, 1};
    RfsExample example = {.pager = pager, .steps = &step, .runs = &run};
    RfsFeature feature = {.kind = RFS_KIND_BYTES, .count = 1, .step_count = 1};
    RfsTensor tensor;
    g_auto(RfsElements) elements = {&tensor};

    return rfs_tensor_fit(&tensor, &type, &example, &feature, NULL) == RFS_FIT_OK &&
           rfs_form_count(&tensor.form) == 1 && rfs_dtypes[tensor.form.dtype].letter != 'c' &&
           rfs_elements_read(&elements, RFS_DTYPE_FLOAT64, (uint8_t *)number, 1, NULL);
}

RfsLoggedContent rfs_logged_content(const RfsLoggedValue *value, RfsPlugin plugin)
{
    RfsPager *pager = value->pager;
    RfsField image = last_field(pager, value->fields, VALUE_IMAGE);
    RfsField simple = last_field(pager, value->fields, VALUE_SIMPLE);
    RfsLoggedContent content = {simple.tag};

    if (simple.tag)
        content.number.precise = ((RfsValue){.natural = rfs_load32(simple.body.data)}).real;
    if (image.tag)
        content.pictures =
            rfs_run_values(pager, (RfsRun){image.body, IMAGE_ENCODED >> 3, RFS_FIELD_BYTES});

    RfsField tensor = last_field(pager, value->fields, VALUE_TENSOR);
    if (!tensor.tag || plugin == RFS_PLUGIN_OTHER)
        return content;

    RfsValues strings =
        rfs_run_values(pager, (RfsRun){tensor.body, TENSOR_STRINGS, RFS_FIELD_BYTES});
    if (plugin == RFS_PLUGIN_IMAGES) {
        rfs_message_put_values(NULL, &strings, 2); /* a width and a height come first */
        content.pictures = strings;
    } else if (plugin == RFS_PLUGIN_TEXT) {
        content.text = strings;
    } else if (last_field(pager, tensor.body, TENSOR_SHAPE).tag) {
        content.has_number = read_scalar(pager, value->fields, &content.number.precise);
    } else {
        content.has_number = read_shapeless(pager, tensor.body, &content.number.precise);
    }
    return content;
}

const char *rfs_unshown_name(RfsUnshownKind kind)
{
    /* But for the last, they are the names of TensorBoard's plugins. */
    static const char *const names[] = {"histograms", "audio", "hparams", "pr_curves", "others"};
    return names[kind];
}

unsigned rfs_unshown_bit(const RfsLoggedValue *value, RfsPlugin plugin)
{
    if (last_field(value->pager, value->fields, VALUE_HISTOGRAM).tag)
        return 1U << RFS_UNSHOWN_HISTOGRAMS;
    if (last_field(value->pager, value->fields, VALUE_AUDIO).tag)
        return 1U << RFS_UNSHOWN_AUDIO;

    RfsBytes name = plugin_name(value->pager, value->fields);
    RfsUnshownKind kind = 0;
    while (kind < RFS_UNSHOWN_OTHER &&
           !rfs_bytes_equal(name, rfs_bytes_of_text(rfs_unshown_name(kind))))
        kind++;
    return name.size || plugin != RFS_PLUGIN_OTHER ? 1U << kind : 0;
}
