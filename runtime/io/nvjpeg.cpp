#include "runtime/io/nvjpeg.h"

#include <cstdlib>
#include <map>
#include <mutex>

#include "runtime/array/error.h"
#include "runtime/core/driver.h"

// The header is C, where a structure has no visibility.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
extern "C" {
#include "runtime/core/cuda_driver.h"
}
#pragma GCC diagnostic pop

namespace tilewright {
namespace {

// As in nvjpeg.h. Handles are all `void *` here, and enumerations `int`.
constexpr int backend_gpu_hybrid = 2, backend_hardware = 3, output_rgbi = 5, max_components = 4;

struct Destination {  // nvjpegImage_t
  std::array<uint8_t *, max_components> channel;
  std::array<size_t, max_components> pitch;
};

// clang-format off
#define TW_NVJPEG_FUNCTIONS(X) \
  X(nvjpegCreateEx, (int, void *, void *, unsigned, void **)) \
  X(nvjpegDestroy, (void *)) \
  X(nvjpegJpegStateCreate, (void *, void **)) \
  X(nvjpegJpegStreamCreate, (void *, void **)) \
  X(nvjpegJpegStreamParseHeader, (void *, const uint8_t *, size_t, void *)) \
  X(nvjpegGetImageInfo, (void *, const uint8_t *, size_t, int *, int *, int *, int *)) \
  X(nvjpegDecodeBatchedSupported, (void *, void *, int *)) \
  X(nvjpegDecodeBatchedInitialize, (void *, void *, int, int, int)) \
  X(nvjpegDecodeBatched, (void *, void *, const uint8_t *const *, const size_t *, Destination *, void *))
// clang-format on

std::mutex engines_mutex;
std::vector<std::string> suggested_libraries;

std::vector<std::string> libraries_to_try() {
  if (const char *named = std::getenv("TILEWRIGHT_NVJPEG"); named != nullptr && *named != 0) return {named};
  std::vector<std::string> libraries = suggested_libraries;
  libraries.insert(libraries.end(), {"libnvjpeg.so.13", "libnvjpeg.so.12", "libnvjpeg.so.11"});
  return libraries;
}

void check_cuda(int result) {
  if (result != 0) throw Error(std::string("nvJPEG's device failed: ") + tw_cuda_error_text(result));
}

// nvJPEG works in the thread's current context.
class InContext {
 public:
  explicit InContext(void *context) { check_cuda(tw_cuda.cuCtxPushCurrent(context)); }
  InContext(const InContext &) = delete;
  InContext &operator=(const InContext &) = delete;
  ~InContext() {
    void *popped = nullptr;
    tw_cuda.cuCtxPopCurrent(&popped);
  }
};

const uint8_t *data_of(const Nvjpeg::Job &job) {
  return reinterpret_cast<const uint8_t *>(job.bytes.data());
}

}  // namespace

// It is never destroyed, because CUDA may have shut down by the time that a process ends.
class Nvjpeg::Engine {
 public:
  explicit Engine(int device_index) {
    const char *no_device = "";
    if (device_index >= tw_cuda_count(&no_device))
      throw Error("nvJPEG needs cuda:" + std::to_string(device_index) + ": " + no_device,
                  Failure::unavailable);
    int device = 0;
    check_cuda(tw_cuda.cuDeviceGet(&device, device_index));
    check_cuda(tw_cuda.cuDevicePrimaryCtxRetain(&context_, device));
    const InContext current(context_);
    std::string problems;
    for (const std::string &library : libraries_to_try()) {
      library_ = library;
      if (start()) return;
      problems += "\n  " + problem_;
    }
    throw Error("there is no nvJPEG to decode with; install NVIDIA's, or give its path in TILEWRIGHT_NVJPEG" +
                    problems,
                Failure::unavailable);
  }

  std::vector<bool> decode(std::span<const Job> jobs, void *callers_stream) {
    const InContext current(context_);
    // The hardware decoder of an H100 starts writing without regard to the order of a stream.
    check_cuda(tw_cuda.cuStreamSynchronize(callers_stream));
    const Decoder decoder = take_decoder();
    std::vector<size_t> places;
    for (size_t place = 0; place < jobs.size(); ++place)
      if (accepts(decoder, jobs[place])) places.push_back(place);
    std::vector<bool> done(jobs.size());
    if (!places.empty()) decode_or_halve(decoder, jobs, places, done);
    const std::lock_guard lock(mutex_);
    idle_.push_back(decoder);
    given_ += std::ssize(jobs);
    decoded_ += std::ranges::count(done, true);
    return done;
  }

  std::string describe() {
    const std::lock_guard lock(mutex_);
    return library_ + (has_hardware_ ? ", in hardware: " : ", in CUDA: ") + std::to_string(decoded_) +
           " of " + std::to_string(given_) + " file(s) decoded" + (decoded_ < given_ ? "; " + problem_ : "");
  }

 private:
  // What nvJPEG wants each thread to have of its own. While one reads its files' headers and copies them, the
  // device decodes another's.
  struct Decoder {
    void *state = nullptr, *parsed = nullptr, *stream = nullptr;
  };

  bool fail(std::string problem) {
    const std::lock_guard lock(mutex_);
    problem_ = std::move(problem);
    return false;
  }

  bool succeeds(int status, const char *function) {
    return status == 0 || fail(function + (" gave status " + std::to_string(status)));
  }
#define TW_CALL(function, ...) succeeds((function)(__VA_ARGS__), #function)

  bool start() {
#define TW_ENTRY(name, parameters) {#name, reinterpret_cast<void **>(&(name))},
    const tw_driver_entry entries[] = {TW_NVJPEG_FUNCTIONS(TW_ENTRY){nullptr, nullptr}};
    if (tw_driver_problem missing; !tw_load_driver(library_.c_str(), library_.c_str(), entries, &missing))
      return fail(missing.text);
    has_hardware_ = start_backend(backend_hardware);
    if (has_hardware_ || start_backend(backend_gpu_hybrid)) return true;
    problem_.insert(0, library_ + ": ");
    return false;
  }

  bool start_backend(int backend) {
    if (!TW_CALL(nvjpegCreateEx, backend, nullptr, nullptr, 0, &handle_)) return false;
    if (add_decoder()) return true;
    nvjpegDestroy(handle_);
    return false;
  }

  bool add_decoder() {
    Decoder decoder;
    if (!TW_CALL(nvjpegJpegStateCreate, handle_, &decoder.state) ||
        !TW_CALL(nvjpegJpegStreamCreate, handle_, &decoder.parsed))
      return false;
    check_cuda(tw_cuda.cuStreamCreate(&decoder.stream, CU_STREAM_NON_BLOCKING));
    const std::lock_guard lock(mutex_);
    idle_.push_back(decoder);
    return true;
  }

  Decoder take_decoder() {
    do {
      const std::lock_guard lock(mutex_);
      if (idle_.empty()) continue;
      const Decoder decoder = idle_.back();
      idle_.pop_back();
      return decoder;
    } while (add_decoder());
    const std::lock_guard lock(mutex_);
    throw Error("nvJPEG can't serve another thread: " + problem_);
  }

  // nvJPEG fills the size that it reads in the header, so that must be the memory's.
  bool accepts(const Decoder &decoder, const Job &job) {
    int components = 0, subsampling = 0, refusal = 0;
    std::array<int, max_components> widths{}, heights{};
    if (!TW_CALL(nvjpegGetImageInfo, handle_, data_of(job), job.bytes.size(), &components, &subsampling,
                 widths.data(), heights.data()))
      return false;
    if (has_hardware_ &&
        !(TW_CALL(nvjpegJpegStreamParseHeader, handle_, data_of(job), job.bytes.size(), decoder.parsed) &&
          TW_CALL(nvjpegDecodeBatchedSupported, handle_, decoder.parsed, &refusal)))
      return false;
    const tw_array &into = job.into;
    const bool fits = into.device == TW_CUDA && into.type == TW_U8 && into.rank == 3 &&
                      into.shape[0] == heights[0] && into.shape[1] == widths[0] && into.shape[2] == 3 &&
                      into.strides[0] >= 3 * into.shape[1] && into.strides[1] == 3 && into.strides[2] == 1;
    if (fits && refusal == 0 && subsampling >= 0) return true;
    return fail(fits ? "one is of a kind that it does not support" : "one does not fit its memory");
  }

  // One bad file fails its whole batch. Halving finds it, so that no file's pixels depend on its neighbours.
  void decode_or_halve(const Decoder &decoder, std::span<const Job> jobs, std::span<const size_t> places,
                       std::vector<bool> &done) {
    std::vector<const uint8_t *> data;
    std::vector<size_t> lengths;
    std::vector<Destination> destinations;
    for (const size_t place : places) {
      const tw_array &into = jobs[place].into;
      data.push_back(data_of(jobs[place]));
      lengths.push_back(jobs[place].bytes.size());
      destinations.push_back({.channel = {static_cast<uint8_t *>(into.data) + into.byte_offset},
                              .pitch = {static_cast<size_t>(into.strides[0])}});
    }
    const bool is_decoded = TW_CALL(nvjpegDecodeBatchedInitialize, handle_, decoder.state,
                                    static_cast<int>(places.size()), 1, output_rgbi) &&
                            TW_CALL(nvjpegDecodeBatched, handle_, decoder.state, data.data(), lengths.data(),
                                    destinations.data(), decoder.stream);
    check_cuda(tw_cuda.cuStreamSynchronize(decoder.stream));
    if (is_decoded) {
      for (const size_t place : places) done[place] = true;
    } else if (places.size() > 1) {
      decode_or_halve(decoder, jobs, places.first(places.size() / 2), done);
      decode_or_halve(decoder, jobs, places.subspan(places.size() / 2), done);
    }
  }

#define TW_DECLARE(name, parameters)                                     \
  int(*name) parameters = nullptr; /* NOLINT(bugprone-macro-parentheses) \
                                    */
  TW_NVJPEG_FUNCTIONS(TW_DECLARE)

  std::string library_;
  bool has_hardware_ = false;
  void *context_ = nullptr, *handle_ = nullptr;

  std::mutex mutex_;  // for the rest
  std::vector<Decoder> idle_;
  int64_t given_ = 0, decoded_ = 0;
  std::string problem_;  // the latest
};

Nvjpeg::Nvjpeg(int device_index) {
  static auto &engines = *new std::map<int, Engine>;
  const std::lock_guard lock(engines_mutex);
  engine_ = &engines.try_emplace(device_index, device_index).first->second;
}

void Nvjpeg::suggest(std::vector<std::string> paths) {
  const std::lock_guard lock(engines_mutex);
  suggested_libraries = std::move(paths);
}

std::vector<bool> Nvjpeg::decode(std::span<const Job> jobs, void *stream) const {
  return jobs.empty() ? std::vector<bool>() : engine_->decode(jobs, stream);
}

std::string Nvjpeg::describe() const {
  return engine_->describe();
}

}  // namespace tilewright
