// The textbook Mandelbrot loop, for the CPU and for CUDA.
#pragma once

#ifdef __CUDACC__
#define ANY_DEVICE __host__ __device__
#else
#define ANY_DEVICE
#endif

struct View {
  float xmin, xmax, ymin, ymax;
  float escape_norm;
};

constexpr View counts_view{-2.3F, 0.8F, -1.2F, 1.2F, 4};
constexpr View mask_view{-2.2F, 0.8F, -1.5F, 1.5F, 2500};

// The step at which the pixel's orbit escapes, or 0.
ANY_DEVICE inline int escape_step(View view, int x, int y, int width, int height, int iterations) {
  const float cr =
      view.xmin + static_cast<float>(x) * ((view.xmax - view.xmin) / static_cast<float>(width - 1));
  const float ci =
      view.ymin + static_cast<float>(y) * ((view.ymax - view.ymin) / static_cast<float>(height - 1));
  float re = 0;
  float im = 0;
  for (int step = 1; step <= iterations; ++step) {
    const float next_re = re * re - im * im + cr;
    im = 2 * re * im + ci;
    re = next_re;
    if (re * re + im * im > view.escape_norm) return step;
  }
  return 0;
}
