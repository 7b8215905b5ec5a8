// A resize as two passes, across and then down, each a weighted sum of neighbouring samples.
#pragma once

#include <array>

#include "compiler/codegen/sum_taps.h"
#include "generators/operators/resize/axis.h"

namespace tilewright {

// The taps of one sample of a pass.
class Taps {
 public:
  using Term = std::function<Halide::Expr(const Halide::Expr &sample, const Halide::Expr &weight)>;
  using Reader = std::function<Halide::Expr(const Halide::Expr &tap)>;

  Halide::Expr count;
  Reader sample, weight;
  int group = 1;  // how many taps a run-time loop takes at once
  std::vector<Halide::Expr> shape;
  Stages &stages;
  std::optional<TapRow> row;  // if the pass is to be a sum_taps
  Halide::Expr place;         // of the first tap in its row, for a pass along rows

  // The sum of `term` over the taps in order, or over none if `wanted` is false at run time. A float term
  // whose weight is 0 is left out, so that a NaN spreads no further than the filter does.
  Halide::Expr sum(const Term &term, const Halide::Expr &wanted = Halide::Internal::const_true()) const;
  // The sum of sample * weight in the arithmetic of `type`.
  Halide::Expr weighted_sum(Halide::Type type) const;
  // The sample of a single tap.
  Halide::Expr only() const;
  // The same taps, last first. Their count must be a constant.
  Taps reversed() const;
};

using Pass = std::function<Halide::Expr(const Taps &)>;

struct Passes {
  Pass across, down;
  // If set, turns the samples of a pixel, which `down` gave, into the result's sample of channel `c`.
  std::function<Halide::Expr(const Field &down, const Pixel &)> finish;
};

// The shape of an image with another width and height.
std::vector<Halide::Expr> with_size(std::vector<Halide::Expr> shape, const Halide::Expr &width,
                                    const Halide::Expr &height);

// `image` may be a single one although `shape` is a batch. If there is a second stage of the role `across`,
// it is the first as a sum_taps, and a schedule may take its definition.
Field resample(const Field &image, const Axis &columns, const Axis &rows, const Passes &passes,
               const std::vector<Halide::Expr> &shape, Stages &stages);

// A pass down the columns alone, for `resample` to take as its image. The count of taps must not be a
// constant. If `wanted` is defined, the result is read only in calls where it holds.
Field resample_rows(const Field &image, const Axis &rows, const Pass &pass, const Halide::Expr &wanted,
                    const std::vector<Halide::Expr> &shape, Stages &stages);

// The mean of two neighbours in a row, and of the two below them.
using QuadMean = std::function<Halide::Expr(const std::array<Halide::Expr, 4> &)>;

// After `resample`, these offer schedules a special case: of a result that is half the size of `image`, and
// of one that is the same size.
void offer_halving(const Field &image, const Halide::Expr &applies, const QuadMean &mean, Stages &stages);
void offer_copy(const Field &image, const Halide::Expr &applies, Stages &stages);
// This one reads each tap from `image` itself, with no copy of its row. Where it `applies`, no tap may lie
// outside.
void offer_direct_reads(const Field &image, const Axis &columns, const Axis &rows, const Passes &passes,
                        const Halide::Expr &applies, Stages &stages);

// Takes the first tap of both axes.
Field resample_nearest(const Field &image, const Axis &columns, const Axis &rows,
                       const std::vector<Halide::Expr> &shape, Stages &stages);

// One resize, of the whole image or of boxes in it.
struct Resize {
  const Field &image;
  AxisSpan columns, rows;
  std::string filter, like;
  std::vector<Halide::Expr> shape;
  Stages &stages;
};

Field resize_like_opencv(const Resize &resize);
// Also like torchvision.
Field resize_like_pillow(const Resize &resize);

}  // namespace tilewright
