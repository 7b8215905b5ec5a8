#pragma once

#include <mutex>
#include <thread>

#include "runtime/array/error.h"
#include "tools/halide_run/call.h"

namespace tilewright {

// Runs a pipeline for several threads at once. On the CPU each thread computes on its own; a GPU has one
// context, at which they take turns, with their arrays ready in pinned memory.
class BatchRunner {
 public:
  BatchRunner(const PipelineSource &source, const CommandLine &line, int threads_per_call);

  std::vector<Array> run(const std::vector<Array> &inputs);

 private:
  const Call &call_for(const std::vector<Array> &inputs);
  const Device &cpu_of_this_thread();

  const PipelineSource &source_;
  const CommandLine &line_;
  const int threads_per_call_;
  const Device device_;

  std::mutex mutex_;  // for calls on `device_`, and for the maps
  std::map<std::pair<std::vector<std::string>, int>, Call> calls_;  // by the inputs' types and size class
  std::map<std::vector<std::string>, Error> refusals_;  // so that a failed compilation is tried once
  std::map<std::thread::id, Device> cpus_;
};

}  // namespace tilewright
