#include "runtime/pipeline/compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "runtime/array/error.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr const char *compiler_name = "halide_compile";

// Returns an error number. The child's standard input is empty, since ours may be carrying a picture.
int spawn(std::vector<std::string> &command, int output, pid_t &child) {
  std::vector<char *> argv;
  argv.reserve(command.size() + 1);
  for (std::string &word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = read(descriptor, block.data(), block.size())) != 0;) {
    if (size < 0 && errno != EINTR) break;
    if (size > 0) text.append(block.data(), size);
  }
  return text;
}

[[noreturn]] void fail_as_compiler(int status, std::string said) {
  const std::string prefix = std::string(compiler_name) + ": ";
  said.erase(said.find_last_not_of('\n') + 1);
  if (WIFSIGNALED(status))
    throw Error(prefix + "stopped by a signal: " + strsignal(WTERMSIG(status)) + (said.empty() ? "" : "\n") +
                said);
  if (!said.starts_with(prefix)) throw Error(prefix + "failed: " + said);
  const bool is_usage = WEXITSTATUS(status) == static_cast<int>(Failure::usage);
  throw Error(said.substr(prefix.size()), is_usage ? Failure::usage : Failure::failed);
}

}  // namespace

std::optional<fs::path> find_compiler() {
  std::error_code unknown;
  std::vector<fs::path> folders = {fs::read_symlink("/proc/self/exe", unknown).parent_path()};
  const char *search_path = std::getenv("PATH");
  std::istringstream list(search_path != nullptr ? search_path : "");
  for (std::string folder; std::getline(list, folder, ':');) folders.emplace_back(folder);
  for (const fs::path &folder : folders)
    if (folder.is_absolute() && access((folder / compiler_name).c_str(), X_OK) == 0)
      return folder / compiler_name;
  return std::nullopt;
}

std::string compiler_identity(const fs::path &compiler) {
  return fs::canonical(compiler).string() + " " + std::to_string(fs::file_size(compiler)) + " " +
         std::to_string(fs::last_write_time(compiler).time_since_epoch().count());
}

void run_compiler(const fs::path &compiler, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), compiler);
  const auto refusal = [&](int error) {
    return Error("cannot start " + compiler.string() + ": " + std::strerror(error));
  };
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) throw refusal(errno);
  pid_t child = 0;
  const int error = spawn(arguments, pipe[1], child);
  close(pipe[1]);
  const std::string said = read_to_end(pipe[0]);
  close(pipe[0]);
  if (error != 0) throw refusal(error);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) fail_as_compiler(status, said);
}

}  // namespace tilewright
