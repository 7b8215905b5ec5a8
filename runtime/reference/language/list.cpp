#include "runtime/reference/language/families.h"

namespace tilewright {

References language_references() {
  return join_references({scalar_references, structure_references});
}

}  // namespace tilewright
