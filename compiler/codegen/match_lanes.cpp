// Unrolled code computes neighbouring pixels one after another, so the next value of the same shape is a good
// partner. Operands then follow their readers' pairs where they can. Any match gives the right result.
#include "compiler/codegen/match_lanes.h"

#include <numeric>

#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/late_passes.h"
#include "compiler/codegen/words.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

using Homes = std::map<int, Pair>;

std::vector<Pair> operands_of(const ValueGraph &graph, const Pair &pair) {
  const std::vector<int> &low = graph.values[pair[0]].operands, &high = graph.values[pair[1]].operands;
  std::vector<Pair> operands;
  for (size_t i = 0; i < low.size(); ++i) operands.push_back({low[i], high[i]});
  return operands;
}

bool is_linear(const Value &value) {
  return value.operation == Operation::add || value.operation == Operation::subtract ||
         value.operation == Operation::scale;
}

Homes match_all(const ValueGraph &graph) {
  std::map<int, std::vector<int>, std::greater<>> by_depth;
  for (int id = 0; id < std::ssize(graph.values); ++id)
    if (const Value &value = graph.values[id]; value.is_operation() && value.fits_in_halves)
      by_depth[value.depth].push_back(id);
  Homes homes;
  std::map<int, std::vector<Pair>> wanted;  // by depth
  const auto match = [&](const Pair &pair) {
    if (pair[0] == pair[1] || homes.contains(pair[0]) || homes.contains(pair[1])) return;
    homes[pair[0]] = homes[pair[1]] = pair;
    for (const Pair &operands : operands_of(graph, pair))
      if (const Value &value = graph.values[operands[0]]; value.is_operation() && value.fits_in_halves)
        wanted[value.depth].push_back(operands);
  };
  for (const auto &[depth, ids] : by_depth) {
    std::ranges::sort(wanted[depth]);
    std::ranges::for_each(wanted[depth], match);
    std::map<int, int> waiting;  // by shape
    for (const int id : ids) {
      if (homes.contains(id)) continue;
      if (const auto earlier = waiting.extract(graph.values[id].shape))
        match({earlier.mapped(), id});
      else
        waiting[graph.values[id].shape] = id;
    }
  }
  return homes;
}

// The instructions that each group of connected pairs saves.
class Savings {
 public:
  Savings(const ValueGraph &graph, const Homes &homes)
      : graph_(graph), homes_(homes), parents_(graph.values.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (const auto &[id, pair] : homes) {
      parents_[group_of(id)] = group_of(pair[0]);
      for (const int operand : graph.values[id].operands)
        if (homes.contains(operand) || graph.values[operand].byte) parents_[group_of(operand)] = group_of(id);
    }
    for (const auto &[id, pair] : homes)
      if (id == pair[0]) count_pair(pair);
    for (int id = 0; id < std::ssize(graph.values); ++id) {
      const Value &value = graph.values[id];
      // A narrow value goes from its half into a stored word at no cost.
      const Call *word = intrinsic::match(value.expr, packed_word);
      if (!homes.contains(id) && (word == nullptr || word->args.size() == 1))
        count_unpacking(value.is_operation() ? value.operands : value.reads);
    }
    for (const Boundary &boundary : graph.boundaries) count_unpacking(boundary.reads);
  }

  int of(int id) { return savings_[group_of(id)]; }

 private:
  int group_of(int id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

  // The words that a weighted sum of loaded bytes reads, each with one dot product; none for anything else.
  std::set<Expr, IRDeepCompare> words_of(int id, bool is_term) const {
    const Value &value = graph_.values[id];
    if (value.byte) return {value.byte->word};
    if (!is_linear(value) || (is_term && !value.name.empty())) return {};
    std::set<Expr, IRDeepCompare> words;
    for (const int operand : value.operands) words.merge(words_of(operand, true));
    return words;
  }

  // The instructions that a value's own step takes alone, and in a pair.
  std::pair<int, int> costs_of(int id) const {
    const Value &value = graph_.values[id];
    if (!is_linear(value)) {
      if (value.operation == Operation::forked) return {0, 0};
      if (value.operation == Operation::choose) return {2, 3};
      return {1, value.operation == Operation::halve || value.operation == Operation::magnitude ? 2 : 1};
    }
    // A product, or a constant, is part of the addition that takes it.
    const int own = std::ranges::any_of(
                        value.operands,
                        [&](int operand) { return graph_.values[operand].operation == Operation::constant; })
                        ? 0
                        : 1;
    int products = static_cast<int>(words_of(id, false).size());
    if (products == 0) return {own, own};
    for (const int operand : value.operands)
      if (!graph_.values[operand].byte) products -= static_cast<int>(words_of(operand, true).size());
    return {products, own};
  }

  void count_pair(const Pair &pair) {
    const auto [alone, paired] = costs_of(pair[0]);
    int &saved = savings_[group_of(pair[0])];
    saved += 2 * alone - paired;
    for (const Pair &operands : operands_of(graph_, pair)) {
      const Value &low = graph_.values[operands[0]], &high = graph_.values[operands[1]];
      const auto home = homes_.find(operands[0]);
      if (low.operation == Operation::constant || (home != homes_.end() && home->second == operands) ||
          !packed_.insert(operands).second)
        continue;
      --saved;
      if (!low.byte || !high.byte) continue;
      if (!equal(low.byte->word, high.byte->word)) --saved;
      // Alone, each byte would be taken out of its word, unless a dot product reads it there.
      if (!is_linear(graph_.values[pair[0]]))
        for (const int id : operands) saved += unpacked_.insert(id).second ? 1 : 0;
    }
  }

  void count_unpacking(const std::vector<int> &reads) {
    for (const int id : reads)
      if (homes_.contains(id) && unpacked_.insert(id).second) --savings_[group_of(id)];
  }

  const ValueGraph &graph_;
  const Homes &homes_;
  std::vector<int> parents_;
  std::map<int, int> savings_;
  std::set<Pair> packed_;
  std::set<int> unpacked_;
};

}  // namespace

std::map<int, Pair> match_lanes(const ValueGraph &graph) {
  const Homes all = match_all(graph);
  Savings savings(graph, all);
  Homes homes = all;
  std::erase_if(homes, [&](const auto &home) { return savings.of(home.first) <= 0; });
  if (homes.empty() && !all.empty())
    remark("no values share a register: packing them would cost what it saves");
  return homes;
}

}  // namespace tilewright::lowering
