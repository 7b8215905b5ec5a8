#include "runtime/graph/operators/declare.h"

namespace tilewright {

OpSpecs filter_operators() {
  return join_families({});
}

}  // namespace tilewright
