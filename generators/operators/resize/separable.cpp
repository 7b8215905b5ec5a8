#include "generators/operators/resize/separable.h"

#include "compiler/codegen/intrinsics.h"

namespace tilewright {

using namespace Halide;

namespace {

int constant_or_zero(const Expr &expr) {
  return static_cast<int>(Internal::as_const_int(expr).value_or(0));
}

Expr first_tap(const Axis &axis, const Expr &index, const Expr &n) {
  return axis.first.broadcast_at({n, index});
}

Taps::Reader weights_at(const Axis &axis, const Expr &index, const Expr &n) {
  return [=](const Expr &tap) { return axis.weights->broadcast_at({n, tap, index}); };
}

// The rows that the first pass computes are numbered in order, so that none is computed in vain. Where rows
// of the result share taps, a slot is a row of the source; where they don't, each has slots of its own.
class Slots {
 public:
  Slots(const Axis &rows, Stages &stages)
      : rows_(rows), taps_(constant_or_zero(rows.taps)), first_(rows.first) {
    single_ = rows.weighed_taps.defined() ? rows.weighed_taps == 1 : Internal::const_false();
    each_ = rows.weighed_taps.defined() ? rows.weighed_taps : rows.taps;
    own_ = rows.part ? Internal::const_true() : rows.from / each_ >= rows.to;
    if (taps_ == 0 || rows.part) return;
    first_ = index_table("first_slot", rows, stages, [&](const TableEntry &at) {
      return select(own_, at.index * each_, rows.first.at({at.index}));
    });
  }

  Expr count() const {
    if (taps_ == 0) return rows_.from;
    if (rows_.part) return rows_.to * each_;
    return min(min(rows_.to, rows_.from / each_ + 1) * each_, rows_.from);
  }

  Expr of_tap(const Expr &y, const Expr &tap, const Expr &n) const {
    if (rows_.part)
      return taps_ == 0 ? clamp(first_tap(rows_, y, n) + tap, 0, rows_.from - 1) : y * taps_ + tap;
    const Expr lead = taps_ == 0 ? rows_.lead : select(own_, 1, rows_.lead);
    const Expr slot =
        promise_near(first_.at({y}) + select(single_, 0, tap), y, count(), rows_.to, lead, each_);
    return taps_ == 0 ? min(slot, rows_.from - 1) : slot;
  }

  Expr source_row(const Expr &slot, const Expr &n) const {
    if (taps_ == 0) return clamp(slot, 0, rows_.from - 1);
    const Expr y = clamp(select(single_, slot, slot / taps_), 0, rows_.to - 1);
    Expr own = first_tap(rows_, y, n) + select(single_, 0, slot % taps_);
    if (rows_.part) own = clamp(own, rows_.part(n).start, rows_.part(n).last());
    return clamp(select(own_, own, slot), 0, rows_.from - 1);
  }

 private:
  const Axis &rows_;
  int taps_;  // 0 if known only at run time
  Field first_;
  Expr single_, each_, own_;
};

bool suits_sum_taps(const Field &image, const Axis &columns) {
  return image.type() == UInt(8) && image.channels() >= 1 && image.channels() <= 4 &&
         (!columns.weights || columns.weights->type() == Int(16) || columns.weights->type() == Float(32));
}

// Taps that lie within eight bytes of a row come in one load.
int taps_per_load(const Field &image) {
  return std::clamp(8 / (image.channels() * image.type().bytes()), 1, 4);
}

// Bounds inference takes a special case to be computed at every size.
Expr nearest_sample(const Field &image, const Pixel &p) {
  return image(border_index(p.x, image.width(), static_cast<int>(Border::replicate), 0),
               clamp(p.y, 0, image.height() - 1), p.c, p.n);
}

// Two pixels of three bytes come in one load only if the next may be read too. It may, but in the last column
// of the result, which the border leaves out of the vectors.
Expr read_roomily(const Field &image, const Axis &columns, const Expr &x, const Expr &y, const Pixel &p) {
  Expr sample = image(x, y, p.c, p.n);
  if (image.channels() * image.type().bytes() != 3 || constant_or_zero(columns.taps) != 2) return sample;
  const Expr next = border_index(p.x + 1, columns.to, static_cast<int>(Border::replicate), 0);
  const Expr beside = unsafe_promise_clamped(x + select(next == p.x + 1, 1, 0), 0, columns.from - 1);
  return Internal::Call::make(sample.type(), Internal::Call::return_second,
                              {image(beside, y, p.c, p.n), sample}, Internal::Call::PureIntrinsic);
}

// The resampled image stays the last stage.
void offer_special_case(const std::string &name, const Expr &applies, Stages &stages,
                        const std::function<Expr(const Pixel &)> &element) {
  const Field field = define_image(name, stages.back().field.shape, element);
  stages.insert(stages.end() - 1, {.role = Role::special_case, .field = field, .applies = applies});
}

}  // namespace

Expr Taps::sum(const Term &term, const Expr &wanted) const {
  const auto addend = [&](const Expr &tap) {
    const Expr value = sample(tap), product = term(value, weight(tap));
    const bool may_be_nan = value.type().is_float() && product.type().is_float();
    return may_be_nan ? select(weight(tap) == 0, cast(product.type(), 0), product) : product;
  };
  const auto add = [&](Expr total, const Expr &start, int length) {
    for (int tap = 0; tap < length; ++tap) total = total + addend(start + tap);
    return total;
  };
  Expr zero = cast(addend(0).type(), 0);
  if (const int length = constant_or_zero(count)) return add(zero, 0, length);

  Field total = define_image("tap_sum", shape, [&](const Pixel &) { return zero; });
  const std::vector<Var> vars = total.func.args();
  const Expr trips = (count + group - 1) / group;
  // In a strong shrink, neighbours would read far apart at every trip. Staggered, they read the same samples.
  const bool staggers = place.defined() && !zero.type().is_float();
  const RDom trip(0, select(wanted, trips, 0), staggers ? intrinsic::staggered : "tap");
  const Expr turn =
      staggers ? staggered(trip, trips - cast<int32_t>(cast<uint32_t>(place) / group % cast<uint32_t>(trips)),
                           trips)
               : trip;
  total.func(vars) = add(total.func(vars), turn * group, group);
  stages.push_back({Role::tap_sum, total});
  return total.func(vars);
}

Expr Taps::only() const {
  return row ? cast<uint8_t>(sum_taps(*row, cast<int16_t>(1), 1)) : sample(0);
}

Expr Taps::weighted_sum(Type type) const {
  const Expr weighed = constant_or_zero(count) > 0 ? count : count + (summed_tap_group - 1);
  if (row) return sum_taps(*row, weight(unsafe_promise_clamped(running_word(), 0, weighed - 1)), count);
  return sum([&](const Expr &value, const Expr &factor) { return cast(type, value) * cast(type, factor); });
}

Taps Taps::reversed() const {
  const auto backwards = [&](const Reader &read) {
    return [read, last = count - 1](const Expr &tap) { return read(last - tap); };
  };
  return {count, backwards(sample), backwards(weight), group, shape, stages};
}

std::vector<Expr> with_size(std::vector<Expr> shape, const Expr &width, const Expr &height) {
  shape[image_axis(shape.size(), AxisRole::row)] = height;
  shape[image_axis(shape.size(), AxisRole::column)] = width;
  return shape;
}

Field resample(const Field &image, const Axis &columns, const Axis &rows, const Passes &passes,
               const std::vector<Expr> &shape, Stages &stages) {
  const Slots slots(rows, stages);
  // Only the wide filters of a fixed size give weight to taps outside a part.
  const int margin = columns.part ? std::max(constant_or_zero(columns.taps) - 2, 0) : 0;
  const Field source = define_image(
      intrinsic::source_rows, with_size(shape, columns.from, slots.count()), [&](const Pixel &p) {
        const Extent part = columns.of(p.n);
        const Expr x = border_index(margin > 0 ? clamp(p.x, part.start, part.last()) : p.x, columns.from,
                                    static_cast<int>(Border::replicate), 0);
        Expr value = image(x, slots.source_row(p.y, p.n), p.c, p.n);
        if (!columns.part) return value;
        return read_within(value, p.x, part.start - margin, part.last() + columns.taps + 2);
      });
  stages.push_back({Role::source_rows, source});

  const std::vector<Expr> narrow = with_size(shape, columns.to, slots.count());
  const Field across = define_image("across", narrow, [&](const Pixel &p) {
    const int group = constant_or_zero(columns.taps) == 0 ? taps_per_load(image) : 1;
    const auto read = [&](const Expr &tap) {
      const Expr x = first_tap(columns, p.x, p.n) + tap, taps = columns.taps + (group - 1);
      return source(columns.part ? unsafe_promise_clamped(x, -margin, columns.from + taps - 2)
                                 : promise_near(x, p.x, columns.from, columns.to, columns.lead, taps),
                    p.y, p.c, p.n);
    };
    return passes.across({columns.taps,
                          read,
                          weights_at(columns, p.x, p.n),
                          group,
                          narrow,
                          stages,
                          {},
                          first_tap(columns, p.x, p.n)});
  });
  const int taps = constant_or_zero(rows.taps);
  stages.push_back({.role = Role::across,
                    .field = across,
                    .radius_x = taps == 0 && rows.part ? INT32_MAX : 0,
                    .radius_y = taps == 0 ? INT32_MAX : taps / 2});
  const auto summed = [&](const Pixel &p) {
    const Extent inside = margin > 0 ? columns.of(p.n) : Extent{0, columns.from};
    const Expr sample = image(unsafe_promise_clamped(running_column(), 0, columns.from - 1),
                              unsafe_promise_clamped(running_row(), 0, rows.from - 1), p.c, p.n);
    const TapRow row{sample,       slots.source_row(running_word(), p.n),
                     p.y,          first_tap(columns, p.x, p.n),
                     inside.start, inside.last(),
                     columns.from, image.channels()};
    return passes.across({columns.taps, nullptr, weights_at(columns, p.x, p.n), 1, narrow, stages, row});
  };
  if (suits_sum_taps(image, columns))
    stages.push_back({Role::across, define_image("summed_across", narrow, summed)});

  Field result = define_image("down", shape, [&](const Pixel &p) {
    const auto read = [&](const Expr &tap) { return across(p.x, slots.of_tap(p.y, tap, p.n), p.c, p.n); };
    return passes.down({rows.taps, read, weights_at(rows, p.y, p.n), 1, shape, stages});
  });
  if (passes.finish)
    result = define_image("finished", shape, [&](const Pixel &p) { return passes.finish(result, p); });
  stages.push_back({Role::resampled, result});
  return result;
}

Field resample_rows(const Field &image, const Axis &rows, const Pass &pass, const Expr &wanted,
                    const std::vector<Expr> &shape, Stages &stages) {
  const Slots slots(rows, stages);
  Field result = define_image("down_first", shape, [&](const Pixel &p) {
    const auto read = [&](const Expr &tap) {
      const Expr x = border_index(p.x, image.width(), static_cast<int>(Border::replicate), 0);
      return image(x, slots.source_row(slots.of_tap(p.y, tap, p.n), p.n), p.c, p.n);
    };
    return pass({rows.taps, read, weights_at(rows, p.y, p.n), 1, shape, stages});
  });
  stages.push_back({.role = Role::down_first, .field = result, .applies = wanted});
  return result;
}

void offer_halving(const Field &image, const Expr &applies, const QuadMean &mean, Stages &stages) {
  const Field source =
      define_image("halved_source", image.shape, [&](const Pixel &p) { return nearest_sample(image, p); });
  stages.insert(stages.end() - 1, {Role::halved_source, source});
  offer_special_case("halved", applies, stages, [&](const Pixel &p) {
    const auto at = [&](int dx, int dy) { return source(2 * p.x + dx, 2 * p.y + dy, p.c, p.n); };
    return mean({at(0, 0), at(1, 0), at(0, 1), at(1, 1)});
  });
}

// The passes' sums start from zero, which takes the sign off a negative zero.
void offer_copy(const Field &image, const Expr &applies, Stages &stages) {
  offer_special_case("copied", applies, stages, [&](const Pixel &p) { return 0 + nearest_sample(image, p); });
}

void offer_direct_reads(const Field &image, const Axis &columns, const Axis &rows, const Passes &passes,
                        const Expr &applies, Stages &stages) {
  const std::vector<Expr> shape = stages.back().field.shape;
  offer_special_case(intrinsic::direct_reads, applies, stages, [&](const Pixel &p) {
    const auto taps_of = [&](const Axis &axis, const Expr &anywhere, const Taps::Reader &at) {
      const Expr index = border_index(anywhere, axis.to, static_cast<int>(Border::replicate), 0);
      const auto read = [=](const Expr &tap) {
        return at(unsafe_promise_clamped(first_tap(axis, index, p.n) + tap, 0, axis.from - 1));
      };
      return Taps{axis.taps, read, weights_at(axis, index, p.n), 1, shape, stages};
    };
    return passes.down(taps_of(rows, p.y, [&](const Expr &y) {
      return passes.across(
          taps_of(columns, p.x, [&](const Expr &x) { return read_roomily(image, columns, x, y, p); }));
    }));
  });
}

Field resample_nearest(const Field &image, const Axis &columns, const Axis &rows,
                       const std::vector<Expr> &shape, Stages &stages) {
  const auto only = [](const Taps &taps) { return taps.only(); };
  Field result = resample(image, columns, rows, {only, only}, shape, stages);
  // Unless an axis grows, no sample is needed twice.
  if (!columns.part)
    offer_direct_reads(image, columns, rows, {only, only}, columns.from > columns.to && rows.from >= rows.to,
                       stages);
  return result;
}

}  // namespace tilewright
