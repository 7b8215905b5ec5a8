// Each parser behind one signature, for libFuzzer and for the seeded tests.
#pragma once

#include <string>
#include <vector>

namespace tilewright {

struct FuzzedParser {
  std::string name;
  // Returns if it accepts the bytes and throws an Error if it refuses them. Any other exception is a fault,
  // such as the one thrown when a result does not survive being written and read again.
  void (*parse)(const std::string &bytes);
  std::vector<std::string> seeds;  // all valid
};

const std::vector<FuzzedParser> &fuzzed_parsers();

}  // namespace tilewright
