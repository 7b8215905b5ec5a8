#include "runtime/reference/filters/families.h"

namespace tilewright {

References filter_references() {
  return join_references({color_references, arithmetic_references, smoothing_references,
                          derivative_references, rank_references, level_references, statistic_references});
}

}  // namespace tilewright
