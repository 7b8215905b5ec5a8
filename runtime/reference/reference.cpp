#include "runtime/reference/reference.h"

namespace tilewright {

References join_references(std::initializer_list<References (*)()> families) {
  References all;
  for (const auto family : families) all.merge(family());
  return all;
}

OperatorReference find_reference(const std::string &op) {
  static const References all =
      join_references({filter_references, geometry_references, language_references});
  const auto found = all.find(op);
  return found == all.end() ? nullptr : found->second;
}

void store(const Array &array, const Index &index, double value) {
  with_element_type(array.type(), [&]<typename T>(T) { array.at<T>(index) = convert_scalar<T>(value); });
}

Index broadcast_index(const Array &operand, const Index &index, int rank) {
  Index own{};
  for (int axis = 0; axis < operand.rank(); ++axis)
    own[axis] = operand.size(axis) == 1 ? 0 : index[axis + rank - operand.rank()];
  return own;
}

Image::Image(Array array) {
  const tw_array &given = array.view();
  tw_array view = given;
  view.rank = 4;
  const int first = given.rank == 4 ? 0 : 1;
  for (int axis = 0; axis < 4; ++axis) {
    const bool present = axis >= first && axis - first < given.rank;
    view.shape[axis] = present ? given.shape[axis - first] : 1;
    view.strides[axis] = present ? given.strides[axis - first] : 0;
  }
  array_ = Array(view, std::make_shared<Array>(std::move(array)));
}

}  // namespace tilewright
