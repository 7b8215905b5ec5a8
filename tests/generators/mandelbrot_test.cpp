#include "tests/generators/harness.h"

extern "C" const tw_pipeline mandelbrot_pipeline, mandelbrot_mask_pipeline;

namespace tilewright {
namespace {

class Mandelbrot : public BuiltinTest {
 protected:
  void expect_in_both_types(const tw_pipeline &table, Settings parameters,
                            const Schedule *schedule = nullptr) {
    expect_reference(table, {}, parameters, {1, 2}, schedule);
    parameters["type"] = "f64";
    if (device().info().has_doubles) expect_reference(table, {}, parameters, {}, schedule);
  }
};

TEST_P(Mandelbrot, TheDefaultViewsCornersCountOneAndTwo) {
  const Array counts = run(mandelbrot_pipeline, {}, {{"width", "130"}, {"height", "7"}});
  for (const int64_t y : {0, 6}) {
    EXPECT_EQ(counts.number({y, 0}), 1);
    EXPECT_EQ(counts.number({y, 129}), 2);
  }
}

TEST_P(Mandelbrot, EveryVariantCountsExactly) {
  for (const Schedule &variant : variants(mandelbrot_pipeline))
    expect_in_both_types(mandelbrot_pipeline, {{"width", "211"}, {"height", "97"}}, &variant);
}

// Orbits advance 16 steps at a time, in loops of 8 and 128 trips.
TEST_P(Mandelbrot, StopsAtAnyNumberOfIterations) {
  for (const int iterations : {0, 1, 2, 15, 16, 17, 127, 128, 129, 2047, 2049})
    expect_in_both_types(mandelbrot_pipeline,
                         {{"width", "101"}, {"height", "29"}, {"iterations", std::to_string(iterations)}});
}

TEST_P(Mandelbrot, ServesOnePixelAndViewsThatOverflow) {
  expect_in_both_types(mandelbrot_pipeline, {{"width", "1"}, {"height", "1"}});
  expect_in_both_types(mandelbrot_pipeline,
                       {{"width", "99"}, {"height", "3"}, {"xmin", "1e30"}, {"xmax", "-1e30"}});
}

// There an orbit hovers about |z| = 2, so a test once a leap could miss its first step outside.
TEST_P(Mandelbrot, CountsExactlyAtTheTipOfTheAntenna) {
  expect_in_both_types(mandelbrot_pipeline, {{"width", "200"},
                                             {"height", "101"},
                                             {"iterations", "300"},
                                             {"xmin", "-2.00001"},
                                             {"xmax", "-1.99999"},
                                             {"ymin", "-1e-4"},
                                             {"ymax", "1e-4"}});
}

TEST_P(Mandelbrot, TheMaskIsExactAtAnyDepth) {
  expect_in_both_types(
      mandelbrot_mask_pipeline,
      {{"center_re", "-0.7"}, {"center_im", "0"}, {"size", "3"}, {"pixels", "400"}, {"iterations", "100"}});
  expect_in_both_types(mandelbrot_mask_pipeline, {{"center_re", "-0.7436447860"},
                                                  {"center_im", "0.1318252536"},
                                                  {"size", "0.0000029336"},
                                                  {"pixels", "400"},
                                                  {"iterations", "3000"}});
}

INSTANTIATE_ON_EACH_TARGET(Mandelbrot);

}  // namespace
}  // namespace tilewright
