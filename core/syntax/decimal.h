/* Floats as text. */
#pragma once

#include "base/bytes.h"

/* Appends the fewest digits that read back as the same float32, or NaN, Infinity or -Infinity.
 * A whole number keeps its ".0", so that readers that infer types see a float. */
void rfs_put_float(GString *out, float value);

/* The same for a float64. */
void rfs_put_double(GString *out, double value);
