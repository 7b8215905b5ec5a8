#pragma once

#include "runtime/reference/reference.h"

namespace tilewright {

References scalar_references();
References structure_references();

// Both arrays have the same type.
void copy_element(const Array &to, const Index &to_index, const Array &from, const Index &from_index);

}  // namespace tilewright
