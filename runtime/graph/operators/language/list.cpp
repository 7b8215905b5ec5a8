#include "runtime/graph/operators/language/families.h"

namespace tilewright {

OpSpecs language_operators() {
  return join_families({scalar_operators, structure_operators});
}

}  // namespace tilewright
