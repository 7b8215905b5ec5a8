#pragma once

#include <vector>

#include "runtime/pipeline/manifest.h"

namespace tilewright {

// The value of each of the manifest's parameters, from `given` or else its default. An unknown name, a
// missing value and a value out of range are usage errors.
std::vector<tw_scalar> parse_scalars(const Manifest &manifest, const Settings &given);

}  // namespace tilewright
