/* How a tensor is shown as a file. */
#pragma once

#include "base/options.h"
#include "present/media.h"
#include "present/segments.h"
#include "tensor/tensor.h"

typedef struct RfsPresenter RfsPresenter;

struct RfsPresenter {
    RfsMedia media;

    /* Fails for a form that it cannot show. */
    bool (*measure)(const RfsPresenter *presenter, const RfsForm *form, uint64_t *size,
                    GError **error);

    /* Called only for a tensor that `measure` accepts. */
    bool (*render)(const RfsPresenter *presenter, const RfsTensor *tensor, RfsSegments *out,
                   GError **error);

    bool has_planes;      /* a picture's channels come first */
    RfsShades shades;     /* of a picture of floats */
    bool clamps;          /* values that are far outside those, instead of failing */
    uint32_t sample_rate; /* of sound; if 0, each record has its own in `rate_key` */
    RfsBytes rate_key;
};

extern const RfsPresenter rfs_presenter_npy, rfs_presenter_wav;
extern const RfsPresenter rfs_presenter_png, rfs_presenter_planar_png;

/* A copy whose settings can be changed. Free it with g_free(). */
RfsPresenter *rfs_presenter_copy(const RfsPresenter *model);

/* Appends a tensor's elements as `dtype`. If the record stores them that way, they are spliced. */
RFS_MUST_USE bool rfs_put_elements(RfsSegments *out, const RfsTensor *tensor, RfsDtype dtype,
                                   GError **error);
