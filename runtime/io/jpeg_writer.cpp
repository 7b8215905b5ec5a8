#include <cstdio>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

#include "runtime/array/error.h"
#include "runtime/io/jpeg.h"
#include "runtime/io/picture.h"

namespace tilewright {
namespace {

class JpegWriter {
 public:
  explicit JpegWriter(AtomicFile &file) : file_(file) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    jpeg_create_compress(&jpeg_);
    jpeg_.dest = &destination_;
    destination_.init_destination = [](j_compress_ptr jpeg) { self(jpeg).flush(0); };
    destination_.empty_output_buffer = [](j_compress_ptr jpeg) { return self(jpeg).flush(buffer_size); };
    destination_.term_destination = [](j_compress_ptr jpeg) {
      self(jpeg).flush(buffer_size - jpeg->dest->free_in_buffer);
    };
  }
  JpegWriter(const JpegWriter &) = delete;
  JpegWriter &operator=(const JpegWriter &) = delete;
  ~JpegWriter() { jpeg_destroy_compress(&jpeg_); }

  void write(const Array &picture, int quality) {
    jpeg_.image_height = picture.size(0);
    jpeg_.image_width = picture.size(1);
    jpeg_.input_components = channel_count(picture);
    jpeg_.in_color_space = jpeg_.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, quality, TRUE);
    jpeg_start_compress(&jpeg_, TRUE);
    for (int64_t y = 0; y < picture.size(0); ++y) {
      uint8_t *row = row_bytes(picture, y);
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_compress(&jpeg_);
  }

 private:
  static constexpr size_t buffer_size = 1 << 16;

  template <typename Pointer>
  static JpegWriter &self(Pointer jpeg) {
    return *static_cast<JpegWriter *>(jpeg->client_data);
  }

  static void on_error(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    throw Error(self(jpeg).file_.path().string() + ": " + message.data());
  }

  boolean flush(size_t size) {
    file_.write(buffer_.data(), size);
    destination_.next_output_byte = buffer_.data();
    destination_.free_in_buffer = buffer_size;
    return TRUE;
  }

  AtomicFile &file_;
  std::vector<uint8_t> buffer_ = std::vector<uint8_t>(buffer_size);
  jpeg_error_mgr errors_{};
  jpeg_destination_mgr destination_{};
  jpeg_compress_struct jpeg_{};
};

}  // namespace

void write_jpeg(AtomicFile &file, const Array &picture, int quality) {
  JpegWriter(file).write(picture, quality);
}

}  // namespace tilewright
