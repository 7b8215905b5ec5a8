#include "compiler/codegen/late_passes.h"

#include "compiler/codegen/fold_rows.h"
#include "compiler/codegen/fused_products.h"
#include "compiler/codegen/passes.h"
#include "compiler/codegen/pick_instructions.h"
#include "compiler/codegen/read_ahead.h"
#include "compiler/codegen/scan_rows.h"
#include "compiler/codegen/sum_taps.h"
#include "compiler/codegen/walks.h"
#include "compiler/codegen/weigh_bytes.h"
#include "compiler/codegen/x86_vectors.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

enum class On { all, cpu, x86, gpu, cuda, opencl };
enum class Aim { speed, results };

struct LatePass {
  const char *name;
  On targets;
  Aim aim;
  Stmt (*run)(const Stmt &, const Target &);  // null for a step, which the pass above runs through run_step
};

template <Stmt (*pass)(const Stmt &)>
Stmt anywhere(const Stmt &statement, const Target & /*target*/) {
  return pass(statement);
}

// The row passes are for all targets, since a pipeline for a GPU may have stages on the host.
constexpr LatePass late_passes[] = {
    {"privatize_counters", On::gpu, Aim::speed, anywhere<privatize_counters>},
    {"narrow_counters", On::gpu, Aim::results, anywhere<narrow_counters>},
    {"stagger_loops", On::gpu, Aim::speed, anywhere<stagger_loops>},
    {"prepare_statement", On::all, Aim::results, anywhere<prepare_statement>},
    {"skip_finished_trips", On::all, Aim::speed, anywhere<skip_finished_trips>},
    {"weigh_bytes", On::cpu, Aim::results, weigh_bytes},
    {"sum_taps", On::x86, Aim::results, anywhere<expand_tap_sums>},
    {"fold_rows", On::x86, Aim::results, anywhere<expand_folds>},
    {"trim_rows", On::all, Aim::speed, anywhere<trim_rows>},
    {"prefetch_rows", On::all, Aim::speed, anywhere<prefetch_rows>},
    {"transpose_tiles", On::all, Aim::speed, anywhere<transpose_tiles>},
    {"scan_rows", On::cpu, Aim::speed, scan_rows},
    {"split_margins", On::all, Aim::speed, anywhere<split_margins>},
    {"vectorize_rows", On::all, Aim::speed, anywhere<vectorize_rows>},
    {"drop_shortcuts", On::cpu, Aim::results, anywhere<drop_shortcuts>},
    {"gather_windows", On::all, Aim::speed, anywhere<gather_windows>},
    {"split_pixels", On::x86, Aim::speed, anywhere<split_pixels>},
    {"weigh_in_words", On::x86, Aim::speed, anywhere<weigh_in_words>},
    {"sink_allocations", On::gpu, Aim::results, anywhere<sink_allocations>},
    {"separate_barriers", On::gpu, Aim::results, anywhere<separate_barriers>},
    {"specialize_threads", On::gpu, Aim::speed, anywhere<specialize_threads>},
    {"widen_accesses", On::gpu, Aim::speed, nullptr},
    {"read_ahead", On::gpu, Aim::speed, nullptr},
    {"take_shortcuts", On::gpu, Aim::speed, nullptr},
    {"load_windows", On::gpu, Aim::speed, nullptr},
    {"promote_arithmetic", On::gpu, Aim::speed, nullptr},
    {"pair_lanes", On::gpu, Aim::speed, nullptr},
    {"use_dot_products", On::gpu, Aim::speed, nullptr},
    {"overlap_loads", On::gpu, Aim::speed, anywhere<overlap_loads>},
    {"free_allocations", On::gpu, Aim::results, anywhere<free_allocations>},
    {"drop_shortcuts", On::gpu, Aim::results, anywhere<drop_shortcuts>},
    {"expand_walks", On::all, Aim::results, expand_walks},
    {"avoid_divisions", On::gpu, Aim::speed, avoid_divisions},
    {"spell_out_arithmetic", On::all, Aim::results, spell_out_arithmetic},
    {"hold_halves_as_bits", On::gpu, Aim::results, hold_halves_as_bits},
    {"pick_instructions", On::x86, Aim::speed, pick_instructions},
    {"fuse_products", On::all, Aim::results, fuse_products},
    {"adapt_to_cuda", On::cuda, Aim::results, anywhere<adapt_to_cuda>},
    {"hold_doubles_as_bits", On::opencl, Aim::results, anywhere<hold_doubles_as_bits>},
    {"adapt_to_opencl", On::opencl, Aim::results, anywhere<adapt_to_opencl>},
    {"expand_intrinsics", On::all, Aim::results, anywhere<expand_intrinsics>},
    {"mark_early_kernels", On::cuda, Aim::speed, anywhere<mark_early_kernels>},
    {"define_reads_ahead", On::gpu, Aim::results, anywhere<define_reads_ahead>},
    {"define_device_addresses", On::gpu, Aim::results, anywhere<define_device_addresses>},
};

bool suits(On targets, const Target &target) {
  switch (targets) {
    case On::all:
      return true;
    case On::cpu:
      return !target.has_gpu_feature();
    case On::x86:
      return target.arch == Target::X86;
    case On::gpu:
      return target.has_gpu_feature();
    case On::cuda:
      return target.has_feature(Target::CUDA);
    case On::opencl:
      return target.has_feature(Target::OpenCL);
  }
  return false;
}

std::string name_of(const Target &target) {
  if (target.has_gpu_feature()) return target.has_feature(Target::CUDA) ? "cuda" : "opencl";
  if (target.has_feature(Target::AVX512_Cannonlake)) return "cpu (avx512vbmi)";
  if (target.has_feature(Target::AVX512)) return "cpu (avx512)";
  return target.has_feature(Target::AVX2) ? "cpu (avx2)" : "cpu";
}

class Runner : public IRMutator {
 public:
  // The one whose pass is running on this thread.
  static inline thread_local Runner *current = nullptr;

  Runner(const Target &target, LatePassOptions options) : target_(target), options_(std::move(options)) {
    bool is_past = false;
    for (const LatePass &pass : late_passes) {
      if (!suits(pass.targets, target)) continue;
      passes_.push_back(pass);
      // A dump comes after the whole pass, and must not show the work of its later steps.
      if (is_past && pass.run == nullptr) options_.without.insert(pass.name);
      is_past |= pass.name == options_.after;
    }
  }

  using IRMutator::mutate;
  Stmt mutate(const Stmt &statement) override {
    const ScopedValue<Runner *> running(current, this);
    Stmt result = statement;
    for (const LatePass &pass : passes_) {
      if (pass.run != nullptr) run(pass.name, [&] { result = pass.run(result, target_); });
      if (pass.name != options_.after) continue;
      std::ostringstream text;
      text << result;
      options_.dump(text.str());
    }
    return result;
  }

  bool run(const std::string &name, const std::function<void()> &work) {
    if (options_.without.contains(name) ||
        std::ranges::none_of(passes_, [&](const LatePass &pass) { return pass.name == name; }))
      return false;
    const ScopedValue<std::string> named(running_, name);
    work();
    return true;
  }

  bool is_graph() const { return options_.is_graph; }
  X86Level level() const { return x86_level(target_); }

  void remark(const std::string &reason) {
    const std::string text = name_of(target_) + ": " + running_ + ": " + reason;
    if (options_.report && remarks_.insert(text).second) options_.report(text);
  }

 private:
  Target target_;
  LatePassOptions options_;
  std::vector<LatePass> passes_;
  std::string running_;
  std::set<std::string> remarks_;
};

}  // namespace

std::vector<std::string> late_pass_names() {
  std::vector<std::string> names;
  for (const LatePass &pass : late_passes)
    if (std::ranges::count(names, pass.name) == 0) names.emplace_back(pass.name);
  return names;
}

bool is_optional_pass(const std::string &name) {
  return std::ranges::any_of(
      late_passes, [&](const LatePass &pass) { return pass.name == name && pass.aim == Aim::speed; });
}

void remark(const std::string &reason) {
  Runner::current->remark(reason);
}

bool compiles_graph() {
  return Runner::current->is_graph();
}

X86Level running_level() {
  return Runner::current->level();
}

bool run_step(const std::string &name, const std::function<void()> &step) {
  return Runner::current->run(name, step);
}

void add_passes(Pipeline &pipeline, const Target &target, const LatePassOptions &options) {
  join_tuple_updates(pipeline);
  pipeline.add_custom_lowering_pass(new Runner(target, options));
}

}  // namespace tilewright::lowering
