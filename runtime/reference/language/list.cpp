#include "runtime/reference/reference.h"

namespace tilewright {

References language_references() {
  return join_references({});
}

}  // namespace tilewright
