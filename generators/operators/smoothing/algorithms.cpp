#include <algorithm>
#include <bit>

#include "compiler/lower/constant_table.h"
#include "generators/algorithms/conversion.h"
#include "generators/operators/common/filter_algorithms.h"
#include "generators/operators/common/stencil.h"
#include "generators/operators/common/windows.h"

namespace tilewright {
namespace {

using namespace Halide;
using Internal::make_const;

// Straight code for a larger kernel would overflow a GPU thread's registers.
constexpr int most_unrolled_weights = 64;

// Adds to a sum that starts out undefined.
void add_to(Expr &sum, const Expr &term) {
  sum = sum.defined() ? sum + term : term;
}

// A symmetric kernel, applied from the outside in with the two samples of each weight added first.
class SymmetricKernel {
 public:
  SymmetricKernel(std::vector<double> weights, Stages &stages) : weights_(std::move(weights)) {
    if (weights_.size() > most_unrolled_taps) table_ = constant_table("weights", Float(32), weights_, stages);
  }

  int radius() const { return static_cast<int>(weights_.size() / 2); }

  Expr apply(const Field &image, const Pixel &p, const Offset &step, Type type, int dropped_bits = 0) const {
    const auto at = [&](const Expr &i) {
      const Expr value = cast(type, step.x != 0 ? sample(image, p, i, 0) : sample(image, p, 0, i));
      return dropped_bits == 0 ? value : value >> dropped_bits;
    };
    Expr total;
    if (table_.func.defined()) {
      const RDom r(0, radius());
      total = sum(r, (at(r - radius()) + at(radius() - r)) * cast(type, table_.at({r})));
    } else {
      for (int i = 0; i < radius(); ++i)
        add_to(total, (at(i - radius()) + at(radius() - i)) * make_const(type, weights_[i]));
    }
    add_to(total, at(0) * make_const(type, weights_[radius()]));
    return total;
  }

 private:
  std::vector<double> weights_;
  Field table_;
};

// Fixed-point weights without their zero ends and common factors of two, so that sums are as narrow as can
// be. Lowers `bits` to match.
std::vector<double> reduced_weights(const std::vector<int64_t> &weights, int &bits) {
  uint64_t all = 0;
  for (const int64_t weight : weights) all |= static_cast<uint64_t>(weight);
  const int shift = std::countr_zero(all);
  bits -= shift;
  size_t zeros = 0;
  while (weights[zeros] == 0) ++zeros;
  std::vector<double> reduced;
  for (size_t i = zeros; i < weights.size() - zeros; ++i)
    reduced.push_back(static_cast<double>(weights[i] >> shift));
  return reduced;
}

Type unsigned_with(int bits) {
  return UInt(static_cast<int>(std::bit_ceil(static_cast<unsigned>(bits))));
}

Field gaussian(const Operation &node) {
  std::vector<double> weights =
      gaussian_weights(static_cast<int>(node.attributes.integer("size")), node.attributes.real("sigma"));
  const bool is_real = node.type.is_float();
  int bits = node.type.bits();  // after the point, in a weight
  if (!is_real) weights = reduced_weights(fixed_point_weights(weights, bits), bits);
  const Type column_type = is_real ? node.type : unsigned_with(node.type.bits() + bits);
  const Type total_type = is_real ? node.type : unsigned_with(node.type.bits() + 2 * bits);

  const SymmetricKernel kernel(weights, node.stages);
  const Field padded = pad_as_asked(node, node.operands[0], kernel.radius(), kernel.radius());
  const Field columns = define_columns(
      padded, node.stages, [&](const Pixel &p) { return kernel.apply(padded, p, downwards, column_type); });
  return define_image("gaussian", node.shape, [&](const Pixel &p) {
    if (total_type == UInt(64)) {
      // In 32 bits, which multiply faster: the sum of the high halves, and that of the low ones from the
      // whole sum, which wraps.
      const Expr high = kernel.apply(columns, p, rightwards, UInt(32), 16);
      const Expr low = kernel.apply(columns, p, rightwards, UInt(32)) - (high << 16);
      return cast(node.type, (high + (low >> 16) + (1 << (2 * bits - 17))) >> (2 * bits - 16));
    }
    Expr total = kernel.apply(columns, p, rightwards, total_type);
    if (is_real || bits == 0) return total;
    return cast(node.type, (total + make_const(total_type, int64_t{1} << (2 * bits - 1))) >> (2 * bits));
  });
}

// The sum of `length` samples from `start` on, in the order that `longest_plain_run` describes. Runs of a
// quarter of the length are a pass of their own, so four times the length costs about five more additions.
Expr sum_of_run(const Field &image, const Pixel &p, const Offset &start, const Offset &step, int length,
                Type type, Stages &stages, std::optional<Type> quarter_type = {}) {
  Expr total;
  int done = 0;
  if (length > longest_plain_run) {
    const Field quarters = define_pass("run", image, stages, [&](const Pixel &q) {
      return sum_of_run(image, q, {}, step, length / 4, quarter_type.value_or(type), stages);
    });
    for (int part = 0; part < 4; ++part, done += length / 4)
      add_to(total, cast(type, sample(quarters, p, start + step * done)));
  }
  for (; done < length; ++done) add_to(total, cast(type, sample(image, p, start + step * done)));
  return total;
}

Expr mean_of_window(const Expr &total, int size, Type type) {
  const int area = size * size;
  if (type.is_float()) return cast(type, total) * make_const(type, 1.0 / area);
  if (total.type() == UInt(16)) {
    // OpenCV's fixed-point division rounds halves up, and is one more too high for a power of two.
    const int bias = area / 2 + (size > 1 && 16 % size == 0 ? 1 : 0);
    return cast(type, (total + bias) / area);
  }
  // Vectors convert signed integers to floats faster than unsigned ones.
  const bool fits_signed = (int64_t{area} << type.bits()) <= INT32_MAX;
  const Expr mean = cast<float>(fits_signed ? cast<int32_t>(total) : total) * static_cast<float>(1.0 / area);
  return cast(type, cast<int32_t>(round(mean)));
}

Field box(const Operation &node) {
  const int size = static_cast<int>(node.attributes.integer("size")), first = window_span(size).first;
  const Type samples = node.operands[0].type();  // integers, for floats that are known to be whole
  const Type column_type = samples.is_float() ? samples : samples.widen();
  const Type total_type = samples == UInt(8) && size > 16 ? UInt(32) : column_type;
  const Type quarter_type = size <= 32 ? column_type : total_type;  // 8 * 32 bytes fit in a u16
  const Field padded = pad_as_asked(node, node.operands[0], size / 2, size / 2);
  const Field columns = define_columns(padded, node.stages, [&](const Pixel &p) {
    return sum_of_run(padded, p, downwards * first, downwards, size, column_type, node.stages);
  });
  return define_image("box", node.shape, [&](const Pixel &p) {
    const Expr total =
        sum_of_run(columns, p, rightwards * first, rightwards, size, total_type, node.stages, quarter_type);
    return mean_of_window(total, size, node.type);
  });
}

// f32, or an integer type that gives the same sums: the weights are whole, and f32 would never round.
Type correlation_type(const std::vector<double> &weights, Type image) {
  if (image.is_float()) return image;
  double bound = 0;
  for (const double weight : weights) {
    if (weight != std::floor(weight)) return Float(32);
    bound += std::ldexp(std::abs(weight), image.bits());
  }
  if (bound > 1 << 24) return Float(32);
  return Int(bound <= 1 << 15 ? 16 : 32);
}

// A loop over the kernel's rows, for one that is too large for straight code.
Field correlate_by_rows(const Field &padded, const std::vector<double> &kernel, int width, Type type,
                        Stages &stages) {
  const int height = static_cast<int>(kernel.size()) / width;
  const Field weights = constant_table("weights", type, kernel, stages);
  // Zero times an infinite sample is not zero.
  const bool skips = padded.type().is_float() && std::ranges::count(kernel, 0.0) > 0;
  Field sums = define_image("sums", padded.shape, [&](const Pixel &) { return make_const(type, 0); });
  const std::vector<Var> vars = index_vars(sums.rank());
  const Pixel p = pixel_at({vars.begin(), vars.end()});
  const RDom row(0, height);
  Expr total = sample(sums, p);
  for (int i = 0; i < width; ++i) {
    const Expr weight = weights.at({row * width + i});
    const Expr term = weight * cast(type, sample(padded, p, i - width / 2, row - height / 2));
    total += skips ? select(weight == 0, 0, term) : term;
  }
  sums.func(sums.func.args()) = total;
  stages.push_back({Role::tap_sum, sums});
  return sums;
}

Field correlate(const Operation &node) {
  std::vector<double> kernel = node.attributes.list("kernel");
  for (double &weight : kernel) weight = static_cast<float>(weight);
  const int width = static_cast<int>(node.attributes.integer("width"));
  const int height = static_cast<int>(kernel.size()) / width;
  const Type type = correlation_type(kernel, node.type);
  const Field padded = pad_as_asked(node, node.operands[0], width / 2, height / 2);
  return define_image("correlate", node.shape, [&](const Pixel &p) {
    if (std::ssize(kernel) - std::ranges::count(kernel, 0.0) > most_unrolled_weights)
      return convert_element(node.type,
                             sample(correlate_by_rows(padded, kernel, width, type, node.stages), p));
    Expr total;
    for (int i = 0; i < width * height; ++i) {
      const Offset offset{i % width - width / 2, i / width - height / 2};
      if (kernel[i] != 0) add_to(total, make_const(type, kernel[i]) * cast(type, sample(padded, p, offset)));
    }
    // With no weights the image is still read, as a schedule expects of a stencil.
    if (!total.defined()) return select(Internal::const_false(), sample(padded, p), make_const(node.type, 0));
    return convert_element(node.type, total);
  });
}

}  // namespace

Algorithms smoothing_algorithms() {
  return {{"gaussian", gaussian}, {"box", box}, {"correlate", correlate}};
}

}  // namespace tilewright
