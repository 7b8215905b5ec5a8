#include "compiler/codegen/index_form.h"
#include "compiler/codegen/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

constexpr std::string_view private_tag = "tw_private_";
// What OpenCL promises of shared memory.
constexpr int most_shared_counters = (32 << 10) / 4;

struct PrivateCounters {
  int bins = 0, copies = 0;  // of one block
  Expr first_bin;            // undefined if it has them all
  std::string shared = unique_name("counters");
};

Expr load(const std::string &buffer, const Expr &index) {
  return Load::make(UInt(32), buffer, index, {}, {}, const_true(), {});
}

Stmt store(const std::string &buffer, const Expr &index, const Expr &value) {
  return Store::make(buffer, value, index, {}, const_true(), {});
}

// Sends each atomic addition to the copy of its counter that belongs to this thread's lane.
class Redirector : public IRMutator {
 public:
  Redirector(const PrivateCounters &counters, const Expr &thread) : counters_(counters), thread_(thread) {}

  std::string global;  // the buffer that the additions went to
  Type type;           // of its elements

 private:
  using IRMutator::visit;

  Stmt visit(const Atomic *op) override {
    const ScopedValue<const Atomic *> inside(atomic_, op);
    return mutate(op->body);
  }
  Stmt visit(const Store *op) override {
    if (atomic_ == nullptr) return op;
    global = op->name;
    type = op->value.type();
    const bool has_all = !counters_.first_bin.defined();
    const Expr bin = has_all ? op->index : op->index - counters_.first_bin;
    const Expr index = bin * counters_.copies + (thread_ & (counters_.copies - 1));
    const Stmt add = Atomic::make(atomic_->producer_name, atomic_->mutex_name,
                                  store(counters_.shared, index, load(counters_.shared, index) + 1));
    return has_all ? add : IfThenElse::make(reinterpret<uint32_t>(bin) < counters_.bins, add);
  }

  const PrivateCounters &counters_;
  const Expr &thread_;
  const Atomic *atomic_ = nullptr;
};

// `body` for each index below `count`, shared out among the threads of a block.
Stmt spread(int count, const Expr &thread, const Expr &threads,
            const std::function<Stmt(const Expr &)> &body) {
  const std::string name = unique_name("trip");
  return For::make(name, 0, (count - thread + threads - 1) / threads, ForType::Serial, Partition::Never,
                   DeviceAPI::None, body(Variable::make(Int(32), name) * threads + thread));
}

Stmt with_private_counters(const PrivateCounters &counters, const Stmt &body, const Expr &thread,
                           const Expr &threads) {
  Redirector redirector(counters, thread);
  const Stmt count = redirector.mutate(body);
  const Stmt clear = spread(counters.bins * counters.copies, thread, threads, [&](const Expr &index) {
    return store(counters.shared, index, make_zero(UInt(32)));
  });
  const Stmt merge = spread(counters.bins, thread, threads, [&](const Expr &bin) {
    // Each thread starts at another copy, and so in another memory bank.
    Expr sum = make_zero(UInt(32));
    for (int copy = 0; copy < counters.copies; ++copy)
      sum += load(counters.shared, bin * counters.copies + ((thread + copy) & (counters.copies - 1)));
    const std::string name = unique_name("sum");
    const Expr total = Variable::make(UInt(32), name);
    const Expr place = counters.first_bin.defined() ? bin + counters.first_bin : bin;
    const Expr old = Load::make(redirector.type, redirector.global, place, {}, {}, const_true(), {});
    const Stmt add = store(redirector.global, place, old + cast(redirector.type, total));
    return LetStmt::make(name, sum, IfThenElse::make(total != 0, Atomic::make(redirector.global, "", add)));
  });
  const Stmt barrier = Evaluate::make(Call::make(
      Int(32), Call::gpu_thread_barrier, {CodeGen_GPU_Dev::MemoryFenceType::Shared}, Call::Intrinsic));
  return Block::make({clear, barrier, count, barrier, merge});
}

class Privatizer : public IRMutator {
  using IRMutator::visit;

  Stmt visit(const For *op) override {
    if (const size_t tag = op->name.find(private_tag); tag != std::string::npos) {
      const std::string numbers = op->name.substr(tag + private_tag.size());
      counters_ = {std::stoi(numbers), std::stoi(numbers.substr(numbers.find('_') + 1))};
      if (counters_->copies == 0)
        counters_.reset();
      else if (counters_->bins * counters_->copies > most_shared_counters)
        return for_each_range(*op);
    }
    if (op->for_type != ForType::GPUThread || !counters_) return IRMutator::visit(op);

    const PrivateCounters counters = *std::exchange(counters_, std::nullopt);
    return Allocate::make(counters.shared, UInt(32), MemoryType::GPUShared, {counters.bins * counters.copies},
                          const_true(), inside_threads(counters, op, 0, 1));
  }

  // The blocks that read the same values are neighbours, and so find them in the L2 cache.
  Stmt for_each_range(const For &blocks) {
    const int bins = most_shared_counters / counters_->copies, ranges = (counters_->bins + bins - 1) / bins;
    const Expr block = variable(blocks.name);
    counters_->bins = bins;
    counters_->first_bin = block % ranges * bins;
    return For::make(blocks.name, 0, blocks.extent * ranges, blocks.for_type, blocks.partition_policy,
                     blocks.device_api,
                     mutate(substitute(blocks.name, blocks.min + block / ranges, blocks.body)));
  }

  static Stmt inside_threads(const PrivateCounters &counters, const Stmt &statement, const Expr &thread,
                             const Expr &threads) {
    const auto *loop = statement.as<For>();
    if (loop == nullptr || loop->for_type != ForType::GPUThread)
      return with_private_counters(counters, statement, thread, threads);
    const Stmt body = inside_threads(counters, loop->body,
                                     simplify(thread * loop->extent + Variable::make(Int(32), loop->name)),
                                     simplify(threads * loop->extent));
    return For::make(loop->name, loop->min, loop->extent, loop->for_type, loop->partition_policy,
                     loop->device_api, body);
  }

  std::optional<PrivateCounters> counters_;
};

// OpenCL need not have 64-bit atomics, and no count reaches the upper word, which comes second on every GPU.
class CounterNarrower : public IRMutator {
  using IRMutator::visit;

  Stmt visit(const Atomic *op) override {
    const ScopedValue<bool> inside(in_atomic_, true);
    return IRMutator::visit(op);
  }
  Stmt visit(const For *op) override {
    const ScopedValue<bool> inside(counts_, counts_ || op->name.find(private_tag) != std::string::npos);
    return IRMutator::visit(op);
  }
  Stmt visit(const Store *op) override {
    const auto *sum = op->value.as<Add>();
    if (!counts_ || !in_atomic_ || sum == nullptr || sum->type.bits() != 64) return op;
    return store(op->name, op->index * 2, load(op->name, op->index * 2) + simplify(cast<uint32_t>(sum->b)));
  }

  bool in_atomic_ = false, counts_ = false;
};

}  // namespace

std::string private_counters_loop(int bins, int copies) {
  return std::string(private_tag) + std::to_string(bins) + "_" + std::to_string(copies);
}

Stmt privatize_counters(const Stmt &statement) {
  return Privatizer().mutate(statement);
}

Stmt narrow_counters(const Stmt &statement) {
  return CounterNarrower().mutate(statement);
}

}  // namespace tilewright::lowering
