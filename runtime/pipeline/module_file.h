#pragma once

#include <filesystem>

#include "runtime/core/module.h"

namespace tilewright {

// Loads a module for good: its kernels may be queued on a device, or cached by a driver, at any time. Throws
// if the file is not a whole module for this processor, in a format version that this program reads.
const tw_pipeline &open_module_file(const std::filesystem::path &path);

}  // namespace tilewright
