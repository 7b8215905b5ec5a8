#include <algorithm>
#include <cstdio>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "runtime/io/exif.h"
#include "runtime/io/jpeg.h"
#include "runtime/io/picture.h"

namespace tilewright {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;
constexpr std::string_view exif_prefix("Exif\0\0", 6);
constexpr int max_scans = 500;  // encoders write about ten, and each is a pass over the whole picture

// CMYK is stored inverted, as Adobe's programs write it. This rounds as Pillow does.
void cmyk_to_rgb(const uint8_t *cmyk, int64_t width, uint8_t *rgb) {
  for (int64_t x = 0; x < width; ++x)
    for (int c = 0; c < 3; ++c) rgb[3 * x + c] = (cmyk[4 * x + c] * cmyk[4 * x + 3] + 127) / 255;
}

// A CMYK file has no luma plane; this is the arithmetic of OpenCV's grey read.
void cmyk_to_luma(const uint8_t *cmyk, int64_t width, uint8_t *luma) {
  for (int64_t x = 0; x < width; ++x, cmyk += 4) {
    const auto light = [&](int c) { return cmyk[3] - ((255 - cmyk[c]) * cmyk[3] >> 8); };
    luma[x] = (4899 * light(0) + 9617 * light(1) + 1868 * light(2) + 8192) >> 14;
  }
}

// libjpeg asks only that an error handler not return, so the handlers throw.
class JpegReader {
 public:
  explicit JpegReader(InputFile &file) : file_(file) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = [](j_common_ptr jpeg) { self(jpeg).fail(); };
    errors_.emit_message = [](j_common_ptr jpeg, int level) {
      if (level < 0) self(jpeg).on_warning();
    };
    jpeg_create_decompress(&jpeg_);
    jpeg_.src = &source_;
    source_.init_source = source_.term_source = [](j_decompress_ptr) {};
    source_.fill_input_buffer = [](j_decompress_ptr jpeg) { return self(jpeg).fill(); };
    source_.skip_input_data = [](j_decompress_ptr jpeg, long count) { self(jpeg).skip(std::max(count, 0L)); };
    source_.resync_to_restart = jpeg_resync_to_restart;
    jpeg_.progress = &progress_;
    progress_.progress_monitor = [](j_common_ptr jpeg) { self(jpeg).check_scan_count(); };
  }
  JpegReader(const JpegReader &) = delete;
  JpegReader &operator=(const JpegReader &) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Array read(const LoadOptions &options) {
    jpeg_save_markers(&jpeg_, exif_marker, 0xffff);
    jpeg_read_header(&jpeg_, TRUE);
    check_pixel_limit(file_, {jpeg_.image_width, jpeg_.image_height}, options.max_pixels);
    if (jpeg_.out_color_space == JCS_UNKNOWN)
      file_.fail("unsupported JPEG: " + std::to_string(jpeg_.num_components) + " colour components");
    if (jpeg_.out_color_space == JCS_RGB && options.colour == Colour::luma)
      jpeg_.out_color_space = JCS_GRAYSCALE;
    const int turn = orientation();
    jpeg_start_decompress(&jpeg_);
    const Array picture = read_rows(options.colour);
    jpeg_finish_decompress(&jpeg_);
    return upright(picture, turn);
  }

 private:
  template <typename Pointer>
  static JpegReader &self(Pointer jpeg) {
    return *static_cast<JpegReader *>(jpeg->client_data);
  }

  Array read_rows(Colour colour) {
    const int64_t width = jpeg_.output_width;
    const bool cmyk = jpeg_.output_components == 4;
    const int channels = colour != Colour::as_stored || jpeg_.output_components == 1 ? 1 : 3;
    Array picture = allocate_picture(TW_U8, jpeg_.output_height, width, channels);
    std::vector<uint8_t> inks(4 * width), rgb(3 * width);
    for (int64_t y = 0; y < picture.size(0); ++y) {
      uint8_t *row = row_bytes(picture, y);
      const bool weigh = channels == 1 && jpeg_.output_components > 1 && colour == Colour::gray;
      uint8_t *light = weigh ? rgb.data() : row;
      uint8_t *decoded = cmyk ? inks.data() : light;
      jpeg_read_scanlines(&jpeg_, &decoded, 1);
      if (cmyk) (colour == Colour::luma ? cmyk_to_luma : cmyk_to_rgb)(decoded, width, light);
      if (weigh) row_to_gray(TW_U8, light, 3, width, row);
    }
    return picture;
  }

  int orientation() const {
    for (auto *marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char *>(marker->data), marker->data_length);
      if (data.starts_with(exif_prefix)) return exif_orientation(data.substr(exif_prefix.size()));
    }
    return 1;
  }

  boolean fill() {
    source_.next_input_byte = buffer_.data();
    source_.bytes_in_buffer = file_.read(buffer_.data(), buffer_.size());
    if (source_.bytes_in_buffer == 0) file_.fail("the file is truncated");
    return TRUE;
  }

  void skip(size_t count) {
    while (count > source_.bytes_in_buffer) {
      count -= source_.bytes_in_buffer;
      fill();
    }
    source_.next_input_byte += count;
    source_.bytes_in_buffer -= count;
  }

  void check_scan_count() const {
    if (jpeg_.input_scan_number > max_scans)
      file_.fail("the JPEG has more than the limit of " + std::to_string(max_scans) + " scans");
  }

  // After most warnings libjpeg makes up the pixels that it could not decode. These occur in sound files too.
  void on_warning() {
    const int code = errors_.msg_code;
    if (code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL)
      fail();
  }

  [[noreturn]] void fail() {
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
    file_.fail(std::string("cannot decode this JPEG: ") + message.data());
  }

  InputFile &file_;
  std::vector<uint8_t> buffer_ = std::vector<uint8_t>(1 << 16);
  jpeg_error_mgr errors_{};
  jpeg_source_mgr source_{};
  jpeg_progress_mgr progress_{};
  jpeg_decompress_struct jpeg_{};
};

}  // namespace

Array read_jpeg(InputFile &file, const LoadOptions &options) {
  return JpegReader(file).read(options);
}

}  // namespace tilewright
