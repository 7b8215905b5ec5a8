// halide_compile, as halide_run calls it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tilewright {

// Beside this program, else on the PATH.
std::optional<std::filesystem::path> find_compiler();

// Changes whenever the compiler is rebuilt or replaced. Hashing the program itself would slow every run.
std::string compiler_identity(const std::filesystem::path &compiler);

// Runs it with no shell. If it fails, throws what it said.
void run_compiler(const std::filesystem::path &compiler, std::vector<std::string> arguments);

}  // namespace tilewright
