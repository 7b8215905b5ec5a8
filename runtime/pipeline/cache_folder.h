// The user's cache: $TILEWRIGHT_CACHE, else $XDG_CACHE_HOME/tilewright, else ~/.cache/tilewright.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tilewright {

// The cache's subfolder `part`, made if need be. Code is loaded from it, so it is an error if another user
// could change it.
std::filesystem::path cache_folder(const std::string &part);

// The same, for readers: nothing if the folder has not been made.
std::optional<std::filesystem::path> existing_cache_folder(const std::string &part);

}  // namespace tilewright
