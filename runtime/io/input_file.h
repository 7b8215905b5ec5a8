#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tilewright {

// A file, a pipe or bytes in memory, read once from front to back.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path &path);  // "-" is standard input
  InputFile(std::string name, std::string bytes);

  // The next bytes, which stay unread. Fewer than `size` only at the end.
  std::string_view peek(size_t size);
  // Returns fewer than `size` only at the end.
  size_t read(void *data, size_t size);
  // Fails, as truncated, unless there are `size` bytes.
  void read_exactly(void *data, size_t size);
  std::string read_rest(int64_t max_bytes);
  // Not known for a pipe.
  std::optional<int64_t> bytes_left() const;

  // Throws an Error of the form "NAME: problem".
  [[noreturn]] void fail(const std::string &problem) const;

 private:
  size_t read_stream(void *data, size_t size);

  std::string name_;
  std::shared_ptr<std::FILE> stream_;
  std::optional<int64_t> stream_left_;
  std::string peeked_;
  size_t peeked_start_ = 0;
};

}  // namespace tilewright
