#include "generators/filters/families.h"

namespace tilewright {

Algorithms filter_algorithms() {
  Algorithms all;
  for (const auto family : {color_algorithms, arithmetic_algorithms, smoothing_algorithms,
                            derivative_algorithms, rank_algorithms, level_algorithms, statistic_algorithms})
    all.merge(family());
  return all;
}

}  // namespace tilewright
