#include "generators/reductions.h"

#include "generators/intrinsics.h"

namespace tilewright {
namespace {

using namespace Halide;

// Any field as [rows, columns, channels]: the outer axes are merged, and there is one channel unless the
// field is an image with several.
Field as_rows(const Field &field) {
  const int channels = field.channels() >= 1 && field.channels() <= 4 ? field.channels() : 0;
  const int column_axis = field.rank() - (field.rank() >= 3 && channels > 0 ? 2 : 1);
  Expr rows = 1;
  for (int axis = 0; axis < column_axis; ++axis) rows = axis == 0 ? field.shape[0] : rows * field.shape[axis];
  const Expr columns = field.rank() == 0 ? 1 : field.shape[column_axis];
  return define("rows", {rows, columns, std::max(channels, 1)}, [&](const std::vector<Expr> &i) {
    std::vector<Expr> index(field.rank(), i[2]);
    if (field.rank() > 0) index[column_axis] = i[1];
    Expr row = i[0];
    for (int axis = column_axis - 1; axis >= 0; --axis) {
      index[axis] = axis == 0 ? row : row % field.shape[axis];
      row = row / field.shape[axis];
    }
    return field.at(index);
  });
}

Expr combine_over(Reduction reduction, const RDom &domain, const Expr &value) {
  if (reduction == Reduction::sum) return sum(domain, value);
  return reduction == Reduction::min ? minimum(domain, value) : maximum(domain, value);
}

Expr combine(Reduction reduction, const Expr &a, const Expr &b) {
  if (reduction == Reduction::sum) return a + b;
  return reduction == Reduction::min ? min(a, b) : max(a, b);
}

Expr pieces(const Expr &size, int piece) {
  return (size + (piece - 1)) / piece;
}

}  // namespace

Field count_values(const Field &values, int bins, Stages &stages) {
  const Field rows = as_rows(values);
  const RDom r(0, rows.shape[2], 0, rows.shape[1], 0, rows.shape[0], "pixel");
  // 32 bits hold the count of any array, and OpenCL need not have wider atomics.
  Field counts = define("counts", {bins}, [](const std::vector<Expr> &) { return cast<uint32_t>(0); });
  counts.func(unsafe_promise_clamped(cast<int32_t>(rows.func(r.x, r.y, r.z)), 0, bins - 1)) +=
      cast<uint32_t>(1);
  stages.push_back({Role::counts, counts});
  return define("histogram", {bins}, [&](const std::vector<Expr> &i) { return cast<int64_t>(counts.at(i)); });
}

// A tree of fixed shape. Every level but the last has a lane for each of many columns, so it suits vectors
// and GPU threads alike.
Field reduce(const Field &values, Reduction reduction, Type type, Stages &stages) {
  constexpr int lanes = 64, groups = 16;
  const auto level = [&](const std::vector<Expr> &shape, const auto &element) {
    stages.push_back({Role::table, define("partial", shape, element)});
    return stages.back().field;
  };
  // Past the end a sum adds zero; the others may take the last element again.
  const auto within = [&](const Expr &index, const Expr &size, const auto &element) {
    const Expr nearest = border_index(index, size, static_cast<int>(Border::replicate), 0);
    const Expr value = element(nearest);
    return reduction == Reduction::sum ? select(nearest == index, value, cast(value.type(), 0)) : value;
  };
  const Field rows = as_rows(values);
  const Expr height = rows.shape[0], width = rows.shape[1], channels = rows.shape[2];
  const Expr strip_count = pieces(height, rows_per_partial);

  const Field strips = level({strip_count, width, channels}, [&](const std::vector<Expr> &i) {
    const RDom r(0, rows_per_partial);
    return combine_over(reduction, r, within(i[0] * rows_per_partial + r, height, [&](const Expr &y) {
                          return rows.at({y, i[1], i[2]});
                        }));
  });
  const Field strip_lanes = level({strip_count, lanes}, [&](const std::vector<Expr> &i) {
    const auto column = [&](const Expr &x) {
      Expr value = cast(type, strips.at({i[0], x, 0}));
      for (int c = 1; c < rows.channels(); ++c)
        value = combine(reduction, value, cast(type, strips.at({i[0], x, c})));
      return value;
    };
    // The last piece is apart so that the others need no limit and load as vectors.
    const Expr last = (width - 1) / lanes;
    const RDom r(0, last);
    const Expr x = last * lanes + i[1], tail = column(min(x, width - 1));
    return combine(reduction, combine_over(reduction, r, column(r * lanes + i[1])),
                   reduction == Reduction::sum ? select(x < width, tail, cast(type, 0)) : tail);
  });
  const Field group_lanes = level({groups, lanes}, [&](const std::vector<Expr> &i) {
    const RDom r(0, pieces(strip_count, groups));
    return combine_over(reduction, r, within(r * groups + i[0], strip_count, [&](const Expr &strip) {
                          return strip_lanes.at({strip, i[1]});
                        }));
  });
  const Field total_lanes = level({lanes}, [&](const std::vector<Expr> &i) {
    const RDom r(0, groups);
    return combine_over(reduction, r, group_lanes.at({r, i[0]}));
  });
  return level({}, [&](const std::vector<Expr> &) {
    const RDom r(0, lanes);
    return combine_over(reduction, r, total_lanes.at({r}));
  });
}

}  // namespace tilewright
