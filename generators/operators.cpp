#include "generators/operators.h"

#include "generators/filters/families.h"
#include "generators/geometry/list.h"
#include "generators/language/families.h"

namespace tilewright {

Algorithm find_algorithm(const std::string &op) {
  static const Algorithms all = [] {
    Algorithms algorithms = filter_algorithms();
    algorithms.merge(geometry_algorithms());
    algorithms.merge(scalar_algorithms());
    algorithms.merge(structure_algorithms());
    return algorithms;
  }();
  const auto found = all.find(op);
  return found != all.end() ? found->second : nullptr;
}

}  // namespace tilewright
