/* The commands that info suggests. */
#pragma once

#include "arguments.h"
#include "collection/collection.h"

/* Prints the two or three that are most useful for this data, with the same sources and options. */
void print_next_steps(const RfsCollection *collection, const Arguments *arguments, bool has_steps);
