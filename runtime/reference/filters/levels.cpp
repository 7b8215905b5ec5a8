#include "runtime/reference/filters/families.h"

namespace tilewright {
namespace {

using Counts = std::vector<int64_t>;

Counts count_levels(const Image &image, int n) {
  Counts counts(image.type() == TW_U8 ? 256 : 65536);
  for (int y = 0; y < image.height(); ++y)
    for (int x = 0; x < image.width(); ++x) ++counts[static_cast<size_t>(image(x, y, 0, n))];
  return counts;
}

void histogram(const Evaluation &node) {
  const Image image = gray_of(node.operands[0], "rgb");
  auto *next = node.result.data<int64_t>();
  for (int n = 0; n < image.batch(); ++n) {
    const Counts counts = count_levels(image, n);
    next = std::copy(counts.begin(), counts.end(), next);
  }
}

}  // namespace

References level_references() {
  return {{"histogram", histogram}};
}

}  // namespace tilewright
