// Otsu's level has the greatest variance between the two classes. OpenCV finds it by a recurrence over all
// levels, whose rounding decides between splits that are equally good. That is serial, so the variances are
// first taken from exact sums, in parallel, and the recurrence runs only if they leave a doubt.
#include "generators/operators/levels/otsu.h"

#include <cfloat>
#include <cmath>

#include "compiler/codegen/intrinsics.h"

namespace tilewright {
namespace {

using namespace Halide;
using Index = std::vector<Expr>;

Expr real(const Expr &number) {
  return cast<double>(number);
}

// A score is the bits of a variance, the last 16 of them replaced by its level. Zero is no split at all.
constexpr int level_mask = 0xffff;

Expr score_of(const Expr &variance, const Expr &level) {
  return (reinterpret<int64_t>(variance) & ~level_mask) | level;
}

constexpr int fan = 16;

// Tables of the levels in groups of `fan`, of those groups likewise, and so on, so that no loop is long. Each
// image has two rows in each.
class Groups {
 public:
  Groups(const Field &counts, const Expr &pixels, Stages &stages)
      : counts_(counts),
        pixels_(real(pixels)),
        levels_(static_cast<int>(*Internal::as_const_int(counts.shape[1]))) {
    const Expr rows = 2 * counts.shape[0];
    // The pixels, and their moment.
    for (int groups = levels_ / fan; groups >= fan; groups /= fan)
      sums_.push_back(define_table("level_sums", {rows, groups}, stages, [&](const Index &i) {
        const RDom r(0, fan);
        const Expr member = i[1] * fan + r;
        if (!sums_.empty()) return sum(r, sums_.back().at({i[0], member}));
        return real(sum(r, widening_mul(select(i[0] % 2 == 0, 1, member), counts.at({i[0] / 2, member}))));
      }));
    // The best score, and the best of the others.
    for (const Field &sums : sums_)
      scores_.push_back(define_table("level_scores", sums.shape, stages, [&](const Index &i) {
        const auto [best, rival] = scores_.empty() ? scan_group(i) : merge(scores_.back(), i[0] / 2, i[1]);
        return select(i[0] % 2 == 0, best, rival);
      }));
    // Each level's error is bounded in chunks of the root of their number.
    const Field &chunks = scores_[sums_.size() / 2];
    const int each = static_cast<int>(*Internal::as_const_int(chunks.shape[1])) / fan;
    const auto doubt = [&](const Index &i) {
      const RDom r(0, each);
      return maximum(r, cast<int32_t>(challenges(chunks, i[1] * each + r, i[0])));
    };
    const Index shape = {counts.shape[0], fan};
    doubts_ = each > 1 ? define_table("doubts", shape, stages, doubt) : define("doubts", shape, doubt);
  }

  Expr mean(const Expr &n) const { return moment(n) * (1 / pixels_); }
  Expr best(const Expr &n) const { return merge(scores_.back(), n, 0).first; }

  // Whether OpenCV's rounding could prefer another level to the best.
  Expr is_in_doubt(const Expr &n) const {
    const RDom r(0, fan);
    return maximum(r, doubts_.at({n, r})) != 0;
  }

 private:
  using Scores = std::pair<Expr, Expr>;

  static Scores merge(const Field &scores, const Expr &n, const Expr &group) {
    const auto score = [&](int row, int member) { return scores.at({2 * n + row, group * fan + member}); };
    Expr best = score(0, 0), rival = score(1, 0);
    for (int member = 1; member < fan; ++member) {
      rival = max(rival, score(1, member), min(best, score(0, member)));
      best = max(best, score(0, member));
    }
    return {best, rival};
  }

  Expr moment(const Expr &n) const {
    Expr total = real(0);
    for (int group = 0; group < fan; ++group) total += sums_.back().at({2 * n + 1, group});
    return total;
  }

  // Of all levels before one of the smallest groups.
  Expr sum_before(const Expr &row, Expr group) const {
    Expr total = real(0);
    for (const Field &sums : sums_) {
      for (int member = 0; member + 1 < fan; ++member)
        total += select(member < group % fan, sums.at({row, group / fan * fan + member}), real(0));
      group /= fan;
    }
    return total;
  }

  // OpenCV's error grows by a few roundings of the moment at each level between the best and one of `chunk`,
  // and a score has only 36 bits of its variance.
  Expr challenges(const Field &chunks, const Expr &chunk, const Expr &n) const {
    const int size = static_cast<int>(std::sqrt(levels_));
    const Expr top = best(n), own = chunks.at({2 * n, chunk}),
               rival = max(chunks.at({2 * n + 1, chunk}), select(own == top, 0, own));
    const Expr distance = abs(cast<int32_t>(top & level_mask) / size - chunk) + 1,
               variance = reinterpret<double>(top);
    const Expr error =
        real(distance) * (mean(n) + 1) * Expr(0x1p-48 * size * size * size) + variance * Expr(0x1p-35);
    return rival != 0 && reinterpret<double>(rival) >= variance - error;
  }

  Scores scan_group(const Index &i) const {
    const Var row = index_vars(2)[0], group = index_vars(2)[1];
    const RDom r(0, fan);
    const Expr n = row / 2, none = cast<int64_t>(0), level = group * fan + r,
               count = real(counts_.at({n, level}));
    // The dark class's pixels and moment, the whole moment, the best score and its rival.
    Func scan("group_scan");
    scan(group, row) = {sum_before(2 * n, group), sum_before(2 * n + 1, group), moment(n), none, none};
    const Tuple old = scan(group, row);
    const Expr dark = old[0] + count, light = pixels_ - dark, dark_moment = old[1] + count * real(level);
    const Expr spread = (old[2] * dark - dark_moment * pixels_) * (1 / pixels_),
               splits = count > 0 && light > 0;
    // A GPU takes many times as long to divide 0, or by it.
    const Expr variance = select(splits, spread * spread, real(1)) / select(splits, dark * light, real(1));
    const Expr score = select(splits, score_of(variance, level), none);
    // OpenCV skips a class of less than FLT_EPSILON of the pixels, and a dark one then spoils its sums.
    const Expr few = pixels_ * real(2 * FLT_EPSILON);
    const Expr doubt = select(count > 0 && dark < few, score_of(Expr(DBL_MAX), 0), light < few, score, none);
    scan(group, row) = {dark, dark_moment, old[2], max(old[3], score),
                        max(old[4], doubt, min(old[3], score))};
    const Tuple scanned = scan(i[1], i[0]);
    return {scanned[3], scanned[4]};
  }

  Field counts_;
  Expr pixels_;
  int levels_;
  std::vector<Field> sums_, scores_;  // the smallest groups first
  Field doubts_;
};

}  // namespace

Field otsu_levels(const Field &counts, const Expr &pixels, Stages &stages) {
  const Groups groups(counts, pixels, stages);
  return define_table("otsu_level", {counts.shape[0]}, stages, [&](const Index &i) {
    const Var n = index_vars(1)[0];
    const Expr share_of_one = 1 / real(pixels);
    // The dark class's share and mean, the best variance and its score; the image's mean; and the doubt.
    Func scan("otsu_scan");
    scan(n) = {real(0),        real(0),        real(0),
               groups.best(n), groups.mean(n), cast<int32_t>(groups.is_in_doubt(n))};
    const Tuple old = scan(n);
    scan(n)[3] = select(old[5] != 0, 0, old[3]);

    RDom level(0, counts.shape[1]);
    level.where(loop_while(old[5] != 0, level.x));
    const Expr share = real(counts.at({n, level})) * share_of_one;
    const Expr dark = old[0] + share, light = 1 - dark, moment = old[1] * old[0];
    const Expr least = real(FLT_EPSILON), most(1.0 - FLT_EPSILON);
    const Expr splits = dark >= least && light >= least && dark <= most && light <= most;
    const Expr dark_mean = select(splits, (moment + real(level) * share) / dark, moment);
    const Expr gap = dark_mean - (old[4] - dark * dark_mean) / light;
    const Expr variance = dark * light * gap * gap;
    const Expr better = splits && variance > old[2];
    scan(n) = {
        dark,   dark_mean, select(better, variance, old[2]), select(better, cast<int64_t>(level), old[3]),
        old[4], old[5]};
    return cast<int32_t>(scan(i[0])[3] & level_mask);
  });
}

}  // namespace tilewright
