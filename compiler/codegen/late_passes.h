// The table of the passes that finish every kernel, and the means to watch them. passes.h says what each
// does.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

namespace tilewright::lowering {

struct LatePassOptions {
  bool is_graph = false;          // and not a generator, with a schedule of its own
  std::set<std::string> without;  // passes to switch off
  // If it is set, `dump` is given the statement as this pass leaves it.
  std::string after;
  std::function<void(const std::string &statement)> dump;
  // Is told of each place where a pass gave up, as "target: pass: reason".
  std::function<void(const std::string &remark)> report;
};

// In the order in which they run.
std::vector<std::string> late_pass_names();
// Whether a pass only makes code faster. Without any other, a kernel would be wrong or would not compile.
bool is_optional_pass(const std::string &name);

// For the pass that is running: it leaves some code slower than it might be, for this reason.
void remark(const std::string &reason);

// For the pass that is running: LatePassOptions::is_graph.
bool compiles_graph();

// For a pass of which others are steps: runs one, unless it is switched off. Returns whether it did.
bool run_step(const std::string &name, const std::function<void()> &step);

}  // namespace tilewright::lowering
