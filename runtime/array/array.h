#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "runtime/array/element.h"

namespace tilewright {

using Shape = std::vector<int64_t>;
using Index = std::array<int64_t, TW_MAX_RANK>;  // axes past the rank are 0

// A view and a share in the memory behind it, on any device. Copies share that memory.
class Array {
 public:
  Array() = default;
  // Dense, row-major, uninitialised host memory.
  Array(tw_type type, const Shape &shape);
  Array(const tw_array &view, std::shared_ptr<void> owner) : view_(view), owner_(std::move(owner)) {}

  const tw_array &view() const { return view_; }
  tw_type type() const { return view_.type; }
  int rank() const { return view_.rank; }
  int64_t size(int axis) const { return view_.shape[axis]; }
  Shape shape() const { return {view_.shape, view_.shape + view_.rank}; }
  int64_t element_count() const;
  bool is_dense() const;         // row-major with no gaps
  std::string describe() const;  // "u8[1080, 1920, 3]"

  // Views of the same memory.
  Array slice(int axis, int64_t start, int64_t count) const;
  Array transposed(const std::vector<int> &axes) const;  // as numpy.transpose

  // The rest is for host arrays.
  template <typename T>
  T *data() const {
    return reinterpret_cast<T *>(static_cast<char *>(view_.data) + view_.byte_offset);
  }
  template <typename T>
  T &at(const Index &index) const {
    return data<T>()[offset(index)];
  }
  double number(const Index &index) const;    // the element, whatever its type
  void copy_from(const Array &source) const;  // of the same type and shape
  Array dense() const;                        // this array if it is dense, else a dense copy

 private:
  int64_t offset(const Index &index) const {
    int64_t sum = 0;
    for (int axis = 0; axis < view_.rank; ++axis) sum += index[axis] * view_.strides[axis];
    return sum;
  }

  tw_array view_{};
  std::shared_ptr<void> owner_;
};

// A dense row-major view with no memory yet.
tw_array dense_view(tw_type type, const Shape &shape);

// Calls `visit` with every index of `shape`, in row-major order.
template <typename Visit>
void for_each_index(const Shape &shape, Visit &&visit) {
  Index end{1, 1, 1, 1};
  std::copy(shape.begin(), shape.end(), end.begin());
  for (Index i{}; i[0] < end[0]; ++i[0])
    for (i[1] = 0; i[1] < end[1]; ++i[1])
      for (i[2] = 0; i[2] < end[2]; ++i[2])
        for (i[3] = 0; i[3] < end[3]; ++i[3]) visit(static_cast<const Index &>(i));
}

}  // namespace tilewright
