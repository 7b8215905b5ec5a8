#pragma once

#include <stdexcept>
#include <string>

namespace tilewright {

// The exit statuses of the command-line tools.
enum class Failure { failed = 1, usage = 2, unavailable = 3 };

// The one exception that the tools throw. The message says where, what, and what was expected.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string &message, Failure failure = Failure::failed)
      : std::runtime_error(message), failure_(failure) {}

  Failure failure() const { return failure_; }

 private:
  Failure failure_;
};

}  // namespace tilewright
