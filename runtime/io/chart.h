#pragma once

#include <string>

#include "runtime/array/array.h"

namespace tilewright {

// An SVG bar chart of 256 i64 counts.
std::string histogram_chart(const Array &counts);

}  // namespace tilewright
