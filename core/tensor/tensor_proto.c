#include "tensor/tensor_proto.h"

enum {
    DTYPE = 1,
    SHAPE,
    VERSION,
    CONTENT,
    STRINGS = 8
};
enum {
    SHAPE_DIM = 2,
    DIM_SIZE = 1,
    DIM_NAME
};

#define STRING_DTYPE 7

static bool add_dim(RfsForm *form, RfsPager *pager, RfsBytes dim)
{
    RfsParser message = {dim};
    uint64_t size = 0;

    for (RfsField field = {0}; rfs_next_field(pager, &message, &field);) {
        if (field.tag == RFS_TAG(DIM_SIZE, VARINT))
            size = field.varint;
        else if (field.tag != RFS_TAG(DIM_NAME, SIZED))
            return false;
    }
    return !message.failed && rfs_form_append(form, size);
}

static bool add_dims(RfsForm *form, RfsPager *pager, RfsBytes shape)
{
    RfsParser message = {shape};

    for (RfsField field = {0}; rfs_next_field(pager, &message, &field);)
        if (field.tag != RFS_TAG(SHAPE_DIM, SIZED) || !add_dim(form, pager, field.body))
            return false;
    return !message.failed;
}

static RfsDtype dtype_of_code(uint64_t code)
{
    for (RfsDtype dtype = RFS_DTYPE_BOOL; dtype < RFS_DTYPE_COUNT; dtype++)
        if (rfs_dtypes[dtype].code == code)
            return dtype;
    return RFS_DTYPE_NONE;
}

static bool content_fits(const RfsTensorProto *proto, RfsPager *pager, bool has_list)
{
    const RfsDtypeInfo *info = &rfs_dtypes[proto->form.dtype];
    uint64_t count = rfs_form_count(&proto->form), parts = info->letter == 'c' ? 2 : 1;
    uint32_t listed = 0;

    if (!has_list)
        return proto->content.size == count * info->size;
    return !proto->content.size && rfs_run_count(pager, &proto->listed, &listed) &&
           listed % parts == 0 && listed / parts <= count && (listed || !count);
}

/* Writers put fields in the order of their numbers, so the dtype comes before its list. */
bool rfs_tensor_proto_parse(RfsTensorProto *proto, RfsPager *pager, RfsBytes bytes)
{
    RfsParser message = {bytes};
    bool has_shape = false, has_list = false;

    *proto = (RfsTensorProto){0};
    for (RfsField field = {0}; rfs_next_field(pager, &message, &field);) {
        if (field.tag == RFS_TAG(DTYPE, VARINT) && !has_list) {
            proto->form.dtype = dtype_of_code(field.varint);
        } else if (field.tag == RFS_TAG(SHAPE, SIZED) && !has_shape) {
            if (!(has_shape = add_dims(&proto->form, pager, field.body)))
                return false;
        } else if (field.tag == RFS_TAG(CONTENT, SIZED)) {
            proto->content = field.body;
        } else if (rfs_field_number(&field) == rfs_dtypes[proto->form.dtype].field) {
            has_list = true;
        } else if (field.tag != RFS_TAG(VERSION, VARINT)) {
            return false;
        }
    }

    const RfsDtypeInfo *info = &rfs_dtypes[proto->form.dtype];
    if (has_list)
        proto->listed = (RfsRun){bytes, info->field, info->field_type};
    return !message.failed && proto->form.dtype && has_shape &&
           rfs_form_size(&proto->form) <= RFS_MAX_TENSOR_SIZE &&
           content_fits(proto, pager, has_list);
}

bool rfs_string_tensor_parse(RfsRun *strings, uint32_t *count, RfsPager *pager, RfsBytes bytes)
{
    RfsParser message = {bytes};
    RfsField dtype = {0}, shape = {0};
    RfsForm form = {0};

    if (!rfs_next_field(pager, &message, &dtype) || dtype.tag != RFS_TAG(DTYPE, VARINT) ||
        dtype.varint != STRING_DTYPE || !rfs_next_field(pager, &message, &shape) ||
        shape.tag != RFS_TAG(SHAPE, SIZED) || !add_dims(&form, pager, shape.body))
        return false;
    *strings = (RfsRun){message.rest, STRINGS, RFS_FIELD_BYTES};
    *count = 0;
    for (RfsField field = {0}; rfs_next_field(pager, &message, &field); ++*count)
        if (field.tag != RFS_TAG(STRINGS, SIZED))
            return false;
    return !message.failed && *count == rfs_form_count(&form);
}
