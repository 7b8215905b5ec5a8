#pragma once

#include <string_view>

namespace tilewright {

// The orientation, 1 to 8, in an EXIF block that starts at its TIFF header. A block that is damaged or names
// none gives 1, upright, as it does in viewers.
int exif_orientation(std::string_view tiff);

}  // namespace tilewright
