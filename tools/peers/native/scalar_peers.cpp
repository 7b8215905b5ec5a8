// Mandelbrot as a scalar loop, with rows handed out to threads one at a time.
#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "call.h"
#include "escape.h"

namespace {

template <typename Element>
int draw(const Call &call, View view) {
  std::atomic<int> next_row = 0;
  const auto work = [&] {
    for (int y = next_row++; y < call.height; y = next_row++) {
      Element *row = static_cast<Element *>(call.output) + static_cast<int64_t>(y) * call.width;
      for (int x = 0; x < call.width; ++x)
        row[x] = static_cast<Element>(escape_step(view, x, y, call.width, call.height, call.iterations));
    }
  };
  std::vector<std::thread> threads(call.threads);
  for (std::thread &thread : threads) thread = std::thread(work);
  for (std::thread &thread : threads) thread.join();
  return 0;
}

}  // namespace

PEER(mandelbrot) {
  return draw<int32_t>(call, counts_view);
}
PEER(mandelbrot_mask) {
  return draw<bool>(call, mask_view);
}
