#include <gmock/gmock.h>

#include <filesystem>

#include "runtime/array/error.h"
#include "runtime/io/array_file.h"
#include "tests/generators/harness.h"

extern "C" const tw_pipeline sobel_pipeline;

namespace tilewright {
namespace {

using testing::ElementsAre;
using Sobel = BuiltinTest;

const std::vector<std::string> borders = {"reflect101", "replicate", "constant", "valid"};

// Noise over the whole range would saturate nearly every pixel.
Array quieter(const Array &noise) {
  for_each_index(noise.shape(), [&](const Index &i) {
    if (noise.type() == TW_U8) noise.at<uint8_t>(i) >>= i[0] % 16 < 8 ? 2 : i[1] % 8;
    if (noise.type() == TW_U16) noise.at<uint16_t>(i) >>= i[0] % 16 < 8 ? 2 : i[1] % 16;
  });
  return noise;
}

TEST_P(Sobel, EqualsTheReferenceAtAwkwardSizes) {
  const std::vector<Shape> shapes = {{1, 1},  {1, 2},   {2, 1},   {2, 2},   {3, 3},    {1, 300},  {300, 1},
                                     {5, 31}, {33, 33}, {17, 34}, {31, 65}, {37, 257}, {64, 1024}};
  for (const tw_type type : {TW_U8, TW_U16})
    for (const std::string &border : borders)
      for (const Shape &shape : shapes)
        if (border != "valid" || std::ranges::min(shape) > 2)
          expect_reference(sobel_pipeline, {quieter(random_array(type, shape))}, {{"border", border}});
}

TEST_P(Sobel, EveryVariantServesAnyStrideAndStart) {
  for (const Schedule &variant : variants(sobel_pipeline)) {
    for (int round = 0; round < 16; ++round) {
      const Shape shape = {2 + random_size(70), 2 + random_size(400)};
      // Half the rounds have rows that are aligned, though no multiple of a thread's pixels.
      const Placement placement =
          round < 8 ? Placement{16, 32 - shape[1] % 16} : Placement{random_size(7), random_size(9)};
      const Array image = quieter(random_array(round / 4 % 2 == 0 ? TW_U8 : TW_U16, shape));
      expect_reference(sobel_pipeline, {image}, {{"border", borders[round % 4]}}, placement, &variant);
    }
  }
}

TEST_P(Sobel, AnyTileSizeGivesTheSamePixels) {
  const Array image = quieter(random_array(TW_U8, {75, 1040}));
  const bool on_cpu = GetParam() == TW_CPU;
  for (const auto &[across, down] : {std::pair(2, 1), {3, 5}, {16, 16}}) {
    const Schedule schedule{0, {on_cpu ? across * 131 : across, down}};
    expect_reference(sobel_pipeline, {image}, {}, {}, &schedule);
  }
}

// The middles of these 3 x 3 cells have every pair of gradients that u8 pixels can give, up to saturation.
TEST_P(Sobel, TakesEveryRootExactly) {
  const Array image(TW_U8, {3 * 128, 3 * 128 * 2});
  for_each_index(image.shape(), [&](const Index &i) {
    const int64_t y = i[0] % 3, x = i[1] % 3, a = i[0] / 3, b = i[1] / 3;
    image.at<uint8_t>(i) = y == 1 && x == 2 ? a : y == 2 && x == 1 ? b / 2 : y == 2 && x == 2 ? b % 2 : 0;
  });
  expect_reference(sobel_pipeline, {image});
}

TEST_P(Sobel, AStrongEdgeSaturatesAndDoesNotWrap) {
  const Array image = array_of<uint8_t>(TW_U8, {1, 4}, {0, 0, 64, 64});
  EXPECT_THAT(numbers(run(sobel_pipeline, {image}, {{"border", "replicate"}})), ElementsAre(0, 255, 255, 0));
}

TEST_P(Sobel, ServesVeryWideAndVeryTallImages) {
  expect_reference(sobel_pipeline, {quieter(random_array(TW_U8, {2, 300'007}))});
  // With one row of threads, this takes more blocks than a CUDA grid has along y.
  const Schedule thin{0, {GetParam() == TW_CPU ? 256 : 2, 1}};
  expect_reference(sobel_pipeline, {quieter(random_array(TW_U8, {600'011, 2}))}, {}, {}, &thin);
}

TEST_P(Sobel, RefusesAValidBorderThatLeavesANegativeSize) {
  EXPECT_THROW(run(sobel_pipeline, {random_array(TW_U8, {1, 9})}, {{"border", "valid"}}), Error);
}

TEST_P(Sobel, EqualsTheReferenceOnPhotographs) {
  const char *data = std::getenv("TILEWRIGHT_TEST_DATA");
  if (data == nullptr || !std::filesystem::exists(data))
    GTEST_SKIP() << "TILEWRIGHT_TEST_DATA names no folder";
  for (const char *name : {"astronaut.png", "coins.png", "microscopy_gray16.png"})
    expect_reference(sobel_pipeline,
                     {load_array(std::filesystem::path(data) / "photos" / name, {Colour::gray})});
}

INSTANTIATE_ON_EACH_TARGET(Sobel);

}  // namespace
}  // namespace tilewright
