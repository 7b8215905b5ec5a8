#include "tests/runtime/core/mock_cuda.h"

#include <cstdlib>
#include <cstring>
#include <utility>

namespace tilewright {

MockCuda &mock_cuda() {
  static MockCuda mock;
  return mock;
}

namespace {

constexpr int out_of_memory = 2, relaxed_mode = 2, most_shared_bytes = 200 << 10;

MockCuda &mock = mock_cuda();
int primary_contexts[] = {0, 1};
int capture_mode = 0;

// A module, which is also each of its functions.
struct Module {
  int shared_bytes;
};

// Half of a CUDA_MEMCPY2D, which ends with a width and a height.
struct Side {
  size_t x, y;
  int memory_type;
  char *host, *device, *array;
  size_t pitch;

  char *memory() const { return memory_type == 1 ? host : device; }
};

int require(bool kept, const char *rule) {
  if (!kept) mock.broken_rules.emplace_back(rule);
  return kept ? 0 : 1;
}

int in_context() {
  return require(!mock.context_stack.empty(), "a call needs a current context");
}

int outside_capture() {
  return in_context() |
         require(!mock.capturing || capture_mode == relaxed_mode, "a call would end the capture");
}

template <typename T>
int answer(T *place, T value) {
  *place = value;
  return 0;
}

int create(void **handle) {
  ++mock.live_handles;
  return answer<void *>(handle, &mock) | in_context();
}

int destroy() {
  --mock.live_handles;
  return 0;
}

}  // namespace

extern "C" {

int cuInit(unsigned) {
  return 0;
}
int cuDriverGetVersion(int *version) {
  return answer(version, 12040);
}
int cuGetErrorString(int, const char **text) {
  return answer(text, "a mock failure");
}
int cuDeviceGetCount(int *count) {
  return answer(count, 2);
}
int cuDeviceGet(int *device, int index) {
  return answer(device, index);
}
int cuDeviceTotalMem_v2(size_t *bytes, int) {
  return answer(bytes, mock.free_bytes);
}

int cuDeviceGetName(char *name, int size, int) {
  std::strncpy(name, "Mock GPU", size);
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  const std::map<int, int> values = {{1, 1024},
                                     {2, 1024},
                                     {3, 1024},
                                     {4, 64},
                                     {8, mock.default_shared_bytes},
                                     {16, 10},
                                     {75, mock.capabilities[device] / 10},
                                     {76, mock.capabilities[device] % 10},
                                     {97, most_shared_bytes}};
  return answer(value, values.at(attribute));
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
  ++mock.live_handles;
  return answer<void *>(context, &primary_contexts[device]);
}

int cuDevicePrimaryCtxRelease_v2(int) {
  return destroy();
}

int cuCtxPushCurrent_v2(void *context) {
  mock.context_stack.push_back(context);
  return 0;
}

int cuCtxPopCurrent_v2(void **) {
  if (in_context() == 0) mock.context_stack.pop_back();
  return 0;
}

int cuModuleLoadDataEx(void **module, const char *source, unsigned, int *, void **) {
  if (mock.load_result != 0) return mock.load_result;
  ++mock.modules_loaded;
  mock.sources.emplace_back(source);
  ++mock.live_handles;
  *module = new Module{mock.default_shared_bytes};
  return outside_capture() | require(std::strstr(source, ".entry") != nullptr, "a module must be PTX");
}

int cuModuleUnload(Module *module) {
  delete module;
  return destroy() | in_context();
}

int cuModuleGetFunction(void **function, void *module, const char *) {
  return answer(function, module);
}
int cuFuncGetAttribute(int *value, int attribute, void *) {
  return answer(value, attribute == 0 ? mock.max_threads : 0);
}
int cuFuncSetAttribute(Module *function, int, int bytes) {
  return answer(&function->shared_bytes, bytes);
}

int cuLaunchKernel(const Module *function, unsigned blocks, unsigned, unsigned, unsigned x, unsigned y,
                   unsigned z, unsigned shared_bytes, void *stream, void **arguments, void **) {
  if (mock.on_launch) mock.on_launch(blocks, arguments);
  mock.launches.push_back({x * y * z, shared_bytes, stream});
  return in_context() |
         require(std::cmp_less_equal(x * y * z, mock.max_threads), "a block has too many threads") |
         require(std::cmp_less_equal(shared_bytes, function->shared_bytes),
                 "large shared memory needs an opt-in");
}

struct LaunchConfig {
  unsigned blocks[3], threads[3], shared_bytes;
  void *stream;
  const int *attributes;
  unsigned attribute_count;
};

int cuLaunchKernelEx(const LaunchConfig *config, const Module *function, void **arguments, void **) {
  const int result =
      cuLaunchKernel(function, config->blocks[0], 1, 1, config->threads[0], config->threads[1],
                     config->threads[2], config->shared_bytes, config->stream, arguments, nullptr);
  mock.launches.back().is_early =
      config->attribute_count == 1 && config->attributes[0] == 6 && config->attributes[2] != 0;
  return result;
}

int cuMemAlloc_v2(void **memory, size_t bytes) {
  ++mock.allocation_calls;
  if (bytes > mock.free_bytes) return out_of_memory;
  if (outside_capture() != 0) return 1;
  mock.free_bytes -= bytes;
  *memory = std::malloc(bytes);
  mock.allocations[reinterpret_cast<uintptr_t>(*memory)] = {bytes,
                                                            *static_cast<int *>(mock.context_stack.back())};
  return 0;
}

int cuMemFree_v2(void *memory) {
  mock.free_bytes += mock.allocations.extract(reinterpret_cast<uintptr_t>(memory)).mapped().bytes;
  std::free(memory);
  return outside_capture();
}

int cuMemHostAlloc(void **memory, size_t bytes, unsigned) {
  return cuMemAlloc_v2(memory, bytes);
}
int cuMemFreeHost(void *memory) {
  return cuMemFree_v2(memory);
}

int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *) {
  ++mock.copies;
  std::memcpy(to, from, bytes);
  return in_context();
}

int cuMemcpy2DAsync_v2(const Side *sides, void *) {
  const Side &from = sides[0], &to = sides[1];
  const auto *extent = reinterpret_cast<const size_t *>(sides + 2);
  for (size_t row = 0; row < extent[1]; ++row)
    std::memcpy(to.memory() + row * to.pitch, from.memory() + row * from.pitch, extent[0]);
  return in_context();
}

// In the order that the core asks for them: type, managed, device, start, size.
int cuPointerGetAttributes(unsigned, int *, void **values, uintptr_t address) {
  for (const auto &[start, allocation] : mock.allocations) {
    if (address - start >= allocation.bytes) continue;
    *static_cast<unsigned *>(values[0]) = 2;
    *static_cast<int *>(values[2]) = allocation.device;
    *static_cast<uintptr_t *>(values[3]) = start;
    *static_cast<size_t *>(values[4]) = allocation.bytes;
  }
  return 0;
}

int cuStreamCreate(void **stream, unsigned) {
  return create(stream);
}
int cuStreamDestroy_v2(void *) {
  return destroy();
}
int cuStreamIsCapturing(void *stream, int *status) {
  return answer(status, stream == mock.capturing ? 1 : 0);
}

int cuStreamSynchronize(void *stream) {
  ++mock.synchronizations;
  if (mock.synchronize_result != 0) return mock.synchronize_result;
  return outside_capture() |
         require(!stream || stream != mock.capturing, "a captured stream cannot be waited for");
}

int cuStreamWaitEvent(void *stream, void *, unsigned) {
  mock.waiting_streams.push_back(stream);
  return require(!stream || stream != mock.capturing, "a captured stream cannot wait for outside work");
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
  return answer(mode, std::exchange(capture_mode, *mode));
}
int cuEventCreate(void **event, unsigned) {
  return create(event);
}
int cuEventDestroy_v2(void *) {
  return destroy();
}
int cuEventRecord(void *, void *) {
  return in_context();
}
int cuEventSynchronize(void *) {
  ++mock.event_waits;
  return outside_capture();
}
int cuEventElapsedTime(float *milliseconds, void *, void *) {
  return answer(milliseconds, 1.5F);
}

}  // extern "C"

}  // namespace tilewright
