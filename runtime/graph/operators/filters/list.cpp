#include "runtime/graph/operators/filters/families.h"

namespace tilewright {

OpSpecs filter_operators() {
  return join_families({color_operators, arithmetic_operators, smoothing_operators, derivative_operators,
                        rank_operators, level_operators, statistic_operators});
}

}  // namespace tilewright
