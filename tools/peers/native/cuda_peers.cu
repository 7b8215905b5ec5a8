// Plain CUDA kernels, a thread for each pixel, and CUB's histogram. All run on the default stream.
#include <cstdint>
#include <cub/device/device_histogram.cuh>

#include "call.h"
#include "escape.h"

namespace {

const dim3 block(32, 8);
const dim3 escape_block(16, 16);  // a compact warp diverges less

dim3 grid_for(const Call &call, dim3 threads) {
  return {(call.width + threads.x - 1) / threads.x, (call.height + threads.y - 1) / threads.y};
}

template <typename Element>
__global__ void escape_kernel(Element *output, View view, int width, int height, int iterations) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) output[y * width + x] = escape_step(view, x, y, width, height, iterations);
}

template <typename Element>
int draw(const Call &call, View view) {
  escape_kernel<<<grid_for(call, escape_block), escape_block>>>(static_cast<Element *>(call.output), view,
                                                                call.width, call.height, call.iterations);
  return cudaGetLastError();
}

__global__ void sobel_kernel(const uint8_t *__restrict__ input, uint8_t *__restrict__ output, int width,
                             int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const int left = abs(x - 1);
  const int right = x + 1 < width ? x + 1 : width - 2;
  const uint8_t *above = input + abs(y - 1) * width;
  const uint8_t *row = input + y * width;
  const uint8_t *below = input + (y + 1 < height ? y + 1 : height - 2) * width;
  const int gx = above[right] + 2 * row[right] + below[right] - above[left] - 2 * row[left] - below[left];
  const int gy = below[left] + 2 * below[x] + below[right] - above[left] - 2 * above[x] - above[right];
  output[y * width + x] = min(255, static_cast<int>(sqrtf(gx * gx + gy * gy)));
}

}  // namespace

PEER(mandelbrot) {
  return draw<int32_t>(call, counts_view);
}
PEER(mandelbrot_mask) {
  return draw<bool>(call, mask_view);
}

PEER(sobel) {
  sobel_kernel<<<grid_for(call, block), block>>>(static_cast<const uint8_t *>(call.inputs[0]),
                                                 static_cast<uint8_t *>(call.output), call.width,
                                                 call.height);
  return cudaGetLastError();
}

// The counts are 32-bit.
PEER(histogram) {
  size_t scratch_bytes = size_t{64} << 20;
  return cub::DeviceHistogram::HistogramEven(
      call.scratch, scratch_bytes, static_cast<const uint8_t *>(call.inputs[0]),
      static_cast<int *>(call.output), 257, 0, 256, call.width * call.height);
}
