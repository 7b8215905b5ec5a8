// libpng writes the container. The pixels are cut into strips that are filtered and deflated in parallel;
// each ends on a byte boundary, so that end to end they are one zlib stream.
#include <isa-l/igzip_lib.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <new>
#include <span>

#include "runtime/array/error.h"
#include "runtime/io/parallel.h"
#include "runtime/io/picture.h"
#include "runtime/io/png.h"
#include "runtime/io/png_filter.h"

namespace tilewright {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr int64_t strip_size = 256 << 10;  // stays in the second-level cache
constexpr size_t max_piece = 1 << 30;      // one row may outgrow a chunk, and the libraries' 32-bit sizes

// Both libraries fall back on stored blocks, which add 5 bytes to each few kilobytes at worst.
size_t deflated_bound(size_t size) {
  return size + size / 64 + 1024;
}

// ISA-L's level 1 is five times as fast as zlib's fastest setting; its higher levels gain nothing on filtered
// photographs.
void deflate_fast(std::span<uint8_t> input, bool last, Bytes &output) {
  const Array scratch(TW_U8, {ISAL_DEF_LVL1_DEFAULT});
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->level_buf = scratch.data<uint8_t>();
  stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
  stream->flush = FULL_FLUSH;
  stream->end_of_stream = last ? 1 : 0;
  stream->next_in = input.data();
  stream->avail_in = input.size();
  stream->avail_out = deflated_bound(input.size());
  output.resize(output.size() + stream->avail_out);
  stream->next_out = &output[output.size() - stream->avail_out];
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw Error("PNG compression failed");
  output.resize(output.size() - stream->avail_out);
}

void deflate_at_level(std::span<uint8_t> input, bool last, int level, Bytes &output) {
  z_stream stream{};
  stream.next_in = input.data();
  stream.avail_in = input.size();
  stream.avail_out = deflated_bound(input.size());
  output.resize(output.size() + stream.avail_out);
  stream.next_out = &output[output.size() - stream.avail_out];
  if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_FILTERED) != Z_OK) throw std::bad_alloc();
  const int status = deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
  deflateEnd(&stream);
  if (status != (last ? Z_STREAM_END : Z_OK) || stream.avail_out == 0) throw Error("PNG compression failed");
  output.resize(output.size() - stream.avail_out);
}

struct Strip {
  Bytes deflated;
  uint32_t checksum = 0;  // Adler-32 of the filtered rows
  size_t filtered_size = 0;
};

Strip compress_strip(const Array &picture, int64_t top, int64_t bottom, std::optional<int> level) {
  Bytes filtered = filter_png_rows(picture, top, bottom);
  Strip strip{.checksum = isal_adler32(1, filtered.data(), filtered.size()),
              .filtered_size = filtered.size()};
  if (top == 0) strip.deflated = {0x78, 0x01};  // zlib's header: deflate with a 32 KiB window
  for (size_t start = 0; start < filtered.size(); start += max_piece) {
    const std::span piece(&filtered[start], std::min(max_piece, filtered.size() - start));
    const bool last = bottom == picture.size(0) && start + piece.size() == filtered.size();
    if (level)
      deflate_at_level(piece, last, *level, strip.deflated);
    else
      deflate_fast(piece, last, strip.deflated);
  }
  return strip;
}

class PngContainer {
 public:
  explicit PngContainer(AtomicFile &file)
      : png_(png_create_write_struct(PNG_LIBPNG_VER_STRING, &file, on_error, nullptr)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_write_fn(png_, &file, on_write, [](png_structp) {});
  }
  PngContainer(const PngContainer &) = delete;
  PngContainer &operator=(const PngContainer &) = delete;
  ~PngContainer() { png_destroy_write_struct(&png_, &info_); }

  void write_header(const Array &picture) {
    constexpr std::array colour_types = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                         PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png_, info_, picture.size(1), picture.size(0), picture.type() == TW_U16 ? 16 : 8,
                 colour_types.at(channel_count(picture) - 1), PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png_, info_);
  }

  void write_pixels(const Bytes &deflated) {
    for (size_t start = 0; start < deflated.size(); start += max_piece)
      write_chunk("IDAT", &deflated[start], std::min(max_piece, deflated.size() - start));
  }

  void write_end() { write_chunk("IEND", nullptr, 0); }

 private:
  static void on_error(png_structp png, const char *message) {
    throw Error(static_cast<AtomicFile *>(png_get_error_ptr(png))->path().string() + ": " + message);
  }
  static void on_write(png_structp png, png_bytep data, size_t size) {
    static_cast<AtomicFile *>(png_get_io_ptr(png))->write(data, size);
  }
  void write_chunk(const char *name, const uint8_t *data, size_t size) {
    png_write_chunk(png_, reinterpret_cast<png_const_bytep>(name), data, size);
  }

  png_structp png_;
  png_infop info_;
};

}  // namespace

void write_png(AtomicFile &file, const Array &picture, const SaveOptions &options) {
  PngContainer container(file);
  container.write_header(picture);
  const int64_t height = picture.size(0);
  const int64_t rows = std::max<int64_t>(1, strip_size / (row_bytes(picture, 1) - row_bytes(picture, 0)));
  const int64_t strips = (height + rows - 1) / rows;
  uLong checksum = 1;
  parallel_in_order(strips, options.threads, [&](int64_t i) {
    Strip compressed =
        compress_strip(picture, i * rows, std::min((i + 1) * rows, height), options.compression);
    return [&, i, strip = std::move(compressed)]() mutable {
      checksum = adler32_combine(checksum, strip.checksum, static_cast<z_off_t>(strip.filtered_size));
      if (i == strips - 1)
        for (int shift = 24; shift >= 0; shift -= 8) strip.deflated.push_back(checksum >> shift & 255);
      container.write_pixels(strip.deflated);
    };
  });
  container.write_end();
}

}  // namespace tilewright
