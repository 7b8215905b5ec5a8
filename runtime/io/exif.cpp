#include "runtime/io/exif.h"

#include <cstdint>

namespace tilewright {
namespace {

constexpr uint32_t tiff_magic = 42;
constexpr uint32_t orientation_tag = 0x112;
constexpr uint32_t long_type = 4;  // the standard asks for a short, but some cameras write a long
constexpr uint64_t entry_size = 12;

// 0 past the end.
uint32_t read_number(std::string_view tiff, uint64_t offset, uint64_t size) {
  if (offset + size > tiff.size()) return 0;
  const bool big_endian = tiff.front() == 'M';
  uint32_t number = 0;
  for (uint64_t i = 0; i < size; ++i)
    number = number << 8 | static_cast<uint8_t>(tiff[offset + (big_endian ? i : size - 1 - i)]);
  return number;
}

}  // namespace

int exif_orientation(std::string_view tiff) {
  if (!(tiff.starts_with("II") || tiff.starts_with("MM")) || read_number(tiff, 2, 2) != tiff_magic) return 1;
  const uint64_t directory = read_number(tiff, 4, 4);
  const uint32_t entry_count = read_number(tiff, directory, 2);
  for (uint32_t i = 0; i < entry_count; ++i) {
    const uint64_t entry = directory + 2 + i * entry_size;  // tag, type, count, value
    if (read_number(tiff, entry, 2) != orientation_tag) continue;
    const uint32_t value = read_number(tiff, entry + 8, read_number(tiff, entry + 2, 2) == long_type ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

}  // namespace tilewright
