#include "runtime/graph/passes/inline_definitions.h"

#include "runtime/graph/expand/expander.h"

namespace tilewright {

Graph inline_definitions(Program &program, const Expansion &expansion) {
  return Expander(program, expansion).run();
}

}  // namespace tilewright
