// Things that Halide has no word for. Each is a call that Halide passes through untouched, and that the
// passes in schedules/lowering/ turn into the best code for the target.
#pragma once

#include <Halide.h>

namespace tilewright {

// What lies outside an image. The first three are the values of the built-in `sobel`'s parameter.
enum class Border { reflect101, replicate, constant };

// The index in [0, size) that stands for `index`, which is at most `radius` outside that range wherever the
// result matters. A constant border gives the nearest index. `border` is a Border and need not be a constant.
Halide::Expr border_index(const Halide::Expr &index, const Halide::Expr &size, const Halide::Expr &border,
                          int radius);

// The radius of a border that may be wider than the image.
constexpr int unlimited_radius = 1 << 29;

// `condition`, as the predicate of a loop over `trip` that changes nothing more once it is false.
Halide::Expr loop_while(const Halide::Expr &condition, const Halide::RVar &trip);

// min(floor(sqrt(n)), 255) of an i32 from 0 to `greatest_square`, as an i32.
constexpr int greatest_square = (1 << 23) - 1;
Halide::Expr floor_sqrt(const Halide::Expr &n);

// a % b. Bounds inference sees that it is one number where a and b are, which it may not see of the operator.
Halide::Expr exact_remainder(const Halide::Expr &a, const Halide::Expr &b);

// `trip` of a loop whose `trips` may run in any order. A GPU's thread may start at `first`, which is from 0
// to `trips`, and wrap around. The loop's RDom is named intrinsic::staggered.
Halide::Expr staggered(const Halide::Expr &trip, const Halide::Expr &first, const Halide::Expr &trips);

// `value`. Bounds inference takes `unread` to be read as well.
Halide::Expr reach(const Halide::Expr &value, const std::vector<Halide::Expr> &unread);

// False, or `condition` where a target gains by a branch. It may only select between equal results.
Halide::Expr shortcut(const Halide::Expr &condition);

// `value`, as the whole definition of a stage whose column `x` is read only from `first` to `last`. Those may
// come from data, where bounds inference can't use them, but not from the column or the channel.
Halide::Expr read_within(const Halide::Expr &value, const Halide::Expr &x, const Halide::Expr &first,
                         const Halide::Expr &last);

namespace intrinsic {

constexpr const char *border_index = "tw_border_index";  // (index, size, border, radius)
constexpr const char *loop_while = "tw_loop_while";      // (condition, trip)
constexpr const char *floor_sqrt = "tw_floor_sqrt";      // (n)
constexpr const char *remainder = "tw_remainder";        // (a, b)
constexpr const char *staggered = "tw_staggered";        // (trip, first, trips)
constexpr const char *reach = "tw_reach";                // (value, unread...)
constexpr const char *shortcut = "tw_shortcut";          // (condition)
constexpr const char *read_within = "tw_read_within";    // (value, x, first, last)

// The stages of a resize that the passes know by name.
constexpr const char *source_rows = "tw_source_rows", *tap_weights = "tw_tap_weights";
// A shorter source row gains less than its prefetches cost.
constexpr int least_prefetched_row_bytes = 12 << 10;

// The call, if `expr` is one of that name.
const Halide::Internal::Call *match(const Halide::Expr &expr, const char *name);

// The same value in plain Halide, given the arguments.
Halide::Expr expand_border_index(const std::vector<Halide::Expr> &arguments);
Halide::Expr expand_floor_sqrt(const Halide::Expr &n);

// Tells bounds inference that each border_index of a padded image stays in the window that is read anyway.
// That is so once the window is symmetric, which `reach` sees to.
void narrow_borders(const Halide::Func &padded);
// Tells it again that they stay in the image, which may then be stored whole.
void widen_borders(const Halide::Func &padded);

// Every Func of the pipeline, by name.
std::map<std::string, Halide::Internal::Function> functions_of(const Halide::Pipeline &pipeline);

// Rewrites every definition in plain Halide, for schedulers that know nothing of the intrinsics.
void expand_all(const Halide::Pipeline &pipeline);

}  // namespace intrinsic
}  // namespace tilewright
