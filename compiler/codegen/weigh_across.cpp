// Along a row, each pixel has taps and weights of its own, which a vector would have to gather. So the pass
// across gives each lane a row instead. It transposes the source into a small ring as it goes, where a word
// holds one channel of two neighbours; all lanes then share each weight, and one instruction takes two taps.
#include "compiler/codegen/index_form.h"
#include "compiler/codegen/llvm_calls.h"
#include "compiler/codegen/weigh_bytes.h"
#include "compiler/codegen/weighing.h"

namespace tilewright::lowering {

using namespace Halide;
using namespace Halide::Internal;

// The processor follows so many rows at once badly, so each is fetched this many bytes ahead.
constexpr int prefetch_bytes = 512, cache_line = 64;

Stmt Weighing::across(const Expr &sample) const {
  if (const auto *choice = sample.as<Select>();
      choice != nullptr && (find(choice->true_value) || find(choice->false_value)))
    return IfThenElse::make(choice->condition, across(choice->true_value), across(choice->false_value));

  Sequence code, block;
  const Expr to_loop = simplify(variable(y_.name) - rest_[1]);
  const Expr top = code.name(max(y_.min, substitute(y_.name, y_.min, rest_[2] + to_loop)));
  const Expr bottom = code.name(min(y_.last(), substitute(y_.name, y_.min, rest_[3] + to_loop)));
  const Expr left = code.name(substitute(x_.name, x_.min, first_) & -2);
  const Expr right = code.name(min(substitute(x_.name, x_.last(), first_) + count_, size_));
  // Halide may give the task of a parallel loop `name$1` the same symbol as that of `name`.
  const Range blocks{unique_name("block") + ".rows", 0, (bottom - top + lanes_) / lanes_, y_.type};
  const Expr y = block.name(top + variable(blocks.name) * lanes_),
             rows = block.name(min(bottom + 1 - y, lanes_));
  const Rows source = dense(sample, {y_.name, y, rows}, {running_, left, right - left}, size_);
  block.add(source.around(across_block(
      source, [&](const Expr &lane) { return y + min(lane, rows - 1); }, left, right)));
  code.add(blocks.loop(block.finish()));
  return code.finish();
}

Stmt Weighing::across_block(const Rows &source, const RowOfLane &row, const Expr &left,
                            const Expr &right) const {
  const int pixels = turned_pixels();
  const Scratch ring{lanes_}, group{lanes_}, turned{1};
  Sequence code, pixel, groups;
  const Expr count = code.name(count_), pairs = code.name(count / 2 + 1);
  const Expr mask =
      code.name(cast<int32_t>(Expr(UINT32_MAX) >> count_leading_zeros(cast<uint32_t>(pairs + pixels))));
  std::vector<Expr> starts(lanes_), targets(lanes_);
  for (int lane = 0; lane < lanes_; ++lane) {
    starts[lane] = code.name(source.index(row(lane), left));
    targets[lane] = code.name(substitute({{y_.name, row(lane)}, {x_.name, x_.min}}, target_index_));
  }
  const Expr whole_steps =
      code.name(((source.end - left) * channels_ - lane_bytes) / (pixels * channels_) + 1);

  const std::string step = unique_name("step");
  const Expr slot = (variable(step) * (pixels / 2) & mask) * channels_;
  Stmt turn =
      IfThenElse::make(variable(step) < whole_steps, turn_words(source, starts, variable(step), ring, slot),
                       turn_bytes(source, row, left + variable(step) * pixels, right - 1, ring, slot));

  if (!source.is_copy) {
    // Each step takes a quarter of the rows, and four steps take at most a cache line of each.
    const Expr pitch = code.name(starts[1] - starts[0]);
    const Expr ahead = starts[0] + variable(step) * (pixels * channels_) + prefetch_bytes;
    const std::string line = unique_name("line");
    Sequence first_lines;
    for (int i = 0; i < lanes_; ++i)
      first_lines.add(prefetch_line(*source.load.as<Load>(), starts[i] + variable(line) * cache_line));
    code.add(serial_loop(line, prefetch_bytes / cache_line, first_lines.finish()));
    for (int i = 0; i < lanes_; i += 4)
      turn = Block::make(prefetch_line(*source.load.as<Load>(), ahead + ((variable(step) & 3) + i) * pitch),
                         turn);
  }

  const std::string g = unique_name("group"), i = unique_name('i');
  const Expr first = pixel.name(first_ - left), done = pixel.name(turned.load(0));
  const Expr needed = pixel.name((min(first + count, right - left) + (pixels - 1)) / pixels);
  pixel.add(Range{step, done, needed - done}.loop(turn));
  pixel.add(turned.store(0, needed));
  const auto samples = [&](const Expr &pair, Sequence &trip) {
    const Expr place = trip.name(((first / 2 + pair) & mask) * channels_);
    std::vector<Expr> values(channels_);
    for (int c = 0; c < channels_; ++c) values[c] = trip.name(ring.load(place + c));
    return values;
  };
  pixel.add(weigh(lanes_, pairs, samples, [&](const std::vector<Expr> &sums) {
    Sequence stores;
    for (int c = 0; c < channels_; ++c) stores.add(group.store(variable(i) * channels_ + c, sums[c]));
    return stores.finish();
  }));

  const Expr x = variable(g) * across_group;
  groups.add(serial_loop(i, min(x_.extent - x, across_group),
                         LetStmt::make(x_.name, x_.min + x + variable(i), pixel.finish())));
  groups.add(turn_back(group, targets, x * channels_));
  const Stmt work = Block::make(
      turned.store(0, 0), serial_loop(g, (x_.extent + (across_group - 1)) / across_group, groups.finish()));
  code.add(
      ring.around((mask + 1) * channels_, group.around(across_group * channels_, turned.around(1, work))));
  return code.finish();
}

// Sorts 16 bytes of each row into words of one channel, from pixels 0, 2, 1 and 3 of every four.
Stmt Weighing::turn_words(const Rows &source, const std::vector<Expr> &starts, const Expr &step,
                          const Scratch &ring, const Expr &slot) const {
  const int words = turned_pixels() / 4 * channels_;
  std::vector<int> order(4 * lanes_);
  for (int byte = 0; byte < 4 * lanes_; ++byte) {
    const int word = byte / 4 % 4 % words, pixel = word / channels_ * 4 + byte % 2 * 2 + byte / 2 % 2;
    order[byte] = byte / lane_bytes * lane_bytes + pixel * channels_ + word % channels_;
  }
  Sequence code;
  Quad sorted;
  for (int i = 0; i < 4; ++i) {
    std::vector<Expr> rows;
    for (int lane = i; lane < lanes_; lane += 4)
      rows.push_back(source.run(starts[lane] + step * (4 * words), lane_bytes));
    sorted[i] = code.name(viewed_as(UInt(32), Shuffle::make({Shuffle::make_concat(rows)}, order)));
  }
  const Quad columns = transposed(sorted, code);
  for (int word = 0; word < words; ++word)
    for (int pair = 0; pair < 2; ++pair)
      code.add(ring.store(slot + ((word / channels_ * 2 + pair) * channels_ + word % channels_),
                          widened_pairs(columns[word])[pair]));
  return code.finish();
}

// The same one sample at a time, for the end of a row.
Stmt Weighing::turn_bytes(const Rows &source, const RowOfLane &row, const Expr &x, const Expr &last,
                          const Scratch &ring, const Expr &slot) const {
  const std::string pair = unique_name("pair"), lane = unique_name("lane");
  Sequence code;
  for (int c = 0; c < channels_; ++c) {
    const auto sample = [&](int dx) {
      return cast<int32_t>(
          source.run(source.index(row(variable(lane)), min(x + 2 * variable(pair) + dx, last)) + c, 1));
    };
    code.add(Scratch{1, ring.name}.store((slot + variable(pair) * channels_ + c) * lanes_ + variable(lane),
                                         sample(0) | sample(1) << 16));
  }
  return serial_loop(pair, min((last - x) / 2 + 1, turned_pixels() / 2),
                     serial_loop(lane, lanes_, code.finish()));
}

Stmt Weighing::turn_back(const Scratch &group, const std::vector<Expr> &targets, const Expr &offset) const {
  const std::string piece = unique_name("piece");
  const Expr start = variable(piece) * lane_bytes;
  Sequence code;
  Quad words;
  for (int i = 0; i < 4; ++i) {
    const auto sample = [&](int byte) { return group.load(start + (4 * i + byte)); };
    words[i] =
        code.name(viewed_as(UInt(32), packed_bytes({sample(0), sample(1), sample(2), sample(3)},
                                                   {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15})));
  }
  const Quad rows = transposed(words, code);
  for (int lane = 0; lane < lanes_; ++lane)
    code.add(store_run(*store_.as<Store>(), targets[lane] + offset + start,
                       viewed_as(UInt(8), Shuffle::make_slice(rows[lane % 4], lane / 4 * 4, 1, 4))));
  return serial_loop(piece, across_group * channels_ / lane_bytes, code.finish());
}

}  // namespace tilewright::lowering
