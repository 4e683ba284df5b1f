#include "tensor/tensor.h"

#include "tensor/packed_value.h"
#include "tensor/tensor_proto.h"

#include <inttypes.h>

bool rfs_form_fill(RfsForm *form, uint64_t count)
{
    uint64_t known = rfs_form_count(form);

    for (unsigned i = 0; i < form->rank; i++) {
        if (form->dims[i] != RFS_ANY_SIZE)
            continue;
        if (known ? count % known : count)
            return false;
        form->dims[i] = known ? (int32_t)(count / known) : 0;
        return true;
    }
    return count == known;
}

static bool add_dim(RfsForm *form, const RfsDim *dim, const RfsExample *example, GError **error)
{
    const RfsFeature *sizes = dim->key.data ? rfs_example_find(example, dim->key, false) : NULL;

    if (dim->key.data && (!sizes || sizes->kind != RFS_KIND_INT64))
        return rfs_fail(error, RFS_ERROR_DAMAGE, "the record has no integers in %.*s",
                        (int)dim->key.size, dim->key.data);
    if (sizes ? !rfs_form_append_all(form, example, sizes) : !rfs_form_append(form, 0))
        return rfs_fail(error, RFS_ERROR_DAMAGE,
                        "its shape is past the limit of %d dims, each from 0 to 2^31 - 1",
                        RFS_MAX_RANK);
    if (!sizes)
        form->dims[form->rank - 1] = dim->size;
    return true;
}

static bool add_dims(RfsTensor *tensor, GError **error)
{
    for (unsigned i = 0; i < tensor->type->dim_count; i++)
        if (!add_dim(&tensor->form, &tensor->type->dims[i], tensor->example, error))
            return false;
    return true;
}

static bool fail_to_fill(const RfsForm *form, uint64_t count, const char *unit, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    rfs_put_form_text(text, form);
    return rfs_fail(error, RFS_ERROR_DAMAGE, "its %" PRIu64 " %s do not make %s", count, unit,
                    text->str);
}

static bool fit_count(RfsForm *form, uint64_t count, GError **error)
{
    return rfs_form_fill(form, count) || fail_to_fill(form, count, "values", error);
}

static bool fit_steps(RfsTensor *tensor, const RfsFeature *feature, GError **error)
{
    const RfsStep *steps = tensor->example->steps + feature->first_step;

    for (uint32_t i = 0; i < feature->step_count; i++)
        if (steps[i].count != steps->count || steps[i].kind != feature->kind)
            return rfs_fail(error, RFS_ERROR_DAMAGE, "its steps differ in length");
    return fit_count(&tensor->form, steps->count, error);
}

static bool fit_png_sides(RfsTensor *tensor, GError **error)
{
    RfsValues values = tensor->values;
    RfsForm *form = &tensor->form;
    RfsPngHeader header;

    for (RfsValue value; form->rank >= 2 && rfs_values_next(&values, &value);) {
        if (!rfs_png_read_header(values.pager, value.bytes, &header, error))
            return false;

        int32_t sides[] = {(int32_t)header.height, (int32_t)header.width};
        for (int i = 0; i < 2; i++) {
            if (form->dims[i] != RFS_ANY_SIZE && form->dims[i] != sides[i])
                return fail_to_fill(form, (uint64_t)sides[i], i ? "columns" : "rows", error);
            form->dims[i] = sides[i];
        }
    }
    return true;
}

static bool fit_bytes(RfsTensor *tensor, GError **error)
{
    RfsPacking packing = tensor->type->packing;
    unsigned element_size = rfs_dtypes[tensor->form.dtype].size;
    RfsValues values = tensor->values;

    if (packing == RFS_PACKING_PNG && !fit_png_sides(tensor, error))
        return false;
    if (packing != RFS_PACKING_RAW && rfs_form_is_fixed(&tensor->form))
        return true;
    for (RfsValue value; rfs_values_next(&values, &value);) {
        uint64_t size = value.bytes.size;

        if (packing != RFS_PACKING_RAW &&
            !rfs_unpacked_size(packing, values.pager, value.bytes, &size, error))
            return false;
        if (size % element_size || !rfs_form_fill(&tensor->form, size / element_size))
            return fail_to_fill(&tensor->form, size, "bytes", error);
        if (packing != RFS_PACKING_RAW)
            break;
    }
    return true;
}

static bool fit_protos(RfsTensor *tensor, GError **error)
{
    RfsValues values = tensor->values;
    RfsTensorProto proto;

    for (RfsValue value; rfs_values_next(&values, &value); tensor->form = proto.form) {
        if (!rfs_tensor_proto_parse(&proto, values.pager, value.bytes))
            return rfs_fail(error, RFS_ERROR_DAMAGE,
                            "its %zu bytes are no TensorProto of numbers that fit its shape, in up "
                            "to %d dims and 2 GiB",
                            value.bytes.size, RFS_MAX_RANK);
        if (tensor->form.dtype && !rfs_form_equal(&tensor->form, &proto.form))
            return rfs_fail(error, RFS_ERROR_DAMAGE, "its values differ in dtype or shape");
    }
    return true;
}

static bool fit_values(RfsTensor *tensor, const RfsFeature *feature, GError **error)
{
    const RfsType *type = tensor->type;

    if (type->packing == RFS_PACKING_TENSOR)
        return fit_protos(tensor, error);
    if (!add_dims(tensor, error))
        return false;
    if (type->packing != RFS_PACKING_NUMBERS)
        return fit_bytes(tensor, error);
    return type->has_axis ? fit_steps(tensor, feature, error)
                          : fit_count(&tensor->form, feature->count, error);
}

/* A list with nothing in it is a tensor with nothing in it, if the type can have such. */
static RfsFit fit_nothing(RfsTensor *tensor)
{
    const RfsType *type = tensor->type;

    if (type->packing == RFS_PACKING_TENSOR ||
        (type->packing != RFS_PACKING_NUMBERS && !type->has_axis) || !add_dims(tensor, NULL))
        return RFS_FIT_ABSENT;
    if (!rfs_form_fill(&tensor->form, 0) && !type->has_axis)
        return RFS_FIT_ABSENT;
    if (type->has_axis)
        rfs_form_add_axis(&tensor->form, 0);
    return RFS_FIT_OK;
}

static bool check_size(const RfsForm *form, GError **error)
{
    return rfs_form_size(form) <= RFS_MAX_TENSOR_SIZE ||
           rfs_fail(error, RFS_ERROR_DAMAGE, "its shape is past the limit of 2 GiB in a tensor");
}

RfsFit rfs_tensor_fit(RfsTensor *tensor, const RfsType *type, const RfsExample *example,
                      const RfsFeature *feature, GError **error)
{
    *tensor = (RfsTensor){type, {type->dtype}, rfs_feature_values(example, feature), example};
    if (!feature)
        return RFS_FIT_ABSENT;
    if (!feature->count &&
        !(type->has_axis && type->packing == RFS_PACKING_NUMBERS && feature->step_count))
        return fit_nothing(tensor);
    if (!fit_values(tensor, feature, error))
        return RFS_FIT_WRONG;
    if (type->has_axis)
        rfs_form_add_axis(
            &tensor->form,
            (int32_t)(type->packing == RFS_PACKING_NUMBERS ? feature->step_count : feature->count));
    return check_size(&tensor->form, error) ? RFS_FIT_OK : RFS_FIT_WRONG;
}

RfsFit rfs_tensor_fit_numbers(RfsTensor *tensor, const RfsType *type, RfsValues values,
                              uint32_t count, GError **error)
{
    *tensor = (RfsTensor){type, {type->dtype}, values};
    if (!count)
        return fit_nothing(tensor);
    return add_dims(tensor, error) && fit_count(&tensor->form, count, error) ? RFS_FIT_OK
                                                                             : RFS_FIT_WRONG;
}
