#include "runtime/reference/reference.h"

namespace tilewright {

References geometry_references() {
  return join_references({});
}

}  // namespace tilewright
