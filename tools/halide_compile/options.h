#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tilewright {

struct CompileOptions {
  std::string pipeline;
  std::map<std::string, std::string> overrides;  // name=value
  std::map<std::string, std::string> knobs;
  std::vector<std::string> input_types;
  std::vector<std::string> targets = {"cpu"};
  std::string emit, output, name, schedule, after, arch;
  std::string cpu = "all";
  int variants = 1;
};

// Nothing if the command line asked only for help or the version, which have then been printed.
std::optional<CompileOptions> parse_command_line(int argc, char **argv);

}  // namespace tilewright
