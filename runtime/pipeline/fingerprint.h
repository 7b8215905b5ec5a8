#pragma once

#include <string>
#include <string_view>

namespace tilewright {

// 32 hexadecimal digits that identify `bytes` (XXH3-128). It guards against accidents, not against forgery.
std::string fingerprint(std::string_view bytes);

}  // namespace tilewright
