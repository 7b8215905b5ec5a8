#include "runtime/graph/operators/declare.h"

namespace tilewright {

OpSpecs language_operators() {
  return join_families({});
}

}  // namespace tilewright
