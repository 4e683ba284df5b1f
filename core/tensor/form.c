#include "tensor/form.h"

bool rfs_form_append(RfsForm *form, uint64_t size)
{
    if (form->rank >= RFS_MAX_RANK || size > INT32_MAX)
        return false;
    form->dims[form->rank++] = (int32_t)size;
    return true;
}

bool rfs_form_append_all(RfsForm *form, const RfsExample *example, const RfsFeature *sizes)
{
    if (sizes->count == 1)
        return rfs_form_append(form, rfs_feature_first(example, sizes).natural);

    RfsValues values = rfs_feature_values(example, sizes);
    for (RfsValue size; rfs_values_next(&values, &size);)
        if (!rfs_form_append(form, size.natural))
            return false;
    return true;
}

void rfs_form_add_axis(RfsForm *form, int32_t size)
{
    if (form->rank == RFS_ANY_RANK)
        return;
    memmove(form->dims + 1, form->dims, form->rank++ * sizeof *form->dims);
    form->dims[0] = size;
}

RfsForm rfs_form_row(RfsForm form)
{
    if (form.rank && form.rank != RFS_ANY_RANK)
        memmove(form.dims, form.dims + 1, --form.rank * sizeof *form.dims);
    return form;
}

static unsigned known_rank(const RfsForm *form)
{
    return form->rank == RFS_ANY_RANK ? 0 : form->rank;
}

uint64_t rfs_form_count(const RfsForm *form)
{
    uint64_t count = 1;

    for (unsigned i = 0; i < known_rank(form); i++)
        if (form->dims[i] != RFS_ANY_SIZE)
            count = MIN(count * (uint64_t)form->dims[i], UINT32_MAX);
    return count;
}

unsigned rfs_form_open_dims(const RfsForm *form)
{
    unsigned count = 0;

    for (unsigned i = 0; i < form->rank; i++)
        count += form->dims[i] == RFS_ANY_SIZE;
    return count;
}

bool rfs_form_is_fixed(const RfsForm *form)
{
    for (unsigned i = 0; i < known_rank(form); i++)
        if (form->dims[i] == RFS_ANY_SIZE)
            return false;
    return form->dtype && form->rank != RFS_ANY_RANK;
}

bool rfs_form_equal(const RfsForm *a, const RfsForm *b)
{
    return a->dtype == b->dtype && a->rank == b->rank &&
           memcmp(a->dims, b->dims, known_rank(a) * sizeof *a->dims) == 0;
}

void rfs_form_merge(RfsForm *common, const RfsForm *other)
{
    if (common->dtype != other->dtype)
        common->dtype = RFS_DTYPE_NONE;
    if (common->rank != other->rank)
        common->rank = RFS_ANY_RANK;
    for (unsigned i = 0; i < known_rank(common); i++)
        if (common->dims[i] != other->dims[i])
            common->dims[i] = RFS_ANY_SIZE;
}

void rfs_put_form_text(GString *out, const RfsForm *form)
{
    g_string_append_printf(out, "%s (", form->dtype ? rfs_dtypes[form->dtype].name : "tensor");
    for (unsigned i = 0; i < known_rank(form); i++)
        g_string_append_printf(out, "%s%d", i ? ", " : "", form->dims[i]);
    rfs_put_text(out, form->rank == RFS_ANY_RANK ? "...)" : ")");
}

void rfs_put_form(GString *out, const RfsForm *form)
{
    rfs_put_varint(out, form->dtype);
    rfs_put_varint(out, (uint8_t)(form->rank + 1));
    for (unsigned i = 0; i < known_rank(form); i++)
        rfs_put_varint(out, (uint64_t)((int64_t)form->dims[i] + 1));
}

RfsForm rfs_take_form(RfsParser *parser)
{
    RfsForm form = {(uint8_t)rfs_take_up_to(parser, RFS_DTYPE_COUNT - 1)};

    form.rank = (uint8_t)(rfs_take_up_to(parser, G_N_ELEMENTS(form.dims) + 1) - 1);
    for (unsigned i = 0; i < known_rank(&form); i++)
        form.dims[i] = (int32_t)((int64_t)rfs_take_up_to(parser, (uint64_t)INT32_MAX + 1) - 1);
    return form;
}
