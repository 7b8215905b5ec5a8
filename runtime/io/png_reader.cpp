#include <png.h>

#include <bit>
#include <new>

#include "runtime/io/exif.h"
#include "runtime/io/picture.h"
#include "runtime/io/png.h"

namespace tilewright {
namespace {

// libpng drops a damaged optional chunk, but these two change the picture.
void on_warning(png_structp png, const char *message) {
  const std::string_view text = message;
  if (text == "tRNS: CRC error" || text == "eXIf: CRC error") png_error(png, message);
}

// libpng asks only that an error handler not return, so the handlers throw.
class PngReader {
 public:
  explicit PngReader(InputFile &file)
      : png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, &file, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, &file, [](png_structp png, png_bytep data, size_t size) {
      static_cast<InputFile *>(png_get_io_ptr(png))->read_exactly(data, size);
    });
  }
  PngReader(const PngReader &) = delete;
  PngReader &operator=(const PngReader &) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  void read_header() {
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Of the optional chunks only tRNS and eXIf affect the pixels; profiles and text are not even inflated.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT, reinterpret_cast<png_const_bytep>("eXIf"),
                                1);
    png_read_info(png_, info_);
  }

  int64_t height() const { return png_get_image_height(png_, info_); }
  int64_t width() const { return png_get_image_width(png_, info_); }

  Array read_pixels(bool gray) {
    png_set_expand(png_);
    if (std::endian::native == std::endian::little) png_set_swap(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const tw_type type = png_get_bit_depth(png_, info_) == 16 ? TW_U16 : TW_U8;
    const int channels = png_get_channels(png_, info_);
    const bool convert = gray && channels > 1;
    if (convert && passes == 1) return read_rows_as_gray(type, channels);

    const Array picture = allocate_picture(type, height(), width(), channels);
    for (int pass = 0; pass < passes; ++pass)
      for (int64_t y = 0; y < height(); ++y) png_read_row(png_, row_bytes(picture, y), nullptr);
    return convert ? to_gray(picture) : picture;
  }

  // Reads to the end of the file, since eXIf may follow the pixels.
  int read_orientation() {
    png_read_end(png_, info_);
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(png_, info_, &size, &exif);
    return exif_orientation({reinterpret_cast<const char *>(exif), size});
  }

 private:
  static void on_error(png_structp png, const char *message) {
    static_cast<InputFile *>(png_get_error_ptr(png))->fail(std::string("invalid PNG: ") + message);
  }

  Array read_rows_as_gray(tw_type type, int channels) {
    Array picture = allocate_picture(type, height(), width(), 1);
    const Array row = allocate_picture(type, 1, width(), channels);
    for (int64_t y = 0; y < height(); ++y) {
      png_read_row(png_, row.data<uint8_t>(), nullptr);
      row_to_gray(type, row.data<uint8_t>(), channels, width(), row_bytes(picture, y));
    }
    return picture;
  }

  png_structp png_;
  png_infop info_;
};

}  // namespace

Array read_png(InputFile &file, const LoadOptions &options) {
  PngReader reader(file);
  reader.read_header();
  check_pixel_limit(file, {reader.width(), reader.height()}, options.max_pixels);
  const Array picture = reader.read_pixels(options.colour != Colour::as_stored);
  return upright(picture, reader.read_orientation());
}

}  // namespace tilewright
