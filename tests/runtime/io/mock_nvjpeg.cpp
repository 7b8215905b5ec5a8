// A stand-in for nvJPEG on the mock CUDA driver. A "file" is four letters: its height and width as digits,
// its kind, and the value of all its samples. The kinds: 'g' is good, 'u' unsupported, 'b' fails its batch.
// A real JPEG is good if its width is even, and its samples are its height.
#include <cstring>

#include "tests/runtime/core/mock_cuda.h"

namespace tilewright {
namespace {

struct Image {
  uint8_t *channel[4];
  size_t pitch[4];
};

constexpr int bad_jpeg = 3, arch_mismatch = 7;
thread_local int batch_size = 0;
thread_local char parsed_kind = 0;

std::string letters_of(const char *data, size_t length) {
  const std::string_view file(data, length);
  const size_t frame = file.find("\xff\xc0");
  if (frame == std::string_view::npos) return std::string(file);
  const char height = file[frame + 6], width = file[frame + 8];
  return {static_cast<char>('0' + height), static_cast<char>('0' + width), width % 2 == 0 ? 'g' : 'u',
          height};
}

int require(bool kept, const char *rule) {
  if (!kept) mock_cuda().broken_rules.emplace_back(rule);
  return kept ? 0 : 2;
}

int in_context() {
  return require(!mock_cuda().context_stack.empty(), "nvJPEG needs a current context");
}

}  // namespace

extern "C" {

// Only the first device has a hardware decoder.
int nvjpegCreateEx(int backend, void *, void *, unsigned, void **) {
  if (in_context() != 0) return 1;
  return backend == 3 && *static_cast<int *>(mock_cuda().context_stack.back()) != 0 ? arch_mismatch : 0;
}
int nvjpegDestroy(void *) {
  return 0;
}
int nvjpegJpegStateCreate(void *, void **) {
  return in_context();
}
int nvjpegJpegStreamCreate(void *, void **) {
  return 0;
}
int nvjpegJpegStreamParseHeader(void *, const char *data, size_t length, void *) {
  parsed_kind = letters_of(data, length)[2];
  return 0;
}
int nvjpegDecodeBatchedSupported(void *, void *, int *refusal) {
  *refusal = parsed_kind == 'u' ? 1 : 0;
  return 0;
}

int nvjpegGetImageInfo(void *, const char *data, size_t length, int *, int *, int *widths, int *heights) {
  const std::string file = letters_of(data, length);
  if (file.size() != 4) return bad_jpeg;
  heights[0] = file[0] - '0';
  widths[0] = file[1] - '0';
  return 0;
}

int nvjpegDecodeBatchedInitialize(void *, void *, int size, int, int format) {
  batch_size = size;
  return require(size > 0 && format == 5, "a batch is of interleaved RGB");
}

int nvjpegDecodeBatched(void *, void *, const char *const *data, const size_t *lengths, Image *images,
                        void *) {
  if (require(batch_size > 0, "a failed batch must be initialised again") != 0) return 2;
  for (int i = 0; i < batch_size; ++i) {
    const std::string file = letters_of(data[i], lengths[i]);
    if (file[2] == 'b') return batch_size = 0, bad_jpeg;
    for (int y = 0; y < file[0] - '0'; ++y)
      std::memset(images[i].channel[0] + y * images[i].pitch[0], file[3], 3 * (file[1] - '0'));
  }
  return in_context();
}

}  // extern "C"

}  // namespace tilewright
