/* TensorFlow's TensorProto. */
#pragma once

#include "tensor/form.h"

typedef struct {
    RfsForm form;
    RfsBytes content; /* all elements, if it has them raw */
    RfsRun listed;    /* otherwise a list, whose last element repeats to the end */
} RfsTensorProto;

/* Fails unless `bytes` are exactly one tensor of numbers, whose content fits its shape. */
bool rfs_tensor_proto_parse(RfsTensorProto *proto, RfsPager *pager, RfsBytes bytes);

/* The same for a tensor of strings, which gives the run of those and their number. */
bool rfs_string_tensor_parse(RfsRun *strings, uint32_t *count, RfsPager *pager, RfsBytes bytes);
