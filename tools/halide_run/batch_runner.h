#pragma once

#include <deque>
#include <mutex>

#include "tools/halide_run/call.h"

namespace tilewright {

// Runs a pipeline for several threads at once. On the CPU each thread computes on its own; a GPU has one
// context, at which they take turns, with their arrays ready in pinned memory.
class BatchRunner {
 public:
  BatchRunner(const PipelineSource &source, const CommandLine &line, int threads_per_call);

  // Passes the outputs to `use`, and takes their memory back when it returns.
  void run(const std::vector<Array> &inputs, const std::function<void(const std::vector<Array> &)> &use);

 private:
  // What one call needs to itself. Lanes are reused, since pinning memory takes longer than filling it.
  struct Lane {
    std::optional<Device> cpu;
    std::vector<Array> pinned;  // bytes for each input, then for each output
  };

  const Call &call_for(const std::vector<Array> &inputs);
  std::shared_ptr<Lane> borrow_lane();
  std::vector<Array> run_on_gpu(const Call &call, Lane &lane, const std::vector<Array> &inputs);

  const PipelineSource &source_;
  const CommandLine &line_;
  const int threads_per_call_;

  std::mutex device_mutex_;  // also guards `calls_`, which are prepared on the device
  Device device_;
  std::map<std::vector<std::string>, Call> calls_;  // by the inputs' types

  std::mutex lanes_mutex_;
  std::deque<Lane> lanes_;
  std::vector<Lane *> idle_lanes_;
};

}  // namespace tilewright
