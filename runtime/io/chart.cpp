#include "runtime/io/chart.h"

#include <algorithm>
#include <sstream>

namespace tilewright {
namespace {

constexpr int bins = 256, bar_width = 3;
constexpr int left = 100, top = 40, plot_width = bins * bar_width, plot_height = 320;
constexpr int bottom = top + plot_height, width = left + plot_width + 32, height = bottom + 56;

// 1, 2 or 5 times a power of ten, such that five steps reach `highest`.
int64_t grid_step(int64_t highest) {
  for (int64_t power = 1;; power *= 10)
    for (const int64_t step : {power, 2 * power, 5 * power})
      if (step > (highest - 1) / 5) return step;
}

void draw_label(std::ostream &svg, double x, double y, const char *anchor, const std::string &text) {
  svg << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>" << text << "</text>\n";
}

}  // namespace

std::string histogram_chart(const Array &counts) {
  int64_t highest = 1;
  for (int value = 0; value < bins; ++value) highest = std::max(highest, counts.at<int64_t>({value}));
  const int64_t step = grid_step(highest);
  const int64_t steps = (highest - 1) / step + 1;
  const double scale = plot_height / (static_cast<double>(steps) * static_cast<double>(step));

  std::ostringstream svg;
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << height
      << "' viewBox='0 0 " << width << " " << height
      << "' font-family='sans-serif' font-size='13' fill='#333'>\n"
      << "<title>Histogram</title>\n<rect width='100%' height='100%' fill='white'/>\n";
  for (int64_t line = 0; line <= steps; ++line) {
    const uint64_t count = static_cast<uint64_t>(line) * step;
    const double y = bottom - static_cast<double>(count) * scale;
    svg << "<path d='M" << left << " " << y << "h" << plot_width << "' stroke='#ddd'/>\n";
    draw_label(svg, left - 8, y + 4, "end", std::to_string(count));
  }
  for (const int value : {0, 32, 64, 96, 128, 160, 192, 224, 255})
    draw_label(svg, left + (value + 0.5) * bar_width, bottom + 18, "middle", std::to_string(value));
  draw_label(svg, left + plot_width / 2.0, bottom + 42, "middle", "value");
  draw_label(svg, left - 8, top - 18, "end", "count");

  svg << "<g fill='#721f81' shape-rendering='crispEdges'>\n";
  for (int value = 0; value < bins; ++value) {
    const int64_t count = counts.at<int64_t>({value});
    const double bar = static_cast<double>(std::max<int64_t>(count, 0)) * scale;
    svg << "<rect x='" << left + value * bar_width << "' y='" << bottom - bar << "' width='" << bar_width
        << "' height='" << bar << "'><title>" << value << ": " << count << "</title></rect>\n";
  }
  svg << "</g>\n</svg>\n";
  return svg.str();
}

}  // namespace tilewright
