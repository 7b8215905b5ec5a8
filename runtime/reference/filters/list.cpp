#include "runtime/reference/filters/families.h"

namespace tilewright {

References filter_references() {
  return join_references({arithmetic_references, color_references, derivative_references, level_references});
}

}  // namespace tilewright
