#include "runtime/pipeline/cache_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "runtime/array/error.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> path_from_environment(const char *name) {
  const char *value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<fs::path> cache_root() {
  if (const auto own = path_from_environment("TILEWRIGHT_CACHE")) return fs::absolute(*own);
  // The XDG specification says to ignore a relative path.
  if (const auto xdg = path_from_environment("XDG_CACHE_HOME"); xdg && xdg->is_absolute())
    return *xdg / "tilewright";
  if (const auto home = path_from_environment("HOME")) return *home / ".cache" / "tilewright";
  return std::nullopt;
}

[[noreturn]] void refuse(const fs::path &folder, const std::string &reason) {
  throw Error("can't use the cache folder " + folder.string() + ": " + reason +
              "; set TILEWRIGHT_CACHE to a folder of your own");
}

struct stat folder_status(const fs::path &folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0) refuse(folder, std::strerror(errno));
  if (!S_ISDIR(status.st_mode)) refuse(folder, "it is not a folder");
  return status;
}

void require_private(const fs::path &folder) {
  const struct stat own = folder_status(folder);
  if (own.st_uid != geteuid()) refuse(folder, "it belongs to another user");
  if ((own.st_mode & (S_IWGRP | S_IWOTH)) != 0) refuse(folder, "other users may write to it");
  // In a sticky folder, such as /tmp, nobody else can swap our subfolder for theirs.
  const struct stat root = folder_status(folder.parent_path());
  if ((root.st_mode & S_IWOTH) != 0 && (root.st_mode & S_ISVTX) == 0)
    refuse(folder.parent_path(), "other users may write to it");
}

void make_private_folders(const fs::path &folder) {
  fs::path partial;
  for (const fs::path &step : folder) {
    partial /= step;
    if (mkdir(partial.c_str(), S_IRWXU) != 0 && errno != EEXIST) refuse(partial, std::strerror(errno));
  }
}

}  // namespace

fs::path cache_folder(const std::string &part) {
  const std::optional<fs::path> root = cache_root();
  if (!root) throw Error("there is no cache folder: set TILEWRIGHT_CACHE, XDG_CACHE_HOME or HOME");
  fs::path folder = *root / part;
  make_private_folders(folder);
  require_private(folder);
  return folder;
}

std::optional<fs::path> existing_cache_folder(const std::string &part) {
  const std::optional<fs::path> root = cache_root();
  std::error_code unreadable;
  if (!root || !fs::exists(*root / part, unreadable)) return std::nullopt;
  require_private(*root / part);
  return *root / part;
}

}  // namespace tilewright
