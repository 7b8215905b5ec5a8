#include "runtime/graph/operators/declare.h"

namespace tilewright {

OpSpecs geometry_operators() {
  return join_families({});
}

}  // namespace tilewright
