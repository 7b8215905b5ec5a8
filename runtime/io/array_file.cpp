#include "runtime/io/array_file.h"

#include <algorithm>
#include <cctype>

#include "runtime/array/error.h"
#include "runtime/io/chart.h"
#include "runtime/io/csv.h"
#include "runtime/io/jpeg.h"
#include "runtime/io/npy.h"
#include "runtime/io/picture.h"
#include "runtime/io/png.h"

namespace tilewright {
namespace {

bool is_text(std::string_view bytes) {
  return std::ranges::none_of(bytes, [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; });
}

// What `format` holds and how to get there, or nothing if it holds `array`.
std::optional<std::string> format_problem(Format format, const Array &array, bool histogram) {
  const bool flat = array.rank() == 2 || (array.rank() == 3 && array.size(2) >= 1 && array.size(2) <= 4);
  const bool picture = flat && array.element_count() > 0;
  const bool bytes = array.type() == TW_U8 || array.type() == TW_BOOL;
  const int64_t longest_side = picture ? std::max(array.size(0), array.size(1)) : 0;
  switch (format) {
    case Format::png:
      if (!picture) return "PNG holds [h, w] with 1 to 4 channels; write .npy instead";
      if (longest_side > INT32_MAX) return "a side of a PNG is under 2^31 pixels; write .npy instead";
      if (bytes || array.type() == TW_U16) break;
      return "PNG holds u8 or u16; write .npy instead, or end the pipeline with 'convert type=u8'";
    case Format::jpeg:
      if (!picture) return "JPEG holds [h, w] with 1 or 3 channels; write .npy instead";
      if (channel_count(array) % 2 == 0) return "JPEG has no alpha channel; write .png instead";
      if (longest_side > max_jpeg_side) return "a side of a JPEG is at most 65500 pixels; write .png instead";
      if (bytes) break;
      return "JPEG holds u8; write .npy instead (or .png for u16), or end the pipeline with 'convert "
             "type=u8'";
    case Format::csv:
      if (array.rank() <= 2 || (array.rank() == 3 && array.size(2) == 1)) break;
      return "CSV holds at most two axes; write .npy instead";
    case Format::svg:
      if (!histogram) return "SVG is for histograms; write .png, .npy or .csv instead";
      break;
    case Format::npy:
      break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Format> format_from_name(std::string_view name) {
  std::string lower(name);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  if (lower == "png") return Format::png;
  if (lower == "jpg" || lower == "jpeg") return Format::jpeg;
  if (lower == "npy") return Format::npy;
  if (lower == "csv") return Format::csv;
  if (lower == "svg") return Format::svg;
  return std::nullopt;
}

std::optional<Format> format_from_extension(const std::filesystem::path &path) {
  return path.has_extension() ? format_from_name(path.extension().string().substr(1)) : std::nullopt;
}

Format format_from_content(InputFile &file) {
  const std::string_view start = file.peek(512);
  if (start.empty()) file.fail("the file is empty");
  if (start.starts_with("\x89PNG")) return Format::png;
  if (start.starts_with("\xff\xd8")) return Format::jpeg;
  if (start.starts_with(npy_magic)) return Format::npy;
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
    file.fail("this is UTF-16 text; save it as UTF-8 CSV");
  if (!is_text(start)) file.fail("not a PNG, JPEG, .npy or CSV file");
  return Format::csv;
}

Array load_array(InputFile &file, const LoadOptions &options) {
  const Format format = format_from_content(file);
  if (format == Format::png) return read_png(file, options);
  if (format == Format::jpeg) return read_jpeg(file, options);
  if (format == Format::csv) return read_csv(file);
  const Array array = read_npy(file, options.max_pixels);
  return options.colour != Colour::as_stored && is_colour_picture(array) ? to_gray(array) : array;
}

Array load_array(const std::filesystem::path &path, const LoadOptions &options) {
  InputFile file(path);
  return load_array(file, options);
}

void check_format_holds(const std::filesystem::path &path, Format format, const tw_array &array,
                        const SaveOptions &options) {
  const Array view(array, nullptr);
  if (const auto problem = format_problem(format, view, options.histogram)) {
    const std::string hint = options.histogram ? "a histogram is written as .csv, .npy or .svg" : *problem;
    throw Error(path.string() + ": cannot hold " + view.describe() + ": " + hint);
  }
}

void write_array(AtomicFile &file, Format format, const Array &array, const SaveOptions &options) {
  check_format_holds(file.path(), format, array.view(), options);
  const auto picture = [&] { return array.type() == TW_BOOL ? mask_picture(array) : array.dense(); };
  switch (format) {
    case Format::png:
      return write_png(file, picture(), options);
    case Format::jpeg:
      return write_jpeg(file, picture(), options.quality);
    case Format::npy:
      return write_npy(file, array);
    case Format::csv:
      return options.histogram ? file.write(histogram_csv(array)) : write_csv(file, array);
    case Format::svg:
      return file.write(histogram_chart(array));
  }
}

}  // namespace tilewright
