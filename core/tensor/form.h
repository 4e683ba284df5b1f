/* A form is a dtype and a shape. It describes one tensor, or what many tensors have in common. */
#pragma once

#include "decode/example.h"
#include "tensor/dtype.h"

/* These mark what varies between tensors. A dtype that varies is RFS_DTYPE_NONE. */
#define RFS_ANY_SIZE (-1)
#define RFS_ANY_RANK UINT8_MAX

typedef struct {
    uint8_t dtype;
    uint8_t rank;
    int32_t dims[RFS_MAX_RANK + 1]; /* a value's, and an axis for several values */
} RfsForm;

/* Each fails if the result is past RFS_MAX_RANK, or 2^31 in a dim. */
bool rfs_form_append(RfsForm *form, uint64_t size);
bool rfs_form_append_all(RfsForm *form, const RfsExample *example, const RfsFeature *sizes);

/* The form must not have an axis yet. */
void rfs_form_add_axis(RfsForm *form, int32_t size);

/* The form of one row. A scalar counts as one row that is a scalar. */
RfsForm rfs_form_row(RfsForm form);

static inline uint64_t rfs_form_rows(const RfsForm *form)
{
    return form->rank ? (uint64_t)form->dims[0] : 1;
}

/* The product of the dims that are known. It stops at UINT32_MAX. */
uint64_t rfs_form_count(const RfsForm *form);

/* In bytes, as it is shown. */
static inline uint64_t rfs_form_size(const RfsForm *form)
{
    return rfs_form_count(form) * rfs_dtypes[rfs_dtype_shown(form->dtype)].size;
}

/* How many dims are RFS_ANY_SIZE. The rank must be known. */
unsigned rfs_form_open_dims(const RfsForm *form);

bool rfs_form_is_fixed(const RfsForm *form);
bool rfs_form_equal(const RfsForm *a, const RfsForm *b);

/* Leaves in `common` what it shares with `other`. */
void rfs_form_merge(RfsForm *common, const RfsForm *other);

/* Appends "float32 (2, -1)", as a person reads it. */
void rfs_put_form_text(GString *out, const RfsForm *form);

/* For saved files. */
void rfs_put_form(GString *out, const RfsForm *form);
RfsForm rfs_take_form(RfsParser *parser);
