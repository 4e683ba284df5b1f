/* Records that are TensorProtos, as tf.io.serialize_tensor writes them, and no Examples.
 *
 * One of numbers is the feature `tensor`. One whose strings are all such TensorProtos has the
 * features 0, 1 and so on. Narrowing makes an Example of either. */
#pragma once

#include "decode/decoder.h"

/* Makes a decoder of Examples read those too. */
void rfs_decode_tensor_records(RfsDecoder *decoder);
