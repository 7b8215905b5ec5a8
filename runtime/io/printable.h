#pragma once

#include <string>
#include <string_view>

namespace tilewright {

// A piece of a file, quoted for a one-line message: short, and with nothing that a terminal would act on.
inline std::string printable(std::string_view text) {
  constexpr size_t max_size = 40;
  std::string shown(text.substr(0, max_size));
  for (char &c : shown)
    if (c < ' ' || c > '~') c = '?';
  return "'" + shown + (text.size() > max_size ? "...'" : "'");
}

}  // namespace tilewright
