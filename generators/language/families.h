// The algorithms of the operators that the language's own syntax and maths need.
#pragma once

#include "generators/operators.h"

namespace tilewright {

Algorithms scalar_algorithms();     // arithmetic, comparisons, logic, maths and conversions
Algorithms structure_algorithms();  // ranges, slices and stacking

}  // namespace tilewright
