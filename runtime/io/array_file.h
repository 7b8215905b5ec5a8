// Arrays to and from files. The path "-" is standard input or output. Failures throw an Error naming the
// file.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "runtime/array/array.h"
#include "runtime/io/atomic_file.h"
#include "runtime/io/input_file.h"

namespace tilewright {

enum class Format { png, jpeg, npy, csv, svg };

// From an extension without its dot, in any case.
std::optional<Format> format_from_name(std::string_view name);
std::optional<Format> format_from_extension(const std::filesystem::path &path);
// From the first bytes, which stay unread. Any text counts as CSV.
Format format_from_content(InputFile &file);

enum class Colour {
  as_stored,
  gray,  // the `gray` operator's formula, applied while decoding so that the colour image is never held
  luma,  // the same, but a JPEG gives its own luma plane, as OpenCV's grey read does
};

struct LoadOptions {
  Colour colour = Colour::as_stored;
  int64_t max_pixels = int64_t{1} << 30;
};

// A picture is [h, w] or [h, w, c], upright. A Fortran-order .npy stays column-major. CSV is f64.
Array load_array(InputFile &file, const LoadOptions &options = {});
Array load_array(const std::filesystem::path &path, const LoadOptions &options = {});

struct SaveOptions {
  int quality = 90;                // JPEG
  std::optional<int> compression;  // PNG: zlib's level, 0 to 9; none for the fast default
  int threads = 1;
  bool histogram = false;  // the array holds counts: CSV gets a column of values, and SVG is possible
};

// Throws, naming the way out, unless `format` can hold an array of this type and shape.
void check_format_holds(const std::filesystem::path &path, Format format, const tw_array &array,
                        const SaveOptions &options);
// Leaves the commit to the caller, who may have other outputs to finish first.
void write_array(AtomicFile &file, Format format, const Array &array, const SaveOptions &options = {});

}  // namespace tilewright
