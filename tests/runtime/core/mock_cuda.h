// A stand-in for libcuda.so.1 with two devices. It runs no kernel; it keeps the driver's rules and a record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace tilewright {

struct MockCuda {
  struct Allocation {
    size_t bytes;
    int device;
  };
  struct Launch {
    unsigned threads, shared_bytes;
    void *stream;
    bool is_early = false;
  };

  size_t free_bytes = size_t{1} << 28;
  int max_threads = 1024, default_shared_bytes = 48 << 10;
  int capabilities[2] = {86, 86};  // ten times each device's
  int load_result = 0, synchronize_result = 0;
  void *capturing = nullptr;  // the stream that is being captured
  std::function<void(unsigned blocks, void **arguments)> on_launch;

  std::vector<std::string> broken_rules;
  std::vector<void *> context_stack;
  std::map<uintptr_t, Allocation> allocations;
  std::vector<Launch> launches;
  std::vector<void *> waiting_streams;
  std::vector<std::string> sources;
  int copies = 0, event_waits = 0, allocation_calls = 0, modules_loaded = 0, synchronizations = 0;
  int live_handles = 0;  // contexts, modules, streams and events
};

MockCuda &mock_cuda();

}  // namespace tilewright
