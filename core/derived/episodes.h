/* Episodes whose steps are in their features. */
#pragma once

#include "derived/cutter.h"

extern const RfsEpisodeFormat rfs_episodes_of_features;
