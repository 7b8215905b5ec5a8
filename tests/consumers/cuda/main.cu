#include <cstdio>
#include <cstdlib>

#include "sobel.h"
#include "tilewright.hpp"

constexpr int height = 1080, width = 1920;

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

void check(const tw::Context &context, tw_status status) {
  if (status == TW_OK) return;
  std::fprintf(stderr, "%s\n", context.message());
  std::exit(status);
}

__global__ void draw_ramp(uint8_t *pixels, int slope) {
  for (int x = threadIdx.x; x < width; x += blockDim.x) pixels[blockIdx.x * width + x] = x * slope;
}

int main() {
  const tw::Context context("cuda");
  check(context, context.status());
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(context, tw_context_set_cuda_stream(context, stream));

  uint8_t *pixels, *strength;
  check(cudaMalloc(&pixels, height * width));
  check(cudaMalloc(&strength, height * width));
  const tw_array image = tw::view(pixels, {height, width}, TW_CUDA);
  const tw_array edges = tw::view(strength, {height, width}, TW_CUDA);

  cudaGraph_t graph;
  cudaGraphExec_t replay;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(context, sobel(context, &image, SOBEL_BORDER_REFLECT101, &edges));
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&replay, graph, 0));

  for (int slope = 1; slope <= 3; ++slope) {
    uint8_t sample;
    draw_ramp<<<height, 256, 0, stream>>>(pixels, slope);
    check(cudaGraphLaunch(replay, stream));
    check(cudaMemcpyAsync(&sample, strength + 500 * width + 10, 1, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    std::printf("slope %d: strength %d\n", slope, sample);
  }
}
