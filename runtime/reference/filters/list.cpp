#include "runtime/reference/reference.h"

namespace tilewright {

References filter_references() {
  return join_references({});
}

}  // namespace tilewright
