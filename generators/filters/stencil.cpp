#include "generators/filters/stencil.h"

#include "generators/border.h"
#include "generators/constant_table.h"

namespace tilewright {

using namespace Halide;

Field pad_as_asked(const Operation &node, const Field &image, int radius_x, int radius_y) {
  static const std::map<std::string, Border> borders = {
      {"reflect101", Border::reflect101}, {"replicate", Border::replicate}, {"constant", Border::constant}};
  return pad_border(image, borders.at(node.attributes.text("border")), radius_x, radius_y, 0, node.stages);
}

Field define_pass(const std::string &name, const Field &like, Stages &stages,
                  const std::function<Expr(const Pixel &)> &element) {
  Field pass = define_image(name, like.shape, element);
  stages.push_back({Role::pass, pass});
  return pass;
}

Field define_columns(const Field &padded, Stages &stages, const std::function<Expr(const Pixel &)> &element) {
  Field columns = define_pass("columns", padded, stages, element);
  stages.back().turns = true;
  return columns;
}

TapTable::TapTable(const std::vector<Offset> &offsets, Stages &stages)
    : least_(offsets.at(0)), greatest_(least_) {
  std::vector<double> x, y;
  for (const Offset &offset : offsets) {
    x.push_back(offset.x);
    y.push_back(offset.y);
    least_ = {std::min(least_.x, offset.x), std::min(least_.y, offset.y)};
    greatest_ = {std::max(greatest_.x, offset.x), std::max(greatest_.y, offset.y)};
  }
  x_ = constant_table("tap_x", Int(32), x, stages);
  y_ = constant_table("tap_y", Int(32), y, stages);
}

Expr TapTable::sample(const Field &image, const Pixel &p, const Expr &tap) const {
  return tilewright::sample(image, p, clamp(x_.at({tap}), least_.x, greatest_.x),
                            clamp(y_.at({tap}), least_.y, greatest_.y));
}

}  // namespace tilewright
