// The references of the operators that move, resample or repack pixels.
#pragma once

#include "runtime/reference/reference.h"

namespace tilewright {

References layout_references();
References preprocess_references();
References resize_references();
References warp_references();

// The number for channel `c` in a list of one number, or of one for each channel.
inline double per_channel(const std::vector<double> &list, int c) {
  return list[list.size() == 1 ? 0 : c];
}

// The index that `border` reads in place of `index`, or -1 for the constant.
int source_index(int index, int size, const std::string &border);

}  // namespace tilewright
